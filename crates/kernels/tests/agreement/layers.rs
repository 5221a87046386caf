//! Layers with weights.

use arenite_kernels::{Arithmetic, Axis, Backend, Budget, Constants, ConvJob, ConvSpec, DenseJob};
use arenite_kernels::{
    DensePart, DenseSpec, Fault, Layer, Portable, Precision, Reference, Rows, RowsMut,
};
use fastrand::Rng;

use crate::backends;
use crate::draw::{self, Stage, Stored, assert_same};

fn convolve(backend: &dyn Backend, layer: Layer<'_>, job: ConvJob<'_>) -> Result<(), Fault> {
    match (layer, layer.arithmetic().precision().value_bytes()) {
        (Layer::Conv(_), 1) => backend.conv_int8(job),
        (Layer::Conv(_), 2) => backend.conv_int16(job),
        (Layer::Conv(_), _) => backend.conv_float(job),
        (Layer::Depthwise(_), 1) => backend.depthwise_int8(job),
        (Layer::Depthwise(_), 2) => backend.depthwise_int16(job),
        (Layer::Depthwise(_), _) => backend.depthwise_float(job),
        (_, 1) => backend.transposed_conv_int8(job),
        (_, 2) => backend.transposed_conv_int16(job),
        (_, _) => backend.transposed_conv_float(job),
    }
}

fn dense(backend: &dyn Backend, job: DenseJob<'_>) -> Result<(), Fault> {
    match job.spec.arithmetic().precision().value_bytes() {
        1 => backend.dense_int8(job),
        2 => backend.dense_int16(job),
        _ => backend.dense_float(job),
    }
}

/// The most scratch that a backend may ask for under the frugal budget.
fn frugal_scratch(backend: &str, layer: Layer<'_>, patch: usize) -> usize {
    match (backend, layer) {
        // They also widen patches, and stage up to eight filters.
        ("cortex-m-dsp" | "cortex-m-mve", _) => 16 * patch + 16,
        // For sixteen channels: the filters, the windows of eight pixels, and ten sets of sums.
        ("esp32s3", Layer::Depthwise(spec)) if spec.input_channels() == layer.channels() => {
            let [y, x] = [spec.y(), spec.x()]
                .map(|axis| ((axis.filter() - 1) * axis.dilation() + 1).max(axis.stride()));
            16 * (layer.depth() + 8 * y * x) + 10 * 64
        }
        // Four patches, a filter and a mask, in whole vectors.
        ("esp32s3", _) => 5 * patch.next_multiple_of(16) + 16,
        _ => 4 * patch,
    }
}

/// Derived bytes and scratch, under each kind of budget.
fn prepare(
    rng: &mut Rng,
    backend: &dyn Backend,
    layer: Layer<'_>,
    constants: Constants<'_>,
) -> [(Vec<u8>, Vec<u8>); 3] {
    let patch = layer.depth() * layer.arithmetic().precision().value_bytes();
    let limit = patch * rng.usize(1..3).pow(rng.u32(..7)) + rng.usize(..2) * 7;
    [Budget::GENEROUS, Budget::FRUGAL, Budget::GENEROUS.with_scratch_limit(limit)].map(|budget| {
        let needs = backend.needs(layer, budget);
        assert!(needs.scratch <= budget.scratch_limit(), "{} {layer:?}", backend.name());
        assert!(backend.name() != "portable" || needs.derived <= 5 * layer.channels());
        let mut constants = constants;
        if budget.is_frugal() {
            assert!(needs.derived <= 5 * layer.channels());
            assert!(needs.scratch <= frugal_scratch(backend.name(), layer, patch), "{layer:?}");
            constants.weights = &[];
        }
        let mut derived = vec![0x5a; needs.derived];
        backend.derive(layer, constants, &mut derived).unwrap();
        ([&[0], &derived[..]].concat(), vec![0x77; needs.scratch])
    })
}

