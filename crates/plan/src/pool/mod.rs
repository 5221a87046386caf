//! Planned memory for programs without a model. Each stage is a type, so none can be skipped.

mod backed;
mod error;
mod plan;
mod token;
mod typed;

use core::alloc::Layout;
use core::ops::{Bound, RangeBounds};

use heapless::Vec;

pub use self::backed::Backed;
pub use self::error::PoolError;
pub use self::plan::Plan;
pub use self::token::Token;
use self::token::new_identity;
pub use self::typed::{SliceToken, SliceTokens};
use crate::scratch::require;
use crate::{Buffer, Planner, check_scratch_bytes};

/// Up to `N` buffers that share memory whenever their lifetimes allow.
///
/// Request buffers, make a [`Plan`], back it with an arena, and use the [`Backed`] memory. The pool
/// stays as it is, so it can take more requests and be planned again.
///
/// ```
/// use arenite_arena::Single;
/// use arenite_plan::{Greedy, Pool};
/// use core::alloc::Layout;
///
/// let mut pool = Pool::<3>::new();
/// let samples = pool.request(Layout::new::<[u8; 64]>(), 0..2)?;
/// let sums = pool.request(Layout::new::<[u8; 32]>(), 1..3)?;
/// let _packet = pool.request_named("packet", Layout::new::<[u8; 48]>(), 2..4)?;
/// let plan = pool.plan(&Greedy, &mut [0; 64])?;
/// assert_eq!((plan.size(), plan.efficiency()), (96, 1.0));
///
/// let mut buffer = arenite_arena::Buffer::<96>::new();
/// let mut arena = Single::new(&mut buffer);
/// let mut memory = plan.back(&mut arena)?;
/// memory.get_mut(samples)?.fill(3);
/// let [samples, sums] = memory.get_disjoint_mut([samples, sums])?;
/// sums[0] = samples[0] + samples[1];
/// assert!(memory.release(&mut arena).is_ok());
/// # Ok::<(), arenite_plan::PoolError>(())
/// ```
///
/// A pool that has not been planned and backed has no bytes to give:
///
/// ```compile_fail,E0599
/// let mut pool = arenite_plan::Pool::<3>::new();
/// let samples = pool.request(core::alloc::Layout::new::<[u8; 64]>(), 0..2)?;
/// pool.get_mut(samples)?.fill(3);
/// # Ok::<(), arenite_plan::PoolError>(())
/// ```
#[derive(Debug, Default)]
pub struct Pool<'name, const N: usize> {
    /// Drawn at the first request, so that `new` can be `const`.
    identity: u32,
    buffers: Vec<Buffer, N>,
    names: Vec<Option<&'name str>, N>,
}

impl<'name, const N: usize> Pool<'name, N> {
    /// A pool with no buffers.
    pub const fn new() -> Self {
        Self { identity: 0, buffers: Vec::new(), names: Vec::new() }
    }

    /// Adds a buffer that is live in some steps, such as `2..5` or `3..=3`. `..` is for ever.
    ///
    /// # Errors
    /// The pool is full, the lifetime has no step below `u32::MAX`, or the alignment exceeds 2^31.
    pub fn request(
        &mut self,
        layout: Layout,
        lifetime: impl RangeBounds<u32>,
    ) -> Result<Token, PoolError> {
        let start = match lifetime.start_bound() {
            Bound::Included(&step) => step,
            Bound::Excluded(&step) => step.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match lifetime.end_bound() {
            Bound::Included(&step) => step.saturating_add(1),
            Bound::Excluded(&step) => step,
            Bound::Unbounded => u32::MAX,
        };
        if start >= end {
            return Err(PoolError::EmptyLifetime);
        }
        let alignment = u32::try_from(layout.align()).map_err(|_| PoolError::TooLarge)?;
        let buffer = Buffer::new(layout.size() as u64, start..end).with_alignment(alignment);
        let index = self.buffers.len();
        let pushed = self.buffers.push(buffer).ok().and_then(|()| self.names.push(None).ok());
        pushed.ok_or(PoolError::Full { capacity: N })?;
        if index == 0 {
            self.identity = new_identity();
        }
        Ok(Token { pool: self.identity, index })
    }

    /// As [`request`](Self::request), with a name for the table that a [`Plan`] prints.
    ///
    /// # Errors
    /// As for `request`.
    pub fn request_named(
        &mut self,
        name: &'name str,
        layout: Layout,
        lifetime: impl RangeBounds<u32>,
    ) -> Result<Token, PoolError> {
        let token = self.request(layout, lifetime)?;
        if let Some(newest) = self.names.last_mut() {
            *newest = Some(name);
        }
        Ok(token)
    }

    /// The scratch that [`plan`](Self::plan) needs with this planner.
    pub fn scratch_bytes(&self, planner: &dyn Planner) -> usize {
        planner.scratch_bytes(self.buffers.len()).max(check_scratch_bytes(self.buffers.len()))
    }

    /// Lays out the buffers requested so far, and [`check`](crate::check)s the layout.
    ///
    /// # Errors
    /// The scratch is too short, the planner failed or gave a wrong layout, or the layout exceeds
    /// the address space.
    pub fn plan(
        &self,
        planner: &dyn Planner,
        scratch: &mut [u8],
    ) -> Result<Plan<'name, N>, PoolError> {
        require(scratch, self.scratch_bytes(planner))?;
        Plan::new(self.identity, self.buffers.clone(), self.names.clone(), planner, scratch)
    }
}
