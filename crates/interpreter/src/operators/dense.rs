//! FULLY_CONNECTED.

use core::ops::Range;

use arenite_kernels::{
    Backend, Budget, DenseJob, DensePart, DenseSpec, Fault, Layer, Portable, Shortcut,
};
use arenite_model::TensorType;

use super::checks::MISMATCH;
use super::declare::{Memory, kernels};
use super::weighted::{self, LayerKind, Operands, Rules, typed_step};
use crate::compile::{Lowered, Lowering};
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

pub(super) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(2..=3, 1)?;
    let operands = Operands {
        input: cx.input(0)?,
        weights: cx.input(1)?,
        bias: cx.optional_input(2),
        output: cx.output(0)?,
    };
    let (Operands { input, weights, bias, output }, options) = (&operands, cx.options());
    Refusal::form("its weights are shuffled").unless(options.get::<u8>(1, 0) == 0)?;
    let [units, depth] = weights.dimensions()?;
    let rules = Rules {
        activation: options.get(0, 0),
        bias_type: options.get(4, 0),
        channel_axis: 0,
        asymmetric_weights: true,
    };
    let arithmetic = operands.arithmetic(rules)?;
    let rows = input.elements() / depth;
    input
        .damaged("it is not made of rows as long as the weights'")
        .unless(rows * depth == input.elements())?;
    let fits =
        output.shape().last() == Some(&units) && rows.checked_mul(units) == Some(output.elements());
    output.damaged(MISMATCH).unless(fits)?;

    let spec = DenseSpec::new(rows, depth, units, arithmetic);
    let carry = u32::try_from(DensePart::carry_bytes(&spec)).unwrap_or(u32::MAX);
    let in_parts = rows == 1
        && input.bytes() >= WORTH_STREAMING
        && carry <= input.bytes() / 4
        && cx.allows(Shortcut::DenseInParts);
    let work = u64::from(weights.elements()) * u64::from(rows);
    let step = if in_parts {
        let parts = cx.rows_written(input);
        let step = typed_step!(cx, output, &spec, [PartsInt8, PartsInt16, PartsFloat]);
        step.rows(parts).work(work / u64::from(parts)).carry(carry).same_rows(input)
    } else {
        let step = typed_step!(cx, output, &spec, [DenseInt8, DenseInt16, DenseFloat]);
        let parts = match rows {
            1 => unit_groups(units, depth),
            _ if rows.is_multiple_of(output.rows()) => output.rows(),
            _ => rows.max(1),
        };
        let step = step.rows(parts).work(work / u64::from(parts));
        if rows == 1 { step.whole(input) } else { step.same_rows(input) }
    };
    let step = step.weights(Some(weights)).weights(bias.as_ref()).scales(weights);
    if in_parts { step.writes_at_end(output) } else { step.writes(output) }
}

/// Into how many equal groups the units go.
fn unit_groups(units: u32, depth: u32) -> u32 {
    let mut groups = 1;
    while (units / groups).is_multiple_of(2) && units / groups * depth >= 2 * GROUP_WORK {
        groups *= 2;
    }
    groups
}
