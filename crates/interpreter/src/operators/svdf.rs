//! SVDF.

use arenite_kernels::ops::mixed::{self, Recurrence};
use arenite_kernels::ops::number::Bounds;
use arenite_kernels::ops::svdf::{self, Filter, Quantized, Sizes, Tensors};
use arenite_kernels::{Backend, Clamp, Fault, Gemm};
use arenite_model::TensorType::{Float32, Int8, Int16, Int32};
use bytemuck::{Pod, Zeroable};

use super::checks::{hybrid_scale, weight_scale};
use super::declare::{Memory, kernels};
use super::weighted;
use crate::compile::{Lowered, Lowering};
use crate::kernel::{Allowance, Band, KernelNeeds};
use crate::problem::Refusal;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Bank<F> {
    sizes: Sizes,
    filter: F,
}

kernels! {
    SvdfInt8 = 173, [Int8], |p: Bank<Quantized<i8>>, band, backend| run(band, *p, backend);
    SvdfInt16 = 174, [Int8], |p: Bank<Quantized<i16>>, band, backend| run(band, *p, backend);
    SvdfFloat = 175, [Float32], |p: Bank<Clamp>, band, backend| run(band, *p, backend);
    SvdfHybrid = 196, [], |p: Hybrid, band, backend| {
        let scratch = core::mem::take(&mut band.scratch);
        mixed::svdf(backend, (p.sizes, p.filter), tensors(band)?, scratch)
    }, memory: Hybrid;
}

type Hybrid = Bank<Recurrence<[f32; 2]>>;

impl Memory<Self> for Hybrid {
    fn needs<B: Backend>(bank: &Self, _: Allowance, _: &B) -> Result<KernelNeeds, u32> {
        Ok(KernelNeeds { scratch: bank.sizes.depth, ..KernelNeeds::default() })
    }
}

fn run<F: Filter>(
    band: &mut Band<'_>,
    Bank { sizes, filter }: Bank<F>,
    gemm: &impl Gemm,
) -> Result<(), Fault> {
    svdf::run(gemm, &filter, sizes, tensors(band)?)
}

#[inline(always)]
fn tensors<'b>(band: &'b mut Band<'_>) -> Result<Tensors<'b>, Fault> {
    Ok(Tensors {
        input: band.inputs.whole(0)?,
        feature_weights: band.inputs.whole(1)?,
        time_weights: band.inputs.whole(2)?,
        bias: band.inputs.whole(3)?,
        state: band.states[0],
        output: band.output.row(0)?,
    })
}

pub(super) fn lower<const HYBRID: bool>(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(5..=5, 1)?;
    let (input, features, time, state) =
        (&cx.input(0)?, &cx.input(1)?, &cx.input(2)?, &cx.input(4)?);
    let (bias, output) = (cx.optional_input(3), &cx.output(0)?);
    let ([batches, depth], [filters, memory]) = (input.dimensions()?, time.dimensions()?);
    input.form("its frames or its memory are empty").unless(depth != 0 && memory != 0)?;
    let rank = u32::try_from(cx.options().get(0, 0i32)).unwrap_or(0);
    Refusal::damaged("its rank does not divide its filters")
        .unless(rank != 0 && filters % rank == 0)?;
    let units = filters / rank;
    features.require_shape(&[filters, depth])?;
    state.require_shape(&[batches, filters * memory])?;
    output.require_shape(&[batches, units])?;
    output.require_type(input.element())?;
    if !HYBRID {
        features.require_type(input.element())?;
        time.require_type(state.element())?;
    }
    if let Some(bias) = &bias {
        bias.require_type(if input.element() == Int8 { Int32 } else { Float32 })?;
        bias.require_shape(&[units])?;
    }

    let sizes = Sizes { depth, units, rank, memory };
    let affines = || Ok([input.affine()?, state.affine()?, output.affine()?]);
    let scales = || Ok([weight_scale(features)?, weight_scale(time)?]);
    let step = match (input.element(), state.element()) {
        (Float32, Float32) if HYBRID => {
            let (min, max) = weighted::clamp(cx.options().get(1, 0), output)?.float_bounds();
            let filter = Recurrence {
                scales: [hybrid_scale(features)?, hybrid_scale(time)?],
                bounds: Bounds { min, max },
                is_asymmetric: cx.options().get(2, false).into(),
            };
            cx.step::<SvdfHybrid>(&Bank { sizes, filter })
        }
        (Int8, Int8) => {
            cx.step::<SvdfInt8>(&Bank { sizes, filter: Quantized::new(affines()?, scales()?) })
        }
        (Int8, Int16) => {
            cx.step::<SvdfInt16>(&Bank { sizes, filter: Quantized::new(affines()?, scales()?) })
        }
        (Float32, Float32) => {
            let filter = weighted::clamp(cx.options().get(1, 0), output)?;
            cx.step::<SvdfFloat>(&Bank { sizes, filter })
        }
        _ => return Err(input.wrong_type()),
    };
    let work = u64::from(batches) * u64::from(features.elements() + time.elements());
    step.work(work)
        .whole(input)
        .whole(features)
        .whole(time)
        .optional(bias.as_ref())
        .state(state)
        .writes(output)
}
