//! UNIDIRECTIONAL_SEQUENCE_LSTM.

use core::ops::Range;

use arenite_kernels::ops::lstm::{self, Quantized, Sizes, Tensors, Unit};
use arenite_kernels::ops::mixed::{self, Recurrence};
use arenite_kernels::ops::number::{Bounds, Integer};
use arenite_kernels::ops::sigmoid::Sigmoid16;
use arenite_kernels::{Backend, Fault, Gemm};
use arenite_model::TensorType::{Float32, Int8, Int16, Int32, Int64};
use bytemuck::{Pod, Zeroable};

use super::checks::{self, MISMATCH, symmetric};
use super::declare::{Memory, kernels};
use crate::compile::{Lowered, Lowering, StepBuilder};
use crate::kernel::{Allowance, Band, Kernel, KernelNeeds};
use crate::problem::Refusal;

/// Positions among the operator's inputs.
const FROM_INPUT: Range<usize> = 1..5;
const FROM_HIDDEN: Range<usize> = 5..9;
const BIASES: Range<usize> = 12..16;
const HIDDEN: usize = 18;
const CELL: usize = 19;
/// Peepholes, the projection and layer normalisation.
const EXTRAS: [usize; 9] = [9, 10, 11, 16, 17, 20, 21, 22, 23];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Layer<U> {
    sizes: Sizes,
    unit: U,
}

kernels! {
    LstmInt8 = 170, [Int8], |p: Layer<Quantized<i8>>, band, backend| run(band, p, backend);
    LstmInt16 = 171, [Int16], |p: Layer<Quantized<i16>>, band, backend| run(band, p, backend);
    LstmFloat = 172, [Float32], |p: Layer<Bounds<f32>>, band, backend| run(band, p, backend);
    LstmHybrid = 195, [], |p: Hybrid, band, backend| {
        let scratch = core::mem::take(&mut band.scratch);
        mixed::lstm(backend, (p.sizes, p.unit), tensors(band)?, scratch)
    }, memory: Hybrid;
}

type Hybrid = Layer<Recurrence<[[f32; 4]; 2]>>;

impl Memory<Self> for Hybrid {
    fn needs<B: Backend>(layer: &Self, _: Allowance, _: &B) -> Result<KernelNeeds, u32> {
        let scratch = layer.sizes.depth.saturating_add(layer.sizes.units);
        Ok(KernelNeeds { scratch, ..KernelNeeds::default() })
    }
}

fn run<U: Unit + Copy>(
    band: &mut Band<'_>,
    &Layer { sizes, unit }: &Layer<U>,
    gemm: &impl Gemm,
) -> Result<(), Fault> {
    lstm::run(gemm, &unit, sizes, tensors(band)?)
}

#[inline(always)]
fn tensors<'b>(band: &'b mut Band<'_>) -> Result<Tensors<'b>, Fault> {
    let inputs = band.inputs;
    let four =
        |first: usize| core::array::from_fn(|gate| inputs.whole(first + gate).unwrap_or_default());
    let ([hidden, cell], input, output) = (&mut band.states, inputs.whole(0)?, band.output.row(0)?);
    Ok(Tensors {
        input,
        from_input: four(1),
        from_hidden: four(5),
        biases: four(9),
        hidden,
        cell,
        output,
    })
}

