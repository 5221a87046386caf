//! Depthwise convolution, direct: a block of channels stays in registers across a window.

use super::derived::Channels;
use crate::array::{array, unroll};
use crate::fault::require;
use crate::naive::{self, Kind};
use crate::number::Number;
use crate::{ConvJob, ConvSpec, Fault, Layer, Precision, Unaligned};

const BLOCK: usize = 8;

/// The tallest filter whose rows are looked up once for each output row.
const MAX_ROWS: usize = 16;

/// What one output row reads.
struct Window<'a, N: Number> {
    spec: &'a ConvSpec,
    channels: &'a Channels<'a>,
    rows: &'a [&'a [Unaligned<N::Value>]],
    /// From the first filter row that reads no padding.
    weights: &'a [Unaligned<N::Weight>],
}

#[inline(always)]
pub(crate) fn depthwise<N: Number>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    let spec = job.spec;
    if spec.arithmetic.precision() == Precision::Int8Weights4
        || usize::from(spec.y.filter) > MAX_ROWS
    {
        return naive::convolve::<N>(job, Kind::Depthwise);
    }
    job.check(N::BYTES)?;
    let (depth, multiplier) = spec.group_channels();
    require(depth == 1)?;
    let channels = &Channels::new::<N>(Layer::Depthwise(spec), &job.constants, job.derived)?;
    let outputs = usize::from(spec.output_channels);
    let mut rows = [&[][..]; MAX_ROWS];
    for row in job.output.range() {
        let (image, y) = spec.y.locate(row);
        let taps = spec.y.taps(y);
        for (slot, tap) in rows.iter_mut().zip(taps.clone()) {
            let input_y = spec.y.source(y, tap).unwrap_or(0);
            *slot = Unaligned::slice(job.input.row(image.wrapping_add(input_y))?);
        }
        let skipped = taps.start * usize::from(spec.x.filter) * outputs;
        let weights = &Unaligned::slice(job.constants.weights)[skipped..];
        let window = Window::<N> { spec, channels, rows: &rows[..taps.len()], weights };
        let output = Unaligned::slice_mut(job.output.row(row)?);
        let mut channel = cfg_select! {
            all(target_arch = "riscv32", target_feature = "m", not(target_abi = "ilp32e")) => {
                super::rv32::depthwise::<N, MAX_ROWS>(spec, channels, window.rows, weights, output)
            }
            _ => { 0 }
        };
        while channel < outputs {
            channel = if multiplier == 1 && BLOCK <= outputs {
                // The last block overlaps the one before it.
                let first = channel.min(outputs - BLOCK);
                window.block::<BLOCK, BLOCK>(first, first, output)
            } else if channel % multiplier + BLOCK <= multiplier {
                window.block::<1, BLOCK>(channel / multiplier, channel, output)
            } else {
                window.block::<1, 1>(channel / multiplier, channel, output)
            };
        }
    }
    Ok(())
}

impl<N: Number> Window<'_, N> {
    /// Computes `OUT` channels along the row from `IN` input channels, as many or one. Returns the
    /// channel after them.
    #[inline(never)]
    fn block<const IN: usize, const OUT: usize>(
        &self,
        source: usize,
        channel: usize,
        output: &mut [Unaligned<N::Value>],
    ) -> usize {
        let (axis, arithmetic) = (self.spec.x, self.spec.arithmetic);
        let inputs = usize::from(self.spec.input_channels);
        let outputs = usize::from(self.spec.output_channels);
        let (step, line) =
            (inputs * usize::from(axis.dilation), outputs * usize::from(axis.filter));
        let bias = array![|c| N::bias(&arithmetic, self.channels.bias, channel + c); OUT];
        let multipliers = array![|c| self.channels.multiplier(channel + c); OUT];
        let offset = self.channels.input_offset;
        for (x, pixel) in output.chunks_exact_mut(outputs).enumerate() {
            let taps = axis.taps(x);
            let first_value =
                axis.source(x, taps.start).unwrap_or(0).wrapping_mul(inputs).wrapping_add(source);
            let mut first_weight = taps.start * outputs + channel;
            let mut sums = bias;
            for row in self.rows {
                let (mut value, mut weight) = (first_value, first_weight);
                for _ in taps.clone() {
                    let (values, weights) = (&row[value..][..IN], &self.weights[weight..][..OUT]);
                    unroll!(for c in 0..OUT => {
                        sums[c] = N::add_product(sums[c], values[c % IN].get(), offset, weights[c].get());
                    });
                    (value, weight) = (value.wrapping_add(step), weight.wrapping_add(outputs));
                }
                first_weight = first_weight.wrapping_add(line);
            }
            // Only this copy is indexed by a variable, so the sums can stay in registers.
            let mut finished = bias;
            unroll!(for c in 0..OUT => { finished[c] = sums[c] });
            for (c, value) in pixel[channel..][..OUT].iter_mut().enumerate() {
                value.set(N::finish(&arithmetic, multipliers[c], finished[c]));
            }
        }
        channel + OUT
    }
}
