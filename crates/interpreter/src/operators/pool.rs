//! AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D.

use arenite_kernels::ops::pool::{self, Average, L2, Max, Reduction};
use arenite_kernels::{Fault, PoolJob, PoolSpec, Shortcut};
use arenite_model::TensorType;
use bytemuck::Pod;

use super::declare::kernels;
use super::spatial::{self, Sliding};
use super::weighted::{self, typed_step};
use crate::compile::{Lowered, Lowering, StepBuilder, Tensor};
use crate::kernel::{Band, Kernel};
use crate::problem::Refusal;

kernels! {
    AverageInt8 = 25, [Int8], |spec: PoolSpec, band, backend| {
        let rows = |sums: &mut _, pixels: &_| backend.sum_pixels_int8(sums, pixels);
        run::<i8, Average>(spec, band, |job| backend.average_pool_int8(job), rows)
    };
    AverageInt16 = 26, [Int16], |spec: PoolSpec, band, backend| {
        let rows = |sums: &mut _, pixels: &_| backend.sum_pixels_int16(sums, pixels);
        run::<i16, Average>(spec, band, |job| backend.average_pool_int16(job), rows)
    };
    AverageFloat = 27, [Float32], |spec: PoolSpec, band| run_floats::<Average>(spec, band);
    MaxInt8 = 28, [Int8], |spec: PoolSpec, band, backend| {
        let rows = |maxima: &mut _, pixels: &_| backend.max_pixels_int8(maxima, pixels);
        run::<i8, Max>(spec, band, |job| backend.max_pool_int8(job), rows)
    };
    MaxInt16 = 29, [Int16], |spec: PoolSpec, band, backend| {
        let rows = |maxima: &mut _, pixels: &_| backend.max_pixels_int16(maxima, pixels);
        run::<i16, Max>(spec, band, |job| backend.max_pool_int16(job), rows)
    };
    MaxFloat = 30, [Float32], |spec: PoolSpec, band| run_floats::<Max>(spec, band);
    AverageUint8 = 193, [], |spec: PoolSpec, band| run_bytes::<Average>(spec, band);
    MaxUint8 = 194, [], |spec: PoolSpec, band| run_bytes::<Max>(spec, band);
    L2Float = 31, [Float32], |spec: PoolSpec, band| run_floats::<L2>(spec, band);
}

/// No backend has a method for these.
fn run_floats<R: Reduction<f32>>(spec: &PoolSpec, band: &mut Band<'_>) -> Result<(), Fault> {
    run::<f32, R>(spec, band, pool::pool::<f32, R>, pool::accumulate::<f32, R>)
}

fn run_bytes<R: Reduction<u8>>(spec: &PoolSpec, band: &mut Band<'_>) -> Result<(), Fault> {
    run::<u8, R>(spec, band, pool::pool::<u8, R>, pool::accumulate::<u8, R>)
}

