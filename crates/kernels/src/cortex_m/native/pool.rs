//! Pooling of `i8` values.

use super::operands::Lines;
use super::window::{Finder, alike, source};
use super::{Core, limit};
use crate::pool::{Average, Reduction};
use crate::{Fault, PoolJob, PoolSpec};

/// Raises a strip of outputs to each of its taps in turn.
pub(in crate::cortex_m) fn max<C: Core>(mut job: PoolJob<'_>) -> Result<(), Fault> {
    job.check(1)?;
    let PoolSpec { y: rows, x: across, channels, clamp } = job.spec;
    let (channels, width) = (*channels as usize, across.output as usize);
    let (step, mut finder) = (channels.wrapping_mul(across.stride.into()), Finder::new(&job.input));
    for row in job.output.range() {
        let (output, (image, y), mut x) = (job.output.row(row)?, rows.locate(row), 0);
        C::fill(output, i8::MIN as u8);
        while x < width {
            let (taps_x, count) = alike(across, x, width);
            for tap_y in rows.taps(y) {
                let input = finder.find(image.wrapping_add(source(rows, y, tap_y)))?;
                for tap_x in taps_x.clone() {
                    let from = input.get(source(across, x, tap_x) * channels..);
                    let (from, to) =
                        from.zip(output.get_mut(x * channels..)).ok_or(Fault::Shape)?;
                    C::raise(&Lines::new((from, step), (to, channels), channels, count)?);
                }
            }
            x += count;
        }
        limit(output, *clamp);
    }
    Ok(())
}

pub(in crate::cortex_m) fn average<C: Core>(mut job: PoolJob<'_>) -> Result<(), Fault> {
    const BLOCK: usize = 32;
    job.check(1)?;
    let PoolSpec { y: rows, x: across, channels, clamp } = job.spec;
    let (channels, mut finder) = (*channels as usize, Finder::new(&job.input));
    for row in job.output.range() {
        let (image, y) = rows.locate(row);
        for (x, pixel) in job.output.row(row)?.chunks_mut(channels.max(1)).enumerate() {
            let taps_x = across.taps(x);
            let taps_y = if taps_x.is_empty() { 0..0 } else { rows.taps(y) };
            for (block, values) in pixel.chunks_mut(BLOCK).enumerate() {
                let sums = &mut [0; BLOCK][..values.len()];
                for tap_y in taps_y.clone() {
                    let input = finder.find(image.wrapping_add(source(rows, y, tap_y)))?;
                    let from =
                        input.get(source(across, x, taps_x.start) * channels + block * BLOCK..);
                    let lines =
                        Lines::summed((from.unwrap_or_default(), channels), sums, taps_x.len())?;
                    // SAFETY: they are summed lines.
                    unsafe { C::sum(&lines) };
                }
                for (value, sum) in values.iter_mut().zip(sums) {
                    let mean: i8 = Average::finish(*sum, taps_y.len() * taps_x.len(), *clamp);
                    *value = mean as u8;
                }
            }
        }
    }
    Ok(())
}

pub(in crate::cortex_m) fn sum_pixels<C: Core>(
    carry: &mut [u8],
    pixels: &[u8],
) -> Result<(), Fault> {
    let sums: &mut [i32] = bytemuck::try_cast_slice_mut(carry).map_err(|_| Fault::Shape)?;
    let channels = sums.len();
    let count = pixels.len().checked_div(channels).filter(|count| count * channels == pixels.len());
    let lines = Lines::summed((pixels, channels), sums, count.ok_or(Fault::Shape)?)?;
    // SAFETY: they are summed lines.
    unsafe { C::sum(&lines) };
    Ok(())
}