fn check_convolution(rng: &mut Rng, layer: Layer<'_>, spec: &ConvSpec) {
    let precision = spec.arithmetic().precision();
    let (value_bytes, batch) = (precision.value_bytes(), 1 + rng.usize(..4) / 3);
    let stored = Stored::new(rng, precision, layer.channels(), layer.depth());
    let constants = stored.constants();
    let (input_rows, output_rows) = (batch * spec.y().input(), batch * spec.y().output());
    let input_row = spec.x().input() * spec.input_channels();
    let output_row = spec.x().output() * layer.channels() * value_bytes;
    let input = draw::values(rng, input_rows * input_row, value_bytes);
    let mut want = vec![0; output_rows * output_row];
    let (from, to) = (Rows::whole(&input, input_rows), RowsMut::whole(&mut want, output_rows));
    convolve(&Reference, layer, ConvJob::new(spec, constants, &[], from, to, &mut [])).unwrap();

    for backend in backends() {
        for (derived, mut scratch) in prepare(rng, &*backend, layer, constants) {
            let (height, mut got) = (rng.usize(1..=output_rows), Vec::new());
            for first in (0..output_rows).step_by(height) {
                let band = first..output_rows.min(first + height);
                let transposed = matches!(layer, Layer::TransposedConv(_));
                let read = draw::rows_read(&spec.y(), band.clone(), transposed);
                let from = Stage::holding(rng, read, input_row * value_bytes, &input);
                let mut to = Stage::new(rng, band, output_row);
                scratch.fill(rng.u8(..));
                let (from, rows) = (from.rows(), to.rows_mut());
                let mut job =
                    ConvJob::new(spec, constants, &derived[1..], from, rows, &mut scratch);
                job.block = draw::block(rng, layer.depth());
                assert_eq!(convolve(&*backend, layer, job), Ok(()), "{} {layer:?}", backend.name());
                got.extend(to.contents());
            }
            let context =
                || format!("{} {layer:?} {} {}", backend.name(), derived.len(), scratch.len());
            assert_same(&got, &want, value_bytes, &context);
        }
    }
}

fn draw_convolution(rng: &mut Rng, channels: [u16; 2]) -> ConvSpec {
    let (mut y, mut x) = (draw::axis(rng, 7), draw::axis(rng, 21));
    match rng.u8(..5) {
        0 => {
            (y, x) = (
                Axis::same(y.input() as u32, 1, y.stride() as u16),
                Axis::same(x.input() as u32, 1, x.stride() as u16),
            )
        }
        1 => {
            (y, x) = (
                Axis::same(y.input() as u32, 3, x.stride() as u16),
                Axis::same(x.input() as u32, 3, x.stride() as u16),
            )
        }
        _ => {}
    }
    ConvSpec::new(y, x, channels, draw::arithmetic(rng))
}

#[test]
fn convolutions() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..500 {
        let groups = [1, 1, 1, 1, 2, 3][rng.usize(..6)];
        let channels = [(); 2].map(|()| draw::channels(rng).div_ceil(groups) * groups);
        let spec = draw_convolution(rng, channels).grouped(groups);
        check_convolution(rng, Layer::Conv(&spec), &spec);
    }
}

#[test]
fn depthwise_convolutions() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..800 {
        let multiplier = [1, 1, 1, 1, 1, 2, 3, 8, 17][rng.usize(..9)];
        let inputs = draw::channels(rng).div_ceil(multiplier);
        let spec = draw_convolution(rng, [inputs, inputs * multiplier]).grouped(inputs);
        check_convolution(rng, Layer::Depthwise(&spec), &spec);
    }
}

#[test]
fn transposed_convolutions() {
    let rng = &mut Rng::with_seed(3);
    for _ in 0..300 {
        let channels = [(); 2].map(|()| draw::channels(rng));
        let forward = draw_convolution(rng, channels);
        let [y, x] = [forward.y(), forward.x()].map(|axis| {
            axis.with_input(axis.output() as u32).with_output(axis.input() as u32).with_dilation(1)
        });
        let spec = forward.with_axes(y, x);
        check_convolution(rng, Layer::TransposedConv(&spec), &spec);
    }
}

