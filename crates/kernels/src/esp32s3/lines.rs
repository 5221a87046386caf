//! The loops over lines, with which the shared drivers gather patches and pool.

use core::slice;

use bytemuck::Zeroable;

use super::loops;
use super::operands::{LANES, Record};
use crate::mcu::LineLoops;
use crate::mcu::operands::Lines;

/// The ESP32-S3's vector extension. Its lines hold `i8` values.
pub(super) struct Pie;

impl LineLoops for Pie {
    #[inline(always)]
    fn fill(bytes: &mut [u8], value: u8) {
        match bytemuck::pod_align_to_mut(bytes) {
            // SAFETY: it writes the slice.
            ([], vectors, []) => unsafe {
                loops::fill(vectors.as_mut_ptr(), vectors.len(), &value)
            },
            _ => bytes.fill(value),
        }
    }

    #[inline(always)]
    fn copy(lines: &Lines<'_>) {
        // SAFETY: the constructor has checked every bound.
        unsafe { loops::copy(lines) }
    }

    unsafe fn raise<T>(lines: &Lines<'_>) {
        const { assert!(size_of::<T>() == 1) };
        let Lines { from, to, len, count, from_step, to_step, .. } = *lines;
        if (from.addr() | to.addr() | len | from_step | to_step).is_multiple_of(LANES) {
            // SAFETY: the lines are whole vectors.
            return unsafe { loops::raise(lines) };
        }
        for line in 0..count {
            // SAFETY: the constructor has checked both lines, which it borrowed apart.
            let (from, to) = unsafe {
                (
                    slice::from_raw_parts(from.add(line * from_step).cast::<i8>(), len),
                    slice::from_raw_parts_mut(to.add(line * to_step).cast::<i8>(), len),
                )
            };
            to.iter_mut().zip(from).for_each(|(to, &from)| *to = from.max(*to));
        }
    }

    unsafe fn sum<T>(lines: &Lines<'_>) {
        const { assert!(size_of::<T>() == 1) };
        let Lines { from, count, from_step: step, .. } = *lines;
        // SAFETY: the target of summed lines is a slice of sums.
        let sums = unsafe { slice::from_raw_parts_mut(lines.to.cast::<i32>(), lines.len) };
        let is_aligned = (from.addr() | step).is_multiple_of(LANES);
        for (first, sums) in (0..).step_by(LANES).zip(sums.chunks_mut(LANES)) {
            let start = |line: usize| from.wrapping_add(first + line * step);
            // Taking a record apart costs as much as adding two lines.
            if is_aligned && sums.len() == LANES && count > 2 {
                for line in (0..count).step_by(Record::MOST_TERMS) {
                    let (record, terms) = (&mut Record::zeroed(), count - line);
                    let terms = terms.min(Record::MOST_TERMS);
                    // SAFETY: each of these lines has this vector.
                    unsafe { loops::total(start(line).cast(), step, terms, record) };
                    for (lane, sum) in sums.iter_mut().enumerate() {
                        *sum = sum.wrapping_add(record.lane(lane));
                    }
                }
                continue;
            }
            for line in 0..count {
                // SAFETY: each line has a value for each sum.
                let values = unsafe { slice::from_raw_parts(start(line).cast::<i8>(), sums.len()) };
                for (sum, &value) in sums.iter_mut().zip(values) {
                    *sum = sum.wrapping_add(value.into());
                }
            }
        }
    }
}
