//! The RAM that the host has handed out.

use crate::protocol::Span;

/// The bytes of a span.
///
/// # Safety
/// The span is one of the job's, and no other borrow of it is used while this one is.
pub(crate) unsafe fn lend(span: Span) -> &'static mut [u8] {
    // SAFETY: the host places spans apart, in RAM that the linker does not use.
    unsafe { core::slice::from_raw_parts_mut(span.address as *mut u8, span.bytes as usize) }
}