#[test]
fn dense_layers() {
    let rng = &mut Rng::with_seed(4);
    for _ in 0..600 {
        let (depth, units) =
            (rng.usize(1..20) * rng.usize(1..20), usize::from(draw::channels(rng)));
        let mut arithmetic = draw::arithmetic(rng);
        let (precision, value_bytes) =
            (arithmetic.precision(), arithmetic.precision().value_bytes());
        if value_bytes == 1 && rng.u8(..4) == 0 {
            arithmetic = arithmetic.with_weight_zero_point(rng.i8(..));
        }
        let spec = &DenseSpec::new(rng.u32(1..4), depth as u32, units as u32, arithmetic);
        let stored = Stored::new(rng, precision, units, depth);
        let (constants, rows) = (stored.constants(), [1, 1, 2, 7, 37][rng.usize(..5)]);
        let input = draw::values(rng, rows * depth, value_bytes);
        let mut want = vec![0; rows * units * value_bytes];
        dense(&Reference, DenseJob::new(spec, constants, &[], &input, &mut want, &mut [])).unwrap();

        for backend in backends() {
            let context = &|| format!("{} {spec:?}", backend.name());
            for (derived, mut scratch) in prepare(rng, &*backend, Layer::Dense(spec), constants) {
                let cut = rng.usize(..units) * rng.usize(..2);
                for part in [0..cut, cut..units].into_iter().filter(|part| !part.is_empty()) {
                    let mut got = vec![0; rows * part.len() * value_bytes];
                    let mut job = DenseJob::new(
                        spec,
                        constants,
                        &derived[1..],
                        &input,
                        &mut got,
                        &mut scratch,
                    );
                    (job.units, job.block) = (part.clone(), draw::block(rng, depth));
                    dense(&*backend, job).unwrap();
                    let bytes = part.start * value_bytes..part.end * value_bytes;
                    let want = want.chunks(units * value_bytes).flat_map(|row| &row[bytes.clone()]);
                    assert_same(&got, &want.copied().collect::<Vec<_>>(), value_bytes, context);
                }
            }
            let got = in_parts(rng, &*backend, spec, constants, &input[..depth * value_bytes]);
            assert_same(&got, &want[..got.len()], value_bytes, context);
        }
    }
}

fn in_parts(
    rng: &mut Rng,
    backend: &dyn Backend,
    spec: &DenseSpec,
    constants: Constants<'_>,
    input: &[u8],
) -> Vec<u8> {
    let value_bytes = spec.arithmetic().precision().value_bytes();
    let derived = &mut vec![0; Portable.needs(Layer::Dense(spec), Budget::FRUGAL).derived];
    Portable.derive(Layer::Dense(spec), constants, derived).unwrap();
    let mut carry = vec![u64::MAX; DensePart::carry_bytes(spec).div_ceil(8)];
    let mut output = vec![0; spec.units() * value_bytes];
    let length = rng.usize(1..=spec.depth());
    for (index, input) in input.chunks(length * value_bytes).enumerate() {
        let (carry, output) = (bytemuck::cast_slice_mut(&mut carry), &mut output[..]);
        let position = index * length;
        let part = DensePart::new(spec, constants, derived, position, input, carry, output);
        match value_bytes {
            1 => backend.dense_part_int8(part).unwrap(),
            2 => backend.dense_part_int16(part).unwrap(),
            _ => backend.dense_part_float(part).unwrap(),
        }
    }
    output
}