/// A step with a carry is a global pool whose rows are those of its input.
#[inline(always)]
fn run<T: Pod, R: Reduction<T>>(
    spec: &PoolSpec,
    band: &mut Band<'_>,
    kernel: impl Fn(PoolJob<'_>) -> Result<(), Fault>,
    accumulate: impl Fn(&mut [R::State], &[u8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let channels = spec.channels();
    if band.carry.is_empty() {
        let (mut rows, pixels) = (band.rows.clone(), [channels.wrapping_mul(size_of::<T>()); 2]);
        while !rows.is_empty() {
            let (from, to) = spatial::next_image(
                &band.inputs,
                &mut band.output,
                [&spec.y(), &spec.x()],
                pixels,
                &mut rows,
            )?;
            kernel(PoolJob::new(spec, from, to))?;
        }
        return Ok(());
    }
    let carry =
        band.carry.get_mut(..channels.saturating_mul(size_of::<R::State>())).ok_or(Fault::Shape)?;
    let states = bytemuck::try_cast_slice_mut(carry).map_err(|_| Fault::Shape)?;
    let (input, mut rows) = (band.inputs.rows(0)?, band.rows.clone());
    if rows.start == 0 {
        states.fill(R::START);
    }
    while !rows.is_empty() {
        let (pixels, count) = input.run(rows.clone())?;
        accumulate(states, pixels)?;
        rows.start += count;
    }
    if band.rows.contains(&band.last_row) {
        let count = spec.y().input().wrapping_mul(spec.x().input());
        pool::finish::<T, R>(states, count, spec.clamp(), band.output.row(0)?)?;
    }
    Ok(())
}

struct Pool<'a> {
    spec: PoolSpec,
    batches: u32,
    /// Whether it may take its input in parts, if it is global.
    may_stream: bool,
    input: Tensor<'a>,
    output: Tensor<'a>,
}

impl<'a> Pool<'a> {
    fn read<const UNSIGNED: bool>(cx: &Lowering<'a>) -> Lowered<Self> {
        cx.arity(1..=1, 1)?;
        let (input, output, options) = (cx.input(0)?, cx.output(0)?, cx.options());
        output.require_type(input.element())?;
        match input.element() {
            TensorType::Float32 => {}
            TensorType::Uint8 if !UNSIGNED => return Err(Refusal::TYPE_NOT_LINKED),
            TensorType::Int8 | TensorType::Uint8 | TensorType::Int16 => {
                // TFLM's tolerance, for scales that a converter computed twice.
                let (from, to) = (input.affine()?, output.affine()?);
                let same = from.zero == to.zero && (from.scale - to.scale).abs() <= 1e-6;
                output.misquantized("it is not quantized as the input is").unless(same)?;
            }
            _ => return Err(input.wrong_type()),
        }
        let [batches, height, width, channels] = input.dimensions()?;
        let axis = |slot: u8, extent| {
            let (stride, filter) =
                (options.get(1 + slot, 0), options.get::<i32>(3 + slot, 0).into());
            Sliding { padding: options.get(0, 0), filter, stride, dilation: 1 }.over(extent)
        };
        let (y, x) = (axis(1, height)?, axis(0, width)?);
        output.require_shape(&[batches, y.output() as u32, x.output() as u32, channels])?;
        let (y, x) = spatial::upright(cx, [y, x], &input, batches);
        let clamp = if UNSIGNED { weighted::unsigned_clamp } else { weighted::clamp };
        let spec = PoolSpec::new(y, x, channels, clamp(options.get(5, 0), &output)?);
        let may_stream =
            UNSIGNED || input.element() == TensorType::Float32 || cx.allows(Shortcut::PoolInParts);
        Ok(Self { spec, batches, may_stream, input, output })
    }

    fn finish(&self, step: StepBuilder<'_, 'a>, state_bytes: u32) -> Lowered {
        let Self { spec, batches, may_stream, input, output } = self;
        let (y, x, height) = (spec.y(), spec.x(), spec.y().input() as u32);
        let is_global =
            [y, x].iter().all(|axis| axis.output() == 1 && axis.taps(0).len() == axis.input());
        let carry = (spec.channels() as u32).saturating_mul(state_bytes);
        let saves = *batches == 1 && height > 1 && (1..=input.bytes() / 2).contains(&carry);
        if *may_stream && is_global && saves {
            let step = step.rows(height).work((input.elements() / height).into());
            return step.carry(carry).same_rows(input).writes_at_end(output);
        }
        let (rows, window) = spatial::rows(&y, *batches);
        let work = u64::from(output.elements() / rows.max(1)) * (y.filter() * x.filter()) as u64;
        step.rows(rows).work(work).window(input, window).writes(output)
    }
}

pub(super) fn lower_average(cx: &mut Lowering<'_>) -> Lowered {
    let pool = Pool::read::<false>(cx)?;
    pool.finish(
        typed_step!(cx, pool.input, &pool.spec, [AverageInt8, AverageInt16, AverageFloat]),
        4,
    )
}

pub(super) fn lower_max(cx: &mut Lowering<'_>) -> Lowered {
    let pool = Pool::read::<false>(cx)?;
    let step = typed_step!(cx, pool.input, &pool.spec, [MaxInt8, MaxInt16, MaxFloat]);
    pool.finish(step, pool.input.element().bits() as u32 / 8)
}

pub(super) fn lower_l2(cx: &mut Lowering<'_>) -> Lowered {
    let pool = Pool::read::<false>(cx)?;
    pool.input.require_type(TensorType::Float32)?;
    pool.finish(cx.step::<L2Float>(&pool.spec), 4)
}

pub(super) fn lower_unsigned<K: Kernel<Params = PoolSpec>>(cx: &mut Lowering<'_>) -> Lowered {
    let pool = Pool::read::<true>(cx)?;
    pool.finish(cx.step::<K>(&pool.spec), if K::ID == MaxUint8::ID { 1 } else { 4 })
}
