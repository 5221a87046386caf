//! Pooling of `i8` and `i16` values.

use super::LineLoops;
use super::operands::Lines;
use super::scaling::limit;
use super::window::{self, RowFinder, alike, source};
use crate::ops::number::Integer;
use crate::ops::pool::{self, Average, Reduction};
use crate::{Fault, PoolJob, PoolSpec, Unaligned};

/// Raises a strip of outputs to each of its taps in turn.
pub(crate) fn max<C: LineLoops, T: Integer>(mut job: PoolJob<'_>) -> Result<(), Fault> {
    job.check(size_of::<T>())?;
    let PoolSpec { y: rows, x: across, clamp, .. } = job.spec;
    let (pixel, width) = (job.spec.channels() * size_of::<T>(), across.output());
    let (step, mut finder) = (pixel.wrapping_mul(across.stride()), RowFinder::new(&job.input));
    for row in job.output.range() {
        let (output, (image, y), mut x) = (job.output.row(row)?, rows.locate(row), 0);
        match size_of::<T>() {
            1 => C::fill(output, T::MIN as u8),
            _ => Unaligned::slice_mut(output).fill(Unaligned::new(T::wrap(T::MIN))),
        }
        let taps_y = window::taps(rows, y);
        while x < width {
            let (taps_x, count) = alike(across, x, width);
            for tap_y in taps_y.clone() {
                let input = finder.find(image.wrapping_add(source(rows, y, tap_y)))?;
                for tap_x in taps_x.clone() {
                    let from = input.get(source(across, x, tap_x) * pixel..);
                    let (from, to) = from.zip(output.get_mut(x * pixel..)).ok_or(Fault::Shape)?;
                    // SAFETY: each line is a pixel.
                    unsafe { C::raise::<T>(&Lines::new((from, step), (to, pixel), pixel, count)?) };
                }
            }
            x += count;
        }
        limit::<T>(output, *clamp);
    }
    Ok(())
}

pub(crate) fn average<C: LineLoops, T: Integer>(mut job: PoolJob<'_>) -> Result<(), Fault>
where
    Average: Reduction<T, State = i32>,
{
    const BLOCK: usize = 32;
    job.check(size_of::<T>())?;
    let PoolSpec { y: rows, x: across, clamp, .. } = job.spec;
    let (pixel, mut finder) = (job.spec.channels() * size_of::<T>(), RowFinder::new(&job.input));
    for row in job.output.range() {
        let (mut output, (image, y)) = (job.output.row(row)?, rows.locate(row));
        let taps_y = window::taps(rows, y);
        for x in 0..across.output() {
            let taps_x = window::taps(across, x);
            let (width, mut done) = (taps_x.end - taps_x.start, 0);
            let start = source(across, x, taps_x.start).wrapping_mul(pixel);
            while done < pixel {
                let sums = &mut [0; BLOCK][..BLOCK.min((pixel - done) / size_of::<T>())];
                for tap_y in if width == 0 { 0..0 } else { taps_y.clone() } {
                    let input = finder.find(image.wrapping_add(source(rows, y, tap_y)))?;
                    let from = (input.get(start + done..).unwrap_or_default(), pixel);
                    // SAFETY: they are summed lines.
                    unsafe { C::sum::<T>(&Lines::summed::<T>(from, sums, width)?) };
                }
                let means =
                    output.split_off_mut(..sums.len() * size_of::<T>()).ok_or(Fault::Shape)?;
                let count = (taps_y.end - taps_y.start) * width;
                pool::finish::<T, Average>(sums, count, *clamp, means)?;
                done += means.len();
            }
        }
    }
    Ok(())
}

/// Adds whole pixels to the sums of a global pool.
pub(crate) fn sum<C: LineLoops, T>(sums: &mut [i32], pixels: &[u8]) -> Result<(), Fault> {
    let pixel = sums.len() * size_of::<T>();
    let count = pixels.len().checked_div(pixel).filter(|count| count * pixel == pixels.len());
    let lines = Lines::summed::<T>((pixels, pixel), sums, count.ok_or(Fault::Shape)?)?;
    // SAFETY: they are summed lines.
    unsafe { C::sum::<T>(&lines) };
    Ok(())
}
