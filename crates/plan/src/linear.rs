use crate::buffer::validate;
use crate::{Buffer, Error, Planner};

/// Lays buffers end to end and reuses nothing, so that each keeps its contents for inspection.
///
/// ```
/// use arenite_plan::{Buffer, Linear, Planner};
///
/// let buffers = [Buffer::new(10, 0..1), Buffer::new(10, 1..2).with_alignment(8)];
/// let mut offsets = [0; 2];
/// assert_eq!(Linear.plan(&buffers, &mut offsets, None, &mut []), Ok(26));
/// assert_eq!(offsets, [0, 16]);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Linear;

impl Planner for Linear {
    fn scratch_bytes(&self, _buffers: usize) -> usize {
        0
    }

    fn plan(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        _capacity: Option<u64>,
        _scratch: &mut [u8],
    ) -> Result<u64, Error> {
        validate(buffers, offsets.len())?;
        Ok(buffers.iter().zip(offsets).fold(0, |height, (buffer, offset)| {
            *offset = buffer.align_up(height);
            *offset + buffer.size()
        }))
    }
}
