//! The host's files and exit status, on Arm and RISC-V.

use core::{ffi::CStr, fmt};

use semihosting::io::{Read, Write};
pub use semihosting::process::exit;

/// A file of the host's. Any failure ends the emulation, with the status 1.
pub struct File(semihosting::fs::File);

impl File {
    /// One to read.
    pub fn open(name: &CStr) -> Self {
        Self(or_exit(semihosting::fs::File::open(name)))
    }

    /// An empty one to write.
    pub fn create(name: &CStr) -> Self {
        Self(or_exit(semihosting::fs::File::create(name)))
    }

    /// Fills `bytes`.
    pub fn read(&mut self, bytes: &mut [u8]) {
        or_exit(self.0.read_exact(bytes));
    }

    /// Writes all of `bytes`.
    pub fn write(&mut self, bytes: &[u8]) {
        or_exit(self.0.write_all(bytes));
    }
}

fn or_exit<T>(outcome: semihosting::io::Result<T>) -> T {
    outcome.unwrap_or_else(|_| exit(1))
}

pub(crate) fn print(text: fmt::Arguments<'_>) {
    semihosting::print!("{text}");
}
