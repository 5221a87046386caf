use crate::{Buffer, Error};

/// A way to give buffers offsets.
///
/// Callers do not trust a planner: they pass its layout through [`check`](crate::check).
///
/// ```
/// use arenite_plan::{Buffer, Greedy, Linear, Planner};
///
/// let buffers = [Buffer::new(8, 0..1), Buffer::new(8, 1..2)];
/// let height = |planner: &dyn Planner| {
///     let mut scratch = vec![0; planner.scratch_bytes(buffers.len())];
///     planner.plan(&buffers, &mut [0; 2], None, &mut scratch)
/// };
/// assert_eq!((height(&Linear), height(&Greedy)), (Ok(16), Ok(8)));
/// ```
pub trait Planner {
    /// The bytes of scratch, at any alignment, that planning this many buffers needs.
    ///
    /// It should be the same on every target, so that a host can size a device's memory.
    fn scratch_bytes(&self, buffers: usize) -> usize;

    /// Writes one offset for each buffer, and returns the height: the highest offset plus size.
    ///
    /// `capacity` is a goal: a planner may stop at the first layout that is no higher. Missing it
    /// is not an error, so compare the height. The scratch may hold anything, before and after.
    ///
    /// # Errors
    /// The scratch is too short, `offsets` is not as long as `buffers`, or the problem is too large.
    fn plan(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        capacity: Option<u64>,
        scratch: &mut [u8],
    ) -> Result<u64, Error>;
}

impl<P: Planner + ?Sized> Planner for &P {
    fn scratch_bytes(&self, buffers: usize) -> usize {
        (**self).scratch_bytes(buffers)
    }

    fn plan(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        capacity: Option<u64>,
        scratch: &mut [u8],
    ) -> Result<u64, Error> {
        (**self).plan(buffers, offsets, capacity, scratch)
    }
}