pub(super) fn lower<const HYBRID: bool>(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(20..=24, 1)?;
    let is_plain = EXTRAS.iter().all(|&position| cx.optional_input(position).is_none())
        && !cx.options().get(5, false);
    Refusal::form("it has peepholes, a projection, layer normalisation or diagonal weights")
        .unless(is_plain)?;
    Refusal::form("its input and forget gates are coupled")
        .unless(cx.optional_input(FROM_INPUT.start).is_some())?;
    Refusal::form("its activation is not TANH").unless(cx.options().get(0, 0u8) == 4)?;

    let (input, output, hidden, cell) =
        (&cx.input(0)?, &cx.output(0)?, &cx.input(HIDDEN)?, &cx.input(CELL)?);
    let ([outer, inner, depth], [_, _, units]) = (input.dimensions()?, output.dimensions()?);
    output.require_shape(&[outer, inner, units])?;
    input.form("its frames are empty").unless(depth != 0)?;
    let (batches, frames_in_a_row) =
        if cx.options().get(3, false) { (inner, 1) } else { (outer, inner) };
    let (weight_type, bias_type, cell_type) = match input.element() {
        Int8 => (Int8, Int32, Int16),
        Int16 => (Int8, Int64, Int16),
        Float32 if HYBRID => (cx.input(FROM_INPUT.start)?.element(), Float32, Float32),
        Float32 => (Float32, Float32, Float32),
        _ => return Err(input.wrong_type()),
    };
    output.require_type(input.element())?;
    for (state, element) in [(hidden, input.element()), (cell, cell_type)] {
        state.require_type(element)?;
        state.damaged(MISMATCH).unless(state.elements() == batches * units)?;
    }
    for (positions, element, shape) in [
        (FROM_INPUT, weight_type, &[units, depth][..]),
        (FROM_HIDDEN, weight_type, &[units, units]),
        (BIASES, bias_type, &[units]),
    ] {
        for position in positions {
            let constant = cx.input(position)?;
            constant.require_type(element)?;
            constant.require_shape(shape)?;
        }
    }

    let (sizes, clip) =
        (Sizes { depth, units, batches, frames_in_a_row }, cx.options().get(1, 0.0f32));
    let mut step = match input.element() {
        _ if HYBRID => hybrid(cx, sizes, clip)?,
        Int8 => quantized::<LstmInt8, _>(cx, sizes, clip)?,
        Int16 => quantized::<LstmInt16, _>(cx, sizes, clip)?,
        _ => cx.step::<LstmFloat>(&Layer { sizes, unit: cell_bounds(clip) }),
    };
    for position in (0..FROM_HIDDEN.end).chain(BIASES) {
        let tensor = step.lowering().input(position)?;
        step = step.whole(&tensor);
    }
    let work = u64::from(output.elements()).saturating_mul(4 * u64::from(depth + units));
    step.work(work).state(hidden).state(cell).writes(output)
}

fn cell_bounds(clip: f32) -> Bounds<f32> {
    let max = if clip > 0.0 { clip } else { f32::INFINITY };
    Bounds { min: -max, max }
}

fn hybrid<'s, 'a>(
    cx: &'s mut Lowering<'a>,
    sizes: Sizes,
    clip: f32,
) -> Lowered<StepBuilder<'s, 'a>> {
    let mut scales = [[0.0; 4]; 2];
    for (scale, position) in scales.as_flattened_mut().iter_mut().zip(FROM_INPUT.start..) {
        *scale = checks::hybrid_scale(&cx.input(position)?)?;
    }
    let is_asymmetric = cx.options().get(4, false).into();
    let unit = Recurrence { scales, bounds: cell_bounds(clip), is_asymmetric };
    Ok(cx.step::<LstmHybrid>(&Layer { sizes, unit }))
}

fn quantized<'s, 'a, K, T: Integer>(
    cx: &'s mut Lowering<'a>,
    sizes: Sizes,
    clip: f32,
) -> Lowered<StepBuilder<'s, 'a>>
where
    K: Kernel<Params = Layer<Quantized<T>>>,
{
    let mut weights = [[0.0; 4]; 2];
    for (scale, position) in weights.as_flattened_mut().iter_mut().zip(FROM_INPUT.start..) {
        *scale = checks::weight_scale(&cx.input(position)?)?;
    }
    let (hidden, cell) = (&cx.input(HIDDEN)?, &cx.input(CELL)?);
    checks::same_meaning(hidden, &cx.output(0)?)?;
    let scale = symmetric(cell)?.scale;
    let exponent = Sigmoid16::exponent_of(scale)
        .ok_or(cell.misquantized("its scale must be a power of two"))?;
    let unit = Quantized::new(
        [symmetric(&cx.input(0)?)?, symmetric(hidden)?],
        weights,
        (scale, exponent),
        clip,
    );
    Ok(cx.step::<K>(&Layer { sizes, unit }))
}
