use core::ops::Range;

use arenite_arena::{Arena, Block, Slice};
use heapless::Vec;

use super::{PoolError, Token};

/// The memory of a [`Plan`](crate::Plan).
///
/// Outside its lifetime, a buffer holds whatever the buffers that share its bytes have written. The
/// example of [`Pool`](crate::Pool) shows its use. It does not outlive the arena's buffer:
///
/// ```
/// # use arenite_plan::{Linear, Pool, arena::{Buffer, Single}};
/// # let (plan, mut buffer) = (Pool::<1>::new().plan(&Linear, &mut [])?, Buffer::<16>::new());
/// let memory = plan.back(&mut Single::new(&mut buffer))?;
/// drop(memory);
/// drop(buffer);
/// # Ok::<(), arenite_plan::PoolError>(())
/// ```
///
/// ```compile_fail,E0505
/// # use arenite_plan::{Linear, Pool, arena::{Buffer, Single}};
/// # let (plan, mut buffer) = (Pool::<1>::new().plan(&Linear, &mut [])?, Buffer::<16>::new());
/// let memory = plan.back(&mut Single::new(&mut buffer))?;
/// drop(buffer);
/// drop(memory);
/// # Ok::<(), arenite_plan::PoolError>(())
/// ```
#[derive(Debug)]
#[must_use = "memory that is dropped is never reused"]
pub struct Backed<'buf, const N: usize> {
    pub(super) pool: u32,
    pub(super) ranges: Vec<Range<usize>, N>,
    pub(super) bytes: Slice<'buf, u8>,
}

impl<'buf, const N: usize> Backed<'buf, N> {
    /// A buffer's bytes, with the size and alignment that were requested.
    ///
    /// # Errors
    /// The token is another pool's, or newer than the plan.
    pub fn get(&self, token: Token) -> Result<&[u8], PoolError> {
        let range = token.find(self.pool, &self.ranges)?;
        Ok(self.bytes.get(range.clone()).unwrap_or_default())
    }

    /// A buffer's bytes, to write.
    ///
    /// # Errors
    /// The token is another pool's, or newer than the plan.
    pub fn get_mut(&mut self, token: Token) -> Result<&mut [u8], PoolError> {
        self.get_disjoint_mut([token]).map(|[bytes]| bytes)
    }

    /// Several buffers at once. Different buffers that have a step in common always qualify.
    ///
    /// # Errors
    /// Two of them share bytes, or a token is another pool's or newer than the plan.
    pub fn get_disjoint_mut<const K: usize>(
        &mut self,
        tokens: [Token; K],
    ) -> Result<[&mut [u8]; K], PoolError> {
        let mut ranges = [const { 0..0 }; K];
        for (range, token) in ranges.iter_mut().zip(tokens) {
            range.clone_from(token.find(self.pool, &self.ranges)?);
        }
        self.bytes.get_disjoint_mut(ranges).map_err(|_| PoolError::Shared)
    }

    /// Gives the memory back.
    ///
    /// # Errors
    /// Returns its block if the arena does not take it yet, as [`Arena::release`] does.
    pub fn release(self, arena: &mut dyn Arena<'buf>) -> Result<(), Block<'buf>> {
        arena.release(self.bytes.into_block())
    }
}
