//! FULLY_CONNECTED.

use core::ops::Range;

use arenite_kernels::{
    Backend, Budget, DenseJob, DensePart, DenseSpec, Fault, Layer, Portable, Shortcut,
};
use arenite_model::TensorType;

use super::checks::MISMATCH;
use super::conv::{Plain, Types};
use super::declare::{Memory, kernels};
use super::packed;
use super::weighted::{self, LayerKind, Operands, Rules, typed_step};
use crate::compile::{Lowered, Lowering, StepBuilder};
use crate::kernel::{Allowance, Band, Inputs, KernelNeeds};
use crate::problem::Refusal;

kernels! {
    DenseInt8 = 19, [Int8], |spec: DenseSpec, band, backend| {
        run(spec, band, |job| backend.dense_int8(job))
    }, memory: Dense;
    DenseInt16 = 20, [Int16], |spec: DenseSpec, band, backend| {
        run(spec, band, |job| backend.dense_int16(job))
    }, memory: Dense;
    DenseFloat = 21, [Float32], |spec: DenseSpec, band, backend| {
        run(spec, band, |job| backend.dense_float(job))
    }, memory: Dense;

    PackedDense = 241, [Int8], |spec: DenseSpec, band, backend| {
        run(spec, band, |job| backend.dense_packed(job))
    }, memory: Dense;

    PartsInt8 = 22, [Int8], |spec: DenseSpec, band, backend| {
        run_parts(spec, band, |part| backend.dense_part_int8(part))
    }, memory: Parts;
    PartsInt16 = 23, [Int16], |spec: DenseSpec, band, backend| {
        run_parts(spec, band, |part| backend.dense_part_int16(part))
    }, memory: Parts;
    PartsFloat = 24, [Float32], |spec: DenseSpec, band, backend| {
        run_parts(spec, band, |part| backend.dense_part_float(part))
    }, memory: Parts;
}

struct Dense;

impl LayerKind<DenseSpec> for Dense {
    fn layer(spec: &DenseSpec) -> Layer<'_> {
        Layer::Dense(spec)
    }
}

/// A layer in parts has the portable backend's memory, whichever backend runs it.
struct Parts;

impl Memory<DenseSpec> for Parts {
    fn needs<B: Backend>(
        spec: &DenseSpec,
        allowance: Allowance,
        backend: &B,
    ) -> Result<KernelNeeds, u32> {
        let cycles = backend.cycles(Layer::Dense(spec), Budget::FRUGAL).rows;
        Ok(KernelNeeds { cycles, ..Dense::needs(spec, allowance, &Portable)? })
    }

    fn derive<B: Backend>(
        spec: &DenseSpec,
        inputs: Inputs<'_>,
        derived: &mut [u8],
        _: &B,
    ) -> Result<(), Fault> {
        Dense::derive(spec, inputs, derived, &Portable)
    }
}

/// The rows of a step are rows of the input or, if it has only one, groups of units.
#[inline(always)]
fn run(
    spec: &DenseSpec,
    band: &mut Band<'_>,
    kernel: impl Fn(DenseJob<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (constants, block) = (weighted::constants(&band.inputs)?, band.filter_block());
    let row_units = band.output.row_bytes() / spec.arithmetic().precision().value_bytes();
    let mut rows = band.rows.clone();
    while rows.start < rows.end {
        let (from, count) = match spec.rows() {
            1 => (band.inputs.whole(0)?, rows.end - rows.start),
            _ => rows_at_once(band, rows.clone())?,
        };
        let (to, written) = band.output.run(rows.start..rows.start + count)?;
        let mut job = DenseJob::new(spec, constants, band.derived, from, to, band.scratch);
        job.block = block;
        if spec.rows() == 1 {
            job.units =
                rows.start.wrapping_mul(row_units)..(rows.start + written).wrapping_mul(row_units);
        }
        kernel(job)?;
        rows.start += written;
    }
    Ok(())
}

/// The longest start of `rows` that lies back to back in the input and in the output.
#[inline(never)]
fn rows_at_once<'a>(band: &mut Band<'a>, rows: Range<usize>) -> Result<(&'a [u8], usize), Fault> {
    let count = band.output.run(rows.clone())?.1;
    band.inputs.rows(0)?.run(rows.start..rows.start + count)
}

