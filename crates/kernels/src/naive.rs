//! Layers as they are defined: one output at a time, with nothing derived and no scratch.

use bytemuck::Zeroable;

use crate::fault::require;
use crate::job::element;
use crate::number::Number;
use crate::{Arithmetic, Axis, Constants, ConvJob, DenseJob, Fault, Product, Unaligned};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Conv,
    Depthwise,
    Transposed,
}

/// The input that adds to `output` through `tap` in a transposed convolution.
fn transposed_source(axis: &Axis, output: usize, tap: usize) -> Option<usize> {
    let (at, stride) = ((output + usize::from(axis.padding)).checked_sub(tap)?, axis.stride.into());
    Some(at / stride).filter(|&input| at.is_multiple_of(stride) && input < axis.input as usize)
}

pub(crate) fn convolve<N: Number>(mut job: ConvJob<'_>, kind: Kind) -> Result<(), Fault> {
    job.check(N::BYTES)?;
    let (spec, constants, arithmetic) = (job.spec, &job.constants, &job.spec.arithmetic);
    let (depth, group_outputs) = spec.group_channels();
    require(kind != Kind::Depthwise || depth == 1)?;
    let (inputs, outputs) = (usize::from(spec.input_channels), usize::from(spec.output_channels));
    let (height, width) = (usize::from(spec.y.filter), usize::from(spec.x.filter));
    let source = if kind == Kind::Transposed { transposed_source } else { Axis::source };
    for row in job.output.range() {
        let (image, y) = spec.y.locate(row);
        let values = Unaligned::<N::Value>::slice_mut(job.output.row(row)?);
        for (index, value) in values.iter_mut().enumerate() {
            let (x, channel) = (index / outputs, index % outputs);
            let mut sum = N::Sum::zeroed();
            for tap_y in 0..height {
                let Some(input_y) = source(&spec.y, y, tap_y) else { continue };
                let input = job.input.row(image.wrapping_add(input_y))?;
                for tap_x in 0..width {
                    let Some(input_x) = source(&spec.x, x, tap_x) else { continue };
                    let tap = tap_y * width + tap_x;
                    let first_input = input_x * inputs + channel / group_outputs * depth;
                    let first_weight = match kind {
                        Kind::Depthwise => tap * outputs + channel,
                        _ => (channel * height * width + tap) * depth,
                    };
                    for k in 0..depth {
                        let weight = N::weight(arithmetic, constants, first_weight + k);
                        let value = element(input, first_input + k);
                        sum = N::add_product(sum, value, N::input_offset(arithmetic), weight);
                    }
                }
            }
            value.set(finish::<N>(arithmetic, constants, channel, sum));
        }
    }
    Ok(())
}

pub(crate) fn dense<N: Number>(job: DenseJob<'_>) -> Result<(), Fault> {
    job.check(N::BYTES)?;
    let (constants, arithmetic) = (&job.constants, &job.spec.arithmetic);
    let depth = job.spec.depth as usize;
    let outputs = Unaligned::<N::Value>::slice_mut(job.output).chunks_mut(job.units.len());
    for (input, output) in job.input.chunks(depth * N::BYTES).zip(outputs) {
        for (unit, value) in job.units.clone().zip(output) {
            let mut sum = N::weight_zero_point_term(arithmetic, input);
            for k in 0..depth {
                let weight = N::weight(arithmetic, constants, unit * depth + k);
                sum = N::add_product(sum, element(input, k), N::input_offset(arithmetic), weight);
            }
            value.set(finish::<N>(arithmetic, constants, unit, sum));
        }
    }
    Ok(())
}

fn finish<N: Number>(
    arithmetic: &Arithmetic,
    constants: &Constants<'_>,
    channel: usize,
    sum: N::Sum,
) -> N::Value {
    let biased = N::add(sum, N::bias(arithmetic, constants.bias, channel));
    N::finish(arithmetic, constants.multiplier(arithmetic, channel), biased)
}

pub(crate) fn multiply<T: Copy, S>(mut product: Product<'_, T, S>, add: impl Fn(&mut S, T, T)) {
    let (inputs, weights) = (product.inputs(), product.weights());
    for row in 0..inputs.rows() {
        for (column, sum) in product.sums_row(row).iter_mut().enumerate() {
            for (&input, &weight) in inputs.row(row).iter().zip(weights.row(column)) {
                add(sum, input, weight);
            }
        }
    }
}
