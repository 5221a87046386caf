//! Verifies a layout by a method that no planner uses.

use crate::buffer::{MAX_TOTAL, at, put, validate};
use crate::scratch::{table_bytes, tables};
use crate::sort::order_by;
use crate::{Buffer, Error};

/// The scratch that [`check`] needs: 12 bytes a buffer, and 4.
pub const fn check_scratch_bytes(buffers: usize) -> usize {
    table_bytes(3, buffers)
}

/// Confirms that every buffer is aligned and that no two overlap while both are live, in
/// O(n log n) time. Returns the height: the highest offset plus size.
///
/// ```
/// use arenite_plan::{Buffer, Error, check};
///
/// let buffers = [Buffer::new(4, 0..2), Buffer::new(3, 1..3)];
/// assert_eq!(check(&buffers, &[0, 4], &mut [0; 28]), Ok(7));
/// let refusal = check(&buffers, &[0, 3], &mut [0; 28]);
/// assert!(matches!(refusal, Err(Error::Overlap { first: 0, second: 1, .. })));
/// ```
///
/// # Errors
/// The layout is wrong, the scratch is too short, or the problem is too large.
pub fn check(buffers: &[Buffer], offsets: &[u64], scratch: &mut [u8]) -> Result<u64, Error> {
    validate(buffers, offsets.len())?;
    let mut height = 0;
    for (index, (buffer, &offset)) in buffers.iter().zip(offsets).enumerate() {
        height = offset.saturating_add(buffer.size()).max(height);
        if height > MAX_TOTAL {
            return Err(Error::TooLarge);
        }
        if buffer.align_up(offset) != offset {
            return Err(Error::Misaligned { buffer: index });
        }
    }

    // Sweep over time. The live buffers are disjoint so far, so a newcomer can overlap one of them
    // only if it overlaps its nearest live neighbour above or below.
    let [by_offset, ranks_by_start, counts] = tables(scratch, buffers.len())?;
    order_by(by_offset, &|index| at(offsets, index));
    order_by(ranks_by_start, &|rank| at(buffers, at(by_offset, rank)).start().into());
    counts.fill(0);
    let mut started = RankSet(counts);
    for &rank in &*ranks_by_start {
        let index = at(by_offset, rank);
        let (buffer, offset) = (at(buffers, index), at(offsets, index));
        if !buffer.takes_room() {
            continue;
        }
        for below in [0, 1] {
            while let Some(near) = started.count_below(rank).checked_sub(below)
                && let Some(near) = started.nth(near)
            {
                let other = at(by_offset, near);
                let (neighbour, base) = (at(buffers, other), at(offsets, other));
                if neighbour.end() <= buffer.start() {
                    started.change(near, -1);
                } else if base < offset + buffer.size() && offset < base + neighbour.size() {
                    let (first, second) = (index.min(other) as usize, index.max(other) as usize);
                    return Err(Error::Overlap { first, second });
                } else {
                    break;
                }
            }
        }
        started.change(rank, 1);
    }
    Ok(height)
}

/// A set of small numbers, as a Fenwick tree of counts.
struct RankSet<'a>(&'a mut [u32]);

impl RankSet<'_> {
    fn change(&mut self, mut rank: u32, by: i32) {
        while (rank as usize) < self.0.len() {
            put(self.0, rank, at(self.0, rank).wrapping_add_signed(by));
            rank |= rank + 1;
        }
    }

    fn count_below(&self, mut rank: u32) -> u32 {
        let mut count = 0;
        while rank > 0 {
            count += at(self.0, rank - 1);
            rank &= rank - 1;
        }
        count
    }

    /// The member that has `n` members below it.
    fn nth(&self, mut n: u32) -> Option<u32> {
        let mut rank = 0;
        for level in (0..=self.0.len().checked_ilog2()?).rev() {
            let next = rank + (1 << level);
            if let Some(&count) = self.0.get(next - 1)
                && count <= n
            {
                (rank, n) = (next, n - count);
            }
        }
        (rank < self.0.len()).then_some(rank as u32)
    }
}
