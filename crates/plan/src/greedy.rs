use crate::buffer::{at, largest, put, validate};
use crate::scratch::{Carver, require, table_bytes, tables};
use crate::skyline::{self, Order, Skyline};
use crate::sort::order_by;
use crate::{Buffer, Error, Planner, lower_bound};

/// The most buffers for which first fit's quadratic time is worth its small scratch.
const FIRST_FIT_LIMIT: usize = 1024;
const NONE: u32 = u32::MAX;

/// A good layout, fast.
///
/// | Buffers | Method | Time | Scratch for each |
/// |---|---|---|---|
/// | up to 1,024 | each into the lowest gap that fits, largest first | O(n²) | 16 bytes |
/// | more | from the bottom up, in the best of three orders | near O(n log n) | 72 bytes |
///
/// The first method retries up to 32 times (fewer above 256 buffers), with the buffer that came out highest moved to the
/// front. Both stop as soon as they reach the capacity or the [`lower_bound`].
///
/// ```
/// use arenite_plan::{Buffer, Greedy, Planner};
///
/// let chain = [Buffer::new(30, 0..2), Buffer::new(50, 1..3), Buffer::new(20, 2..4)];
/// assert_eq!(Greedy.plan(&chain, &mut [0; 3], None, &mut [0; 52]), Ok(80));
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Greedy;

impl Planner for Greedy {
    fn scratch_bytes(&self, buffers: usize) -> usize {
        match buffers {
            ..=FIRST_FIT_LIMIT => table_bytes(4, buffers),
            _ => buffers.saturating_mul(skyline::BYTES_PER_BUFFER).saturating_add(Carver::SLACK),
        }
    }

    fn plan(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        capacity: Option<u64>,
        scratch: &mut [u8],
    ) -> Result<u64, Error> {
        validate(buffers, offsets.len())?;
        require(scratch, self.scratch_bytes(buffers.len()))?;
        let goal = lower_bound(buffers, scratch)?.max(capacity.unwrap_or(0));
        match buffers.len() {
            ..=FIRST_FIT_LIMIT => best_first_fit(buffers, offsets, goal, scratch),
            _ => Ok(best_skyline(buffers, offsets, goal, scratch)),
        }
    }
}

fn best_skyline(buffers: &[Buffer], offsets: &mut [u64], goal: u64, scratch: &mut [u8]) -> u64 {
    let mut skyline = Skyline::new(buffers, &mut Carver::new(scratch));
    let (items, largest) = (skyline.items(), largest(buffers));
    offsets.fill(0);
    let mut lay_out = |order: Order| {
        let urgency = |position| order.urgency(&at(items, position).buffer, largest);
        skyline.lay_out(&urgency, &mut |index, offset| put(offsets, index, offset)).max(largest)
    };
    let (mut best, mut best_order, mut height) = (u64::MAX, Order::Area, 0);
    for order in Order::ALL {
        height = lay_out(order);
        if height <= goal {
            return height;
        }
        if height < best {
            (best, best_order) = (height, order);
        }
    }
    if height == best { height } else { lay_out(best_order) }
}

/// A round takes quadratic time, so all of them together take no longer than 32 do for 256 buffers.
fn first_fit_rounds(buffers: usize) -> usize {
    ((32 << 16) / (buffers * buffers).max(1)).clamp(2, 32)
}

fn best_first_fit(
    buffers: &[Buffer],
    offsets: &mut [u64],
    goal: u64,
    scratch: &mut [u8],
) -> Result<u64, Error> {
    let [order, best_order, above] = tables(scratch, buffers.len())?;
    order_by(order, &|index| at(buffers, index).size());
    order.reverse();
    let mut best = u64::MAX;
    for _ in 0..first_fit_rounds(buffers.len()) {
        let (height, highest) = first_fit(buffers, order, above, offsets);
        if height <= goal {
            return Ok(height);
        }
        if height < best {
            best = height;
            best_order.iter_mut().zip(&*order).for_each(|(best, index)| *best = *index);
        }
        let mut carried = at(order, highest);
        for slot in order.iter_mut().take(highest as usize + 1) {
            carried = core::mem::replace(slot, carried);
        }
    }
    Ok(first_fit(buffers, best_order, above, offsets).0)
}

/// Returns the height, and the position in `order` of the buffer that reaches it.
///
/// `above` links the placed buffers by rising offset.
fn first_fit(
    buffers: &[Buffer],
    order: &[u32],
    above: &mut [u32],
    offsets: &mut [u64],
) -> (u64, u32) {
    let (mut lowest, mut highest) = (NONE, (0, 0));
    for (&index, position) in order.iter().zip(0..) {
        let buffer = at(buffers, index);
        let (mut offset, mut below, mut next) = (0, NONE, lowest);
        while let Some(other) = buffers.get(next as usize) {
            let base = at(offsets, next);
            if base >= offset + buffer.size() {
                break;
            }
            if buffer.conflicts_with(other) {
                offset = offset.max(buffer.align_up(base + other.size()));
            }
            if base <= offset {
                below = next;
            }
            next = at(above, next);
        }
        put(offsets, index, offset);
        let link = above.get_mut(below as usize).unwrap_or(&mut lowest);
        let next = core::mem::replace(link, index);
        put(above, index, next);
        if offset + buffer.size() > highest.0 {
            highest = (offset + buffer.size(), position);
        }
    }
    highest
}
