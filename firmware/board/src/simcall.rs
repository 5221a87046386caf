//! The host's files and exit status, on QEMU's Xtensa simulator.

use core::ffi::CStr;
use core::fmt::{self, Write};

const EXIT: u32 = 1;
const READ: u32 = 3;
const WRITE: u32 = 4;
const OPEN: u32 = 5;

unsafe extern "C" {
    fn simcall(call: u32, first: usize, second: usize, third: usize) -> isize;
}

/// Ends the emulation.
pub fn exit(status: i32) -> ! {
    loop {
        // SAFETY: it touches no memory.
        unsafe { simcall(EXIT, status as usize, 0, 0) };
    }
}

/// A file of the host's. Any failure ends the emulation, with the status 1.
pub struct File(usize);

impl File {
    /// One to read.
    pub fn open(name: &CStr) -> Self {
        Self::with_flags(name, 0)
    }

    /// An empty one to write.
    pub fn create(name: &CStr) -> Self {
        // QEMU hands them to the host as they are: Linux's `O_WRONLY | O_CREAT | O_TRUNC`.
        Self::with_flags(name, 0o1101)
    }

    fn with_flags(name: &CStr, flags: usize) -> Self {
        // SAFETY: it reads the name.
        let handle = unsafe { simcall(OPEN, name.as_ptr() as usize, flags, 0o644) };
        Self(handle.try_into().unwrap_or_else(|_| exit(1)))
    }

    /// Fills `bytes`.
    pub fn read(&mut self, bytes: &mut [u8]) {
        // SAFETY: it writes the slice.
        let count = unsafe { simcall(READ, self.0, bytes.as_mut_ptr() as usize, bytes.len()) };
        require_all(count, bytes);
    }

    /// Writes all of `bytes`.
    pub fn write(&mut self, bytes: &[u8]) {
        // SAFETY: it reads the slice.
        require_all(unsafe { simcall(WRITE, self.0, bytes.as_ptr() as usize, bytes.len()) }, bytes);
    }
}

fn require_all(count: isize, bytes: &[u8]) {
    if count != bytes.len() as isize {
        exit(1);
    }
}

struct StandardOutput;

impl Write for StandardOutput {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        File(1).write(text.as_bytes());
        Ok(())
    }
}

pub(crate) fn print(text: fmt::Arguments<'_>) {
    StandardOutput.write_fmt(text).unwrap_or_else(|_| exit(1));
}
