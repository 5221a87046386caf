//! Convolutions and dense layers of `i16` values.

use core::ops::Range;

use super::operands::Dots;
use super::{Core, patches};
use crate::block::blocks;
use crate::number::{Int16, Number};
use crate::portable::derived::Channels;
use crate::{ConvJob, DenseJob, Fault, Layer, Unaligned};

/// Some channels of a layer that has passed its check.
struct Filters<'a> {
    channels: &'a Channels<'a>,
    units: Range<usize>,
    depth: usize,
    /// Those of the whole layer.
    weights: &'a [u8],
}

pub(crate) fn conv<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(2)?;
    let (spec, depth, weights) = (job.spec, job.spec.patch_len(), job.constants.weights);
    let channels = &Channels::new::<Int16>(Layer::Conv(spec), &job.constants, job.derived)?;
    patches::for_each::<C, i16>(&mut job, |units, inputs, pixels, output| {
        let filters = Filters { channels, units, depth, weights };
        (0..pixels).try_for_each(|pixel| {
            let input = inputs.bytes.get(pixel * inputs.step..).unwrap_or_default();
            filters.row::<C>(
                input,
                output.get_mut(2 * pixel * spec.output_channels()..).unwrap_or_default(),
            )
        })
    })
}

pub(crate) fn dense<C: Core>(job: DenseJob<'_>) -> Result<(), Fault> {
    let rows = job.check(2)?;
    let channels = &Channels::new::<Int16>(Layer::Dense(job.spec), &job.constants, job.derived)?;
    let (depth, weights) = (job.spec.depth(), job.constants.weights);
    for units in blocks(job.units.clone(), usize::MAX, job.filters_at_once(rows)) {
        let skipped = 2 * (units.start - job.units.start);
        let filters = Filters { channels, units, depth, weights };
        let outputs = job.output.chunks_mut(2 * job.units.len());
        for (input, output) in job.input.chunks(2 * depth).zip(outputs) {
            filters.row::<C>(input, output.get_mut(skipped..).unwrap_or_default())?;
        }
    }
    Ok(())
}

impl Filters<'_> {
    fn row<C: Core>(&self, input: &[u8], output: &mut [u8]) -> Result<(), Fault> {
        const BLOCK: usize = 16;
        /// So many products fit an `i32`.
        const TERMS: usize = 256;
        let Self { channels, ref units, depth, weights } = *self;
        let (arithmetic, input) =
            (*channels.arithmetic, input.get(..2 * depth).ok_or(Fault::Shape)?);
        let output = Unaligned::<i16>::slice_mut(output).get_mut(..units.len());
        for (block, output) in output.ok_or(Fault::Shape)?.chunks_mut(BLOCK).enumerate() {
            let (first, mut totals) = (units.start + block * BLOCK, [0i64; BLOCK]);
            let mut sums = [0; BLOCK];
            for (part, values) in input.chunks(2 * TERMS).enumerate() {
                if part > 0 {
                    for (total, sum) in totals.iter_mut().zip(&mut sums) {
                        *total += i64::from(core::mem::take(sum));
                    }
                }
                let weights =
                    (weights.get(first * depth + part * TERMS..).unwrap_or_default(), depth);
                C::dots::<i16>(&Dots::new(values, weights, &mut sums[..output.len()], 0)?);
            }
            for (index, value) in output.iter_mut().enumerate() {
                let bias = Int16::bias(&arithmetic, channels.bias, first + index);
                let sum = bias.wrapping_add(totals[index % BLOCK] + i64::from(sums[index % BLOCK]));
                value.set(Int16::finish(&arithmetic, channels.multiplier(first + index), sum));
            }
        }
        Ok(())
    }
}