#[test]
fn less_than_a_patch_is_refused_with_the_size_needed() {
    let axis = Axis::same(8, 3, 1);
    let spec = ConvSpec::new(axis, axis, [5, 4], Arithmetic::new(Precision::Int8, false));
    let stored = Stored::new(&mut Rng::with_seed(5), Precision::Int8, 4, 45);
    for backend in backends() {
        let needs = backend.needs(Layer::Conv(&spec), Budget::GENEROUS.with_scratch_limit(44));
        // Helium derives even a layer's only multiplier.
        let derived = vec![0; if backend.name() == "cortex-m-mve" { 5 } else { 0 }];
        assert_eq!((needs.scratch, needs.derived), (45, derived.len()));
        let (input, mut output, mut scratch) = ([0; 320], [0; 256], [0; 44]);
        let (from, to) = (Rows::whole(&input, 8), RowsMut::whole(&mut output, 8));
        let job = ConvJob::new(&spec, stored.constants(), &derived, from, to, &mut scratch);
        assert_eq!(backend.conv_int8(job), Err(Fault::Shape));
    }
}

/// Damage must end in an answer or a fault. Both have to occur, or the damage proves nothing.
#[test]
fn damaged_layers_and_short_slices_never_panic() {
    let rng = &mut Rng::with_seed(6);
    let mut outcomes = [0; 2];
    for round in 0..9000 {
        let channels = draw::channels(rng).min(17);
        let mut spec = draw_convolution(rng, [channels; 2]).grouped([1, channels, 1][round % 3]);
        let [y, x] = [spec.y(), spec.x()].map(|axis| {
            let (filter, stride) = (axis.filter().min(3) as u16, axis.stride() as u16);
            Axis::new(axis.input() as u32, axis.output() as u32, filter, stride)
                .with_dilation(axis.dilation() as u16)
                .with_padding(axis.padding() as u16)
        });
        spec = spec.with_axes(y, x);
        let kind = [|s| Layer::Conv(s), |s| Layer::Depthwise(s), |s| Layer::TransposedConv(s)];
        let (precision, sound) = (spec.arithmetic().precision(), spec);
        let stored = Stored::new(rng, precision, channels.into(), spec.patch_len());
        let row = |width| width * usize::from(channels) * precision.value_bytes();
        let (input_rows, output_rows) = (spec.y().input(), spec.y().output());
        let input = vec![1; input_rows * row(spec.x().input())];
        let mut output = vec![0; output_rows * row(spec.x().output())];
        for _ in 0..rng.usize(..3) {
            let words = bytemuck::cast_slice_mut::<_, u16>(std::slice::from_mut(&mut spec));
            words[rng.usize(..words.len())] =
                [0, 1, 2, 0x8000, 0xffff, rng.u16(..)][rng.usize(..6)];
        }
        let layer: Layer<'_> = kind[round % 3](&spec);
        for backend in backends() {
            let _ = backend.needs(layer, Budget::GENEROUS);
            let needs = backend.needs(kind[round % 3](&sound), Budget::GENEROUS);
            let mut cut = |len: usize| if rng.u8(..12) == 0 { rng.usize(..=len) } else { len };
            let (mut derived, mut scratch) =
                (vec![0x81; cut(needs.derived)], vec![0; cut(needs.scratch)]);
            let mut constants = stored.constants();
            for slice in [&mut constants.weights, &mut constants.bias, &mut constants.scales] {
                *slice = &slice[..cut(slice.len())];
            }
            let _ = backend.derive(layer, constants, &mut derived);
            let (from, to) =
                (Rows::whole(&input, input_rows), RowsMut::whole(&mut output, output_rows));
            let job = ConvJob::new(&spec, constants, &derived, from, to, &mut scratch);
            outcomes[usize::from(convolve(&*backend, layer, job).is_ok())] += 1;
            let (depth, units) = (cut(channels.into()) as u32, cut(channels.into()) as u32);
            let flat = DenseSpec::new(1, depth, units, spec.arithmetic());
            let _ = backend.derive(Layer::Dense(&flat), constants, &mut derived);
            let (from, to) = (&input[..cut(row(1))], &mut output[..cut(row(1))]);
            let _ =
                dense(&*backend, DenseJob::new(&flat, constants, &derived, from, to, &mut scratch));
        }
    }
    assert!(outcomes.iter().all(|&count| count > 2000), "{outcomes:?}");
}