/// The rows of a step are those of a flattened image, and the sums are carried in between.
#[inline(always)]
fn run_parts(
    spec: &DenseSpec,
    band: &mut Band<'_>,
    kernel: impl Fn(DensePart<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (constants, derived) = (weighted::constants(&band.inputs)?, band.derived);
    let view = band.inputs.rows(0)?;
    let row_values = view.row_bytes() / spec.arithmetic().precision().value_bytes();
    let mut rows = band.rows.clone();
    while !rows.is_empty() {
        let (input, count) = view.run(rows.clone())?;
        let (position, output) = (rows.start.wrapping_mul(row_values), band.output.row(0)?);
        kernel(DensePart::new(spec, constants, derived, position, input, band.carry, output))?;
        rows.start += count;
    }
    Ok(())
}

/// The smallest input that is worth taking in parts.
const WORTH_STREAMING: u32 = 1024;

/// The fewest multiply-adds in a group of units. Between groups, a long layer can be paused.
const GROUP_WORK: u32 = 1 << 15;

/// A layer whose weights the input at position `weights` describes.
#[inline(always)]
pub(super) fn read<'a, T: Types>(
    cx: &Lowering<'a>,
    weights: usize,
) -> Lowered<(Operands<'a>, DenseSpec)> {
    cx.arity(2..=weights.max(2) + 1, 1)?;
    let operands = Operands {
        input: cx.input(0)?,
        weights: cx.input(weights)?,
        bias: cx.optional_input(2),
        output: cx.output(0)?,
    };
    let (Operands { input, weights, output, .. }, options) = (&operands, cx.options());
    Refusal::form("its weights are shuffled").unless(options.get::<u8>(1, 0) == 0)?;
    Refusal::form("it has a quant_spec").unless(options.vector::<u8>(5).is_empty())?;
    let [units, depth] = weights.dimensions()?;
    let rules = Rules {
        activation: options.get(0, 0),
        bias_type: options.get(4, 0),
        channel_axis: 0,
        asymmetric_weights: true,
    };
    let arithmetic = T::arithmetic(&operands, rules)?;
    let rows = input.elements() / depth;
    input
        .damaged("it is not made of rows as long as the weights'")
        .unless(rows * depth == input.elements())?;
    let fits =
        output.shape().last() == Some(&units) && rows.checked_mul(units) == Some(output.elements());
    output.damaged(MISMATCH).unless(fits)?;
    Ok((operands, DenseSpec::new(rows, depth, units, arithmetic)))
}

pub(super) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    let (operands, spec) = &read::<Plain>(cx, 1)?;
    let Operands { input, weights, bias, output } = operands;
    let carry = u32::try_from(DensePart::carry_bytes(spec)).unwrap_or(u32::MAX);
    let in_parts = spec.rows() == 1
        && input.bytes() >= WORTH_STREAMING
        && carry <= input.bytes() / 4
        && cx.allows(Shortcut::DenseInParts);
    let step = if in_parts {
        let parts = cx.rows_written(input);
        let step = typed_step!(cx, output, spec, [PartsInt8, PartsInt16, PartsFloat]);
        step.rows(parts).work((weights.elements() / parts).into()).carry(carry).same_rows(input)
    } else {
        let step = typed_step!(cx, output, spec, [DenseInt8, DenseInt16, DenseFloat]);
        divide(step, operands, spec, 1)
    };
    let step = step.weights(Some(weights)).weights(bias.as_ref()).scales(weights);
    if in_parts { step.writes_at_end(output) } else { step.writes(output) }
}

pub(super) fn lower_packed(cx: &mut Lowering<'_>) -> Lowered {
    let (operands, spec) = &read::<Plain>(cx, packed::DESCRIPTION)?;
    let (weights, together) =
        (&packed::weights(cx, Layer::Dense(spec))?, packed::packing(cx)?.filters());
    let step = divide(cx.step::<PackedDense>(&spec.packed()), operands, spec, together as u32);
    step.weights(Some(weights))
        .weights(operands.bias.as_ref())
        .scales(weights)
        .writes(&operands.output)
}

/// Gives a step its rows and its input. So many units stay `together`.
#[inline(always)]
fn divide<'s, 'a>(
    step: StepBuilder<'s, 'a>,
    Operands { input, weights, output, .. }: &Operands<'a>,
    spec: &DenseSpec,
    together: u32,
) -> StepBuilder<'s, 'a> {
    let rows = spec.rows() as u32;
    let parts = match rows {
        1 => equal_groups(spec.units() as u32 / together, spec.depth() as u32 * together),
        _ if rows.is_multiple_of(output.rows()) => output.rows(),
        _ => rows.max(1),
    };
    let step =
        step.rows(parts).work(u64::from(weights.elements()) * u64::from(rows) / u64::from(parts));
    if rows == 1 { step.whole(input) } else { step.same_rows(input) }
}

/// Into how many equal groups some items go, which each take so much `work`.
fn equal_groups(items: u32, work: u32) -> u32 {
    let mut groups = 1;
    while (items / groups).is_multiple_of(2) && items / groups * work >= 2 * GROUP_WORK {
        groups *= 2;
    }
    groups
}
