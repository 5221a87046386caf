use crate::buffer::{at, put, validate};
use crate::scratch::{table_bytes, tables};
use crate::sort::order_by;
use crate::{Buffer, Error, Planner, lower_bound};

const NONE: u32 = u32::MAX;

/// Puts each buffer into the lowest gap that fits, largest first, then retries with the buffer
/// that came out highest moved to the front.
#[derive(Clone, Copy, Debug, Default)]
pub struct Greedy;

impl Planner for Greedy {
    fn scratch_bytes(&self, buffers: usize) -> usize {
        table_bytes(4, buffers)
    }

    fn plan(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        _capacity: Option<u64>,
        scratch: &mut [u8],
    ) -> Result<u64, Error> {
        validate(buffers, offsets.len())?;
        let bound = lower_bound(buffers, scratch)?;
        let [order, best_order, above] = tables(scratch, buffers.len())?;
        order_by(order, &|index| at(buffers, index).size());
        order.reverse();
        let mut best = u64::MAX;
        for _ in 0..32 {
            let (height, highest) = first_fit(buffers, order, above, offsets);
            if height <= bound {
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
}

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
