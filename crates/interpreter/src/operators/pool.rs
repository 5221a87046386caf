//! AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D.

use arenite_kernels::pool::{self, Average, L2, Max, Reduction};
use arenite_kernels::{Backend, Fault, PoolJob, PoolSpec};
use arenite_model::TensorType;
use bytemuck::Pod;

use super::spatial::{self, Sliding};
use super::weighted::{self, typed_step};
use crate::compile::{Lowered, Lowering, StepBuilder, Tensor};
use crate::kernel::{Band, Kernel};

macro_rules! kernels {
    ($($name:ident = $id:literal, $type:ident, $value:ty, $reduction:ty, $kernel:expr $(, $sum:expr)?;)*) => {$(
        pub(crate) struct $name;

        impl Kernel for $name {
            const ID: u8 = $id;
            const OUTPUTS: &'static [TensorType] = &[TensorType::$type];
            type Params = PoolSpec;

            fn run<B: Backend>(spec: &PoolSpec, band: &mut Band<'_>, backend: &B) -> Result<(), Fault> {
                let accumulate = ($($sum,)? accumulate::<$value, $reduction, B>,).0;
                run::<$value, $reduction>(
                    spec,
                    band,
                    |job| $kernel(backend, job),
                    |carry, pixels| accumulate(backend, carry, pixels),
                )
            }
        }
    )*};
}

kernels! {
    AverageInt8 = 25, Int8, i8, Average, B::average_pool_int8, B::sum_pixels_int8;
    AverageInt16 = 26, Int16, i16, Average, B::average_pool_int16, B::sum_pixels_int16;
    AverageFloat = 27, Float32, f32, Average, portable::<f32, Average, B>;
    MaxInt8 = 28, Int8, i8, Max, B::max_pool_int8;
    MaxInt16 = 29, Int16, i16, Max, B::max_pool_int16;
    MaxFloat = 30, Float32, f32, Max, portable::<f32, Max, B>;
    L2Float = 31, Float32, f32, L2, portable::<f32, L2, B>;
}

fn portable<T: Pod, R: Reduction<T>, B>(_: &B, job: PoolJob<'_>) -> Result<(), Fault> {
    pool::pool::<T, R>(job)
}

fn accumulate<T: Pod, R: Reduction<T>, B>(
    _: &B,
    carry: &mut [u8],
    pixels: &[u8],
) -> Result<(), Fault> {
    pool::accumulate::<T, R>(carry, pixels)
}

/// A step with a carry is a global pool whose rows are those of its input.
#[inline(always)]
fn run<T: Pod, R: Reduction<T>>(
    spec: &PoolSpec,
    band: &mut Band<'_>,
    kernel: impl Fn(PoolJob<'_>) -> Result<(), Fault>,
    accumulate: impl Fn(&mut [u8], &[u8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let channels = spec.channels as usize;
    if band.carry.is_empty() {
        let (mut rows, pixels) = (band.rows.clone(), [channels.wrapping_mul(size_of::<T>()); 2]);
        while !rows.is_empty() {
            let ends = (&band.inputs, &mut band.output);
            let (from, to) = spatial::next_image(ends, [&spec.y, &spec.x], pixels, &mut rows)?;
            kernel(PoolJob::new(spec, from, to))?;
        }
        return Ok(());
    }
    let carry =
        band.carry.get_mut(..channels.saturating_mul(size_of::<R::State>())).ok_or(Fault::Shape)?;
    let (input, mut rows) = (band.inputs.rows(0)?, band.rows.clone());
    if rows.start == 0 {
        pool::start::<T, R>(carry);
    }
    while !rows.is_empty() {
        let (pixels, count) = input.run(rows.clone())?;
        accumulate(carry, pixels)?;
        rows.start += count;
    }
    if band.rows.contains(&band.last_row) {
        let count = (spec.y.input as usize).wrapping_mul(spec.x.input as usize);
        pool::finish::<T, R>(carry, count, spec.clamp, band.output.row(0)?)?;
    }
    Ok(())
}

struct Pool<'a> {
    spec: PoolSpec,
    batches: u32,
    input: Tensor<'a>,
    output: Tensor<'a>,
}

impl<'a> Pool<'a> {
    fn read(cx: &Lowering<'a>) -> Lowered<Self> {
        cx.arity(1..=1, 1)?;
        let (input, output, options) = (cx.input(0)?, cx.output(0)?, cx.options());
        output.require_type(input.element())?;
        match input.element() {
            TensorType::Float32 => {}
            TensorType::Int8 | TensorType::Int16 => {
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
        output.require_shape(&[batches, y.output, x.output, channels])?;
        let (y, x) = spatial::upright(y, x, &input, batches);
        let spec = PoolSpec { y, x, channels, clamp: weighted::clamp(options.get(5, 0), &output)? };
        Ok(Self { spec, batches, input, output })
    }

    fn finish(&self, step: StepBuilder<'_, 'a>, state_bytes: u32) -> Lowered {
        let Self { spec: PoolSpec { y, x, channels, .. }, batches, input, output } = self;
        let is_global =
            [y, x].iter().all(|axis| axis.output == 1 && axis.taps(0).len() == axis.input as usize);
        let carry = channels.saturating_mul(state_bytes);
        if is_global && *batches == 1 && y.input > 1 && (1..=input.bytes() / 2).contains(&carry) {
            let step = step.rows(y.input).work((input.elements() / y.input).into());
            return step.carry(carry).same_rows(input).writes_at_end(output);
        }
        let (rows, window) = spatial::rows(y, *batches);
        let work =
            u64::from(output.elements() / rows.max(1)) * u64::from(y.filter) * u64::from(x.filter);
        step.rows(rows).work(work).window(input, window).writes(output)
    }
}

pub(super) fn lower_average(cx: &mut Lowering<'_>) -> Lowered {
    let pool = Pool::read(cx)?;
    pool.finish(
        typed_step!(cx, pool.input, &pool.spec, [AverageInt8, AverageInt16, AverageFloat]),
        4,
    )
}

pub(super) fn lower_max(cx: &mut Lowering<'_>) -> Lowered {
    let pool = Pool::read(cx)?;
    let step = typed_step!(cx, pool.input, &pool.spec, [MaxInt8, MaxInt16, MaxFloat]);
    pool.finish(step, pool.input.element().bits() as u32 / 8)
}

pub(super) fn lower_l2(cx: &mut Lowering<'_>) -> Lowered {
    let pool = Pool::read(cx)?;
    pool.input.require_type(TensorType::Float32)?;
    pool.finish(cx.step::<L2Float>(&pool.spec), 4)
}
