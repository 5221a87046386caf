use crate::buffer::{at, validate};
use crate::scratch::{table_bytes, tables};
use crate::sort::order_by;
use crate::{Buffer, Error};

/// The scratch that [`lower_bound`] needs: 8 bytes a buffer, and 4.
pub const fn lower_bound_scratch_bytes(buffers: usize) -> usize {
    table_bytes(2, buffers)
}

/// The most bytes that are live at once. No layout is lower, though the best may be higher.
///
/// ```
/// use arenite_plan::{Buffer, lower_bound};
///
/// let buffers = [Buffer::new(4, 0..2), Buffer::new(3, 1..3), Buffer::new(2, 2..4)];
/// assert_eq!(lower_bound(&buffers, &mut [0; 28]), Ok(7));
/// ```
///
/// # Errors
/// The scratch is too short, or the problem is too large.
pub fn lower_bound(buffers: &[Buffer], scratch: &mut [u8]) -> Result<u64, Error> {
    validate(buffers, buffers.len())?;
    let [by_start, by_end] = tables(scratch, buffers.len())?;
    order_by(by_start, &|index| at(buffers, index).start().into());
    order_by(by_end, &|index| at(buffers, index).end().into());

    let mut endings = by_end.iter().map(|&index| at(buffers, index)).peekable();
    let (mut live, mut most) = (0, 0);
    for buffer in by_start.iter().map(|&index| at(buffers, index)) {
        while let Some(ended) = endings.next_if(|ended| ended.end() <= buffer.start()) {
            live -= if ended.takes_room() { ended.size() } else { 0 };
        }
        live += if buffer.takes_room() { buffer.size() } else { 0 };
        most = most.max(live).max(buffer.size());
    }
    Ok(most)
}
