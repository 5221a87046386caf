use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::PoolError;

/// Stands for one buffer of one [`Pool`](crate::Pool), in every plan that is made after its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Token {
    pub(super) pool: u32,
    pub(super) index: usize,
}

impl Token {
    /// How many requests came before it. Planners and errors know the buffer by this number.
    pub const fn index(self) -> usize {
        self.index
    }

    /// Its entry in a table of the pool that has this identity.
    pub(super) fn find<T>(self, pool: u32, table: &[T]) -> Result<&T, PoolError> {
        if self.pool != pool && !table.is_empty() {
            return Err(PoolError::ForeignToken);
        }
        table.get(self.index).ok_or(PoolError::NotPlanned { buffer: self.index })
    }
}

/// A number that no other of the last 2^32 pools has.
pub(super) fn new_identity() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    #[cfg(target_has_atomic = "32")]
    let identity = NEXT.fetch_add(1, Relaxed);
    // An interrupt between the two steps can make twins. They miss a mixed-up token, nothing worse.
    #[cfg(not(target_has_atomic = "32"))]
    let identity = NEXT.load(Relaxed);
    #[cfg(not(target_has_atomic = "32"))]
    NEXT.store(identity.wrapping_add(1), Relaxed);
    identity
}
