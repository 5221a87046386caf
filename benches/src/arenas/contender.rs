//! What every allocator under test does.

use std::alloc::Layout;

use super::trace::Event;

/// The temporaries in each scope.
pub(super) const SCOPE: usize = 8;

/// An allocator under test. Each method leaves it empty, and panics if it refuses.
pub trait Contender {
    /// Serves every request, and then frees them all in its cheapest way.
    fn small(&mut self, layouts: &[Layout]);
    /// Serves the requests in scopes of eight, and frees each scope before the next.
    fn scoped(&mut self, layouts: &[Layout]);
    /// Serves and frees as the events say.
    fn replay(&mut self, events: &[Event]);
}

#[cold]
pub(super) fn refused() -> ! {
    panic!("a contender ran out of memory")
}
