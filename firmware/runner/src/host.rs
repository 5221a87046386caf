//! The host's files, and the RAM that it has handed out.

use core::ffi::CStr;

use semihosting::fs::File;
use semihosting::io::{Read, Write};

use crate::protocol::Span;

pub(crate) struct Reader(File);

impl Reader {
    pub(crate) fn open(name: &CStr) -> Self {
        Self(or_exit(File::open(name)))
    }

    pub(crate) fn read(&mut self, bytes: &mut [u8]) {
        or_exit(self.0.read_exact(bytes));
    }
}

pub(crate) struct Writer(File);

impl Writer {
    pub(crate) fn create(name: &CStr) -> Self {
        Self(or_exit(File::create(name)))
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) {
        or_exit(self.0.write_all(bytes));
    }
}

fn or_exit<T>(outcome: semihosting::io::Result<T>) -> T {
    outcome.unwrap_or_else(|_| semihosting::process::exit(1))
}

/// The bytes of a span.
///
/// # Safety
/// The span is one of the job's, and no other borrow of it is used while this one is.
pub(crate) unsafe fn lend(span: Span) -> &'static mut [u8] {
    // SAFETY: the host places spans apart, in RAM that the linker does not use.
    unsafe { core::slice::from_raw_parts_mut(span.address as *mut u8, span.bytes as usize) }
}
