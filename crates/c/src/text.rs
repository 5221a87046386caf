//! Text for C, and from it.

use core::ffi::{CStr, c_char};
use core::fmt::{self, Write};

use crate::pointers::{extent, slice_mut};
use crate::status::{ARENITE_OK, Checked, Misuse, arenite_status};

/// Keeps as much text as fits before a final zero.
struct Truncating<'a>(&'a mut [u8]);

impl Write for Truncating<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for &byte in text.as_bytes() {
            let [next, _, ..] = self.0 else { return Err(fmt::Error) };
            *next = byte;
            self.0 = core::mem::take(&mut self.0).get_mut(1..).unwrap_or_default();
        }
        Ok(())
    }
}

/// Writes a message, or an empty text, cut to `bytes` with its final zero.
///
/// # Safety
/// As [`slice_mut`].
pub(crate) unsafe fn write(
    message: Option<&dyn fmt::Display>,
    text: *mut c_char,
    bytes: usize,
) -> arenite_status {
    // SAFETY: the caller's promise.
    match unsafe { slice_mut(text.cast::<u8>(), bytes) } {
        Ok(text) => {
            text.fill(0);
            let _cut_short = message.map(|message| write!(Truncating(text), "{message}"));
            ARENITE_OK
        }
        Err(misuse) => misuse.status(),
    }
}

/// # Safety
/// A pointer that is not null leads to a zero byte, and nothing before that changes during `'a`.
pub(crate) unsafe fn read<'a>(text: *const c_char) -> Checked<&'a str> {
    extent(text, 1)?;
    // SAFETY: the caller's promise.
    unsafe { CStr::from_ptr(text) }.to_str().map_err(|_| Misuse::NotUtf8)
}
