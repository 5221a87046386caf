//! Each case draws a layer, and gives `None` if that is too large for the store.

use core::fmt::Debug;

use arenite_kernels::Precision::{self, Float32, Int16};
use arenite_kernels::{AddJob, AddSpec, Axis, Backend, Budget, Constants, ConvJob, ConvSpec};
use arenite_kernels::{DenseJob, DenseSpec, Fault, Layer, Matrix, PoolJob, PoolSpec, Product};
use arenite_kernels::{DensePart, Portable, Reference, Ring, Rows, RowsMut, Unaligned};

use crate::draw::{self, Store};
use crate::failure::fail;

pub(crate) type Case = fn(&dyn Backend, &mut Store<'_>) -> Option<()>;

pub(crate) const ALL: [(&str, Case); 11] = [
    ("convolutions", |backend, store| convolution(backend, store, false, None)),
    ("depthwise convolutions", |backend, store| convolution(backend, store, true, None)),
    ("16x8 depthwise convolutions", |backend, store| {
        convolution(backend, store, true, Some(Int16))
    }),
    ("float convolutions", |backend, store| convolution(backend, store, false, Some(Float32))),
    ("float depthwise convolutions", |backend, store| {
        convolution(backend, store, true, Some(Float32))
    }),
    ("dense layers", dense),
    ("dense layers in parts", parts),
    ("products", product),
    ("float products", float_product),
    ("pools", pool),
    ("additions", add),
];

/// Computes an output with a backend.
type Run<'f> = dyn FnMut(&dyn Backend, &mut [u8]) -> Result<(), Fault> + 'f;
/// The same from constants and derived bytes, with scratch after the output.
type WeightedRun<'f> =
    dyn FnMut(&dyn Backend, Constants<'_>, &[u8], &mut [u8], &mut [u8]) -> Result<(), Fault> + 'f;

/// The bytes after an output and after scratch, which must stay as they are.
const GUARD: usize = 16;

/// Calls `run` with the backend and with the reference, on outputs that start alike.
pub(crate) fn compare(
    backend: &dyn Backend,
    store: &mut Store<'_>,
    (layer, len): (&dyn Debug, usize),
    run: &mut Run<'_>,
) -> Option<()> {
    let (got, want) = (store.bytes(len + GUARD)?, store.bytes(len + GUARD)?);
    want.copy_from_slice(got);
    draw::fence(&got[..len]);
    let outcomes = (run(backend, &mut got[..len]), run(&Reference, &mut want[..len]));
    let wrong = got.iter().zip(&*want).position(|(got, want)| got != want);
    if outcomes != (Ok(()), Ok(())) || wrong.is_some() {
        let values = wrong.map(|at| (at, got[at], want[at]));
        fail(format_args!("{outcomes:?}; byte, got, wanted: {values:?} of {len}; {layer:?}"));
    }
    Some(())
}

/// As `compare`, with derived bytes and guarded scratch under a random budget.
fn compare_weighted(
    backend: &dyn Backend,
    store: &mut Store<'_>,
    (layer, len): (Layer<'_>, usize),
    run: &mut WeightedRun<'_>,
) -> Option<()> {
    let constants = store.constants(layer.arithmetic(), layer.channels(), layer.depth())?;
    let limited = Budget::GENEROUS.with_scratch_limit(store.rng.usize(..16 * layer.depth()));
    let needs =
        backend.needs(layer, [Budget::GENEROUS, Budget::FRUGAL, limited][store.rng.usize(..3)]);
    let derived = store.bytes(needs.derived)?;
    let outcome = backend.derive(layer, constants, derived);
    with_scratch(store, (&layer, needs.scratch), |store, scratch| {
        compare(backend, store, (&(layer, needs), len), &mut |backend, output| {
            outcome.and_then(|()| run(backend, constants, derived, output, scratch))
        })
    })
}

/// Lends `run` scratch of some length, which it must not overrun.
pub(crate) fn with_scratch(
    store: &mut Store<'_>,
    (layer, len): (&dyn Debug, usize),
    run: impl FnOnce(&mut Store<'_>, &mut [u8]) -> Option<()>,
) -> Option<()> {
    let (scratch, guard) = store.bytes(len + GUARD)?.split_at_mut(len);
    draw::fence(scratch);
    let before = <[u8; GUARD]>::try_from(&*guard).ok()?;
    run(store, scratch)?;
    if *guard != before {
        fail(format_args!("it wrote past its scratch: {layer:?}"));
    }
    Some(())
}

/// A batch of images, in a ring that may have spare places. One that starts past row 0 also wraps.
pub(crate) struct Image {
    pub ring: Ring,
    pub bytes: usize,
}

impl Image {
    pub(crate) fn pair(store: &mut Store<'_>, y: &Axis, row_bytes: [usize; 2]) -> [Self; 2] {
        let (skipped, batch) = (store.rng.usize(..2), 1 + store.rng.usize(..4) / 3);
        [(y.input(), row_bytes[0]), (y.output(), row_bytes[1])].map(|(height, row_bytes)| {
            let rows = skipped * height..(skipped + batch) * height;
            let slots = rows.len() + store.rng.usize(..3);
            Self { ring: Ring::wrapping(rows, row_bytes, slots), bytes: slots * row_bytes }
        })
    }
}

fn convolution(
    backend: &dyn Backend,
    store: &mut Store<'_>,
    depthwise: bool,
    precision: Option<Precision>,
) -> Option<()> {
    let rng = &mut *store.rng;
    // Depthwise layers walk several rows together, so their images are taller.
    let (height, width) = if depthwise { (9, 7) } else { (4, 11) };
    let (mut y, mut x) = (draw::axis(rng, height, true), draw::axis(rng, width, true));
    if rng.u8(..4) == 0 {
        (y, x) = (
            Axis::same(y.input() as u32, 1, y.stride() as u16),
            Axis::same(x.input() as u32, 1, x.stride() as u16),
        );
    }
    let factor = [1, 1, 1, 1, 1, 2, 3, 9][rng.usize(..8)];
    let [inputs, outputs] = [(); 2].map(|()| draw::channels(rng).div_ceil(factor));
    let (channels, groups) = match depthwise {
        true => ([inputs, inputs * factor], inputs),
        false => ([inputs * factor, outputs * factor], factor),
    };
    let spec = &ConvSpec::new(y, x, channels, draw::arithmetic(rng, precision)).grouped(groups);
    let layer = if depthwise { Layer::Depthwise(spec) } else { Layer::Conv(spec) };
    let bytes = spec.arithmetic().precision().value_bytes();
    let row = |width: usize, channels: u16| width * usize::from(channels) * bytes;
    let [from, to] =
        Image::pair(store, &y, [row(x.input(), channels[0]), row(x.output(), channels[1])]);
    let (input, block) = (store.values(from.bytes, bytes)?, draw::block(store.rng, layer.depth()));
    compare_weighted(
        backend,
        store,
        (layer, to.bytes),
        &mut |backend, constants, derived, output, scratch| {
            let (input, output) =
                (Rows::new(input, from.ring.clone())?, RowsMut::new(output, to.ring.clone())?);
            let mut job = ConvJob::new(spec, constants, derived, input, output, scratch);
            job.block = block;
            match (depthwise, bytes) {
                (false, 1) => backend.conv_int8(job),
                (false, 2) => backend.conv_int16(job),
                (false, _) => backend.conv_float(job),
                (true, 1) => backend.depthwise_int8(job),
                (true, 2) => backend.depthwise_int16(job),
                (true, _) => backend.depthwise_float(job),
            }
        },
    )
}

fn dense(backend: &dyn Backend, store: &mut Store<'_>) -> Option<()> {
    let rng = &mut *store.rng;
    let arithmetic = draw::dense_arithmetic(rng);
    let bytes = arithmetic.precision().value_bytes();
    let (depth, units) = (rng.usize(1..26) * rng.usize(1..26), usize::from(draw::channels(rng)));
    let (rows, first) =
        (rng.usize(..8).saturating_sub(2).max(1), rng.usize(..units) * rng.usize(..2));
    let spec = &DenseSpec::new(rows as u32, depth as u32, units as u32, arithmetic);
    let block = draw::block(rng, depth);
    let (input, len) = (store.bytes(rows * depth * bytes)?, rows * (units - first) * bytes);
    compare_weighted(
        backend,
        store,
        (Layer::Dense(spec), len),
        &mut |backend, constants, derived, output, scratch| {
            let mut job = DenseJob::new(spec, constants, derived, input, output, scratch);
            (job.units.start, job.block) = (first, block);
            if bytes == 1 { backend.dense_int8(job) } else { backend.dense_int16(job) }
        },
    )
}

fn parts(backend: &dyn Backend, store: &mut Store<'_>) -> Option<()> {
    let rng = &mut *store.rng;
    let arithmetic = core::iter::repeat_with(|| draw::dense_arithmetic(rng))
        .find(|arithmetic| arithmetic.precision().value_bytes() == 1)?;
    let (depth, units) = (rng.usize(1..300), usize::from(draw::channels(rng)));
    let (spec, len) =
        (&DenseSpec::new(1, depth as u32, units as u32, arithmetic), rng.usize(1..150));
    let (constants, input) = (store.constants(&arithmetic, units, depth)?, store.bytes(depth)?);
    let derived = store.bytes(Portable.needs(Layer::Dense(spec), Budget::FRUGAL).derived)?;
    compare(backend, store, (&(spec, len), units), &mut |backend, output| {
        Portable.derive(Layer::Dense(spec), constants, derived)?;
        let carry = &mut [-1i32; draw::MOST_CHANNELS];
        (0..).step_by(len).zip(input.chunks(len)).try_for_each(|(position, input)| {
            let carry = bytemuck::cast_slice_mut(carry);
            backend.dense_part_int8(DensePart::new(
                spec, constants, derived, position, input, carry, output,
            ))
        })
    })
}

fn product(backend: &dyn Backend, store: &mut Store<'_>) -> Option<()> {
    let rng = &mut *store.rng;
    let (rows, units, depth) = (rng.usize(1..4), rng.usize(1..12), rng.usize(1..200));
    let (stride, offset) = (depth + rng.usize(..3), [0, 128, rng.i16(-127..128)][rng.usize(..3)]);
    let (inputs, weights) = (store.bytes(rows * stride)?, store.bytes(units * stride)?);
    let matrix = |bytes, rows| Matrix::new(bytemuck::cast_slice(bytes), rows, depth, stride);
    let (inputs, weights) = (matrix(&*inputs, rows).ok()?, matrix(&*weights, units).ok()?);
    let mut sums = [0i32; 3 * 12];
    compare(
        backend,
        store,
        (&(rows, units, depth, offset), size_of_val(&sums)),
        &mut |backend, bytes| {
            bytemuck::bytes_of_mut(&mut sums).copy_from_slice(bytes);
            backend.multiply_int8(Product::new(inputs, weights, &mut sums, 12)?, offset)?;
            bytes.copy_from_slice(bytemuck::bytes_of(&sums));
            Ok(())
        },
    )
}

fn float_product(backend: &dyn Backend, store: &mut Store<'_>) -> Option<()> {
    let rng = &mut *store.rng;
    let (rows, units, depth) = (rng.usize(1..6), rng.usize(1..12), rng.usize(1..30));
    let (stride, sum_stride) = (depth + rng.usize(..3), units + rng.usize(..2));
    let (inputs, weights) =
        (store.values(4 * rows * stride, 4)?, store.values(4 * units * stride, 4)?);
    let matrix = |bytes, rows| Matrix::new(Unaligned::slice(bytes), rows, depth, stride);
    let (inputs, weights) = (matrix(&*inputs, rows).ok()?, matrix(&*weights, units).ok()?);
    let start = &*store.values(4 * rows * sum_stride, 4)?;
    compare(backend, store, (&(rows, units, depth), start.len()), &mut |backend, sums| {
        sums.copy_from_slice(start);
        backend.multiply_float(Product::new(
            inputs,
            weights,
            Unaligned::slice_mut(sums),
            sum_stride,
        )?)
    })
}

fn pool(backend: &dyn Backend, store: &mut Store<'_>) -> Option<()> {
    let rng = &mut *store.rng;
    let (y, x, kind) = (draw::axis(rng, 6, false), draw::axis(rng, 11, false), rng.u8(..3));
    let bytes = rng.usize(1..=2);
    let spec = &PoolSpec::new(y, x, draw::channels(rng).into(), draw::clamp(rng, bytes));
    let row = |width: usize| width * spec.channels() * bytes;
    let [from, to] = Image::pair(store, &y, [row(x.input()), row(x.output())]);
    let input = store.bytes(from.bytes)?;
    let mut carry = [0i32; draw::MOST_CHANNELS];
    let carry = &mut carry[..spec.channels()];
    let len = if kind == 2 { size_of_val(carry) } else { to.bytes };
    compare(backend, store, (&(kind, bytes, spec), len), &mut |backend, output| {
        if kind == 2 {
            bytemuck::cast_slice_mut(carry).copy_from_slice(output);
            match bytes {
                1 => backend.sum_pixels_int8(carry, &input[..row(x.input())])?,
                _ => backend.sum_pixels_int16(carry, &input[..row(x.input())])?,
            }
            output.copy_from_slice(bytemuck::cast_slice(carry));
            return Ok(());
        }
        let (input, output) =
            (Rows::new(input, from.ring.clone())?, RowsMut::new(output, to.ring.clone())?);
        let job = PoolJob::new(spec, input, output);
        match (kind, bytes) {
            (0, 1) => backend.max_pool_int8(job),
            (0, _) => backend.max_pool_int16(job),
            (_, 1) => backend.average_pool_int8(job),
            _ => backend.average_pool_int16(job),
        }
    })
}

fn add(backend: &dyn Backend, store: &mut Store<'_>) -> Option<()> {
    let rng = &mut *store.rng;
    let scales =
        [(); 3].map(|()| [0.25, 0.5, 1e-7, rng.f32() + 0.01, rng.f32() + 0.5][rng.usize(..5)]);
    let bytes = rng.usize(1..=2);
    let zero_points = match bytes == 1 || rng.u8(..10) == 0 {
        true => [(); 3].map(|()| [-128, 127, rng.i8(..).into()][rng.usize(..3)]),
        false => [0; 3],
    };
    let make = if rng.bool() { AddSpec::add } else { AddSpec::sub };
    let (spec, len, in_place) = (
        &make(bytes, scales, zero_points, draw::clamp(rng, bytes)),
        bytes * rng.usize(..300),
        rng.u8(..3),
    );
    let (left, right) = (&*store.bytes(len)?, &*store.bytes(len)?);
    compare(backend, store, (spec, len), &mut |backend, output| {
        let (left, right) = ((in_place != 0).then_some(left), (in_place != 1).then_some(right));
        let job = AddJob::new(spec, left, right, output);
        if bytes == 1 { backend.add_int8(job) } else { backend.add_int16(job) }
    })
}
