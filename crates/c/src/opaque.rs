//! Rust values inside the opaque structs that C holds.
//!
//! ```text
//! | seal | head | body |
//! ```
//!
//! The seal is the struct's own address, inverted, which zeros and copies lack. The head may point
//! into the body, so no reference ever covers both.

use crate::pointers::extent;
use crate::status::{Checked, Misuse};

/// An opaque struct.
pub(crate) trait Opaque: Sized {
    type Head;
    /// What it is to use one that has not been set up.
    const UNSET: Misuse;
}

#[repr(C)]
struct Layout<H, B> {
    seal: usize,
    head: H,
    body: B,
}

fn layout<O: Opaque, B>(value: *mut O) -> Checked<*mut Layout<O::Head, B>> {
    const {
        assert!(size_of::<Layout<O::Head, B>>() <= size_of::<O>());
        assert!(align_of::<Layout<O::Head, B>>() <= align_of::<O>());
    }
    extent(value, 1).map(|_| value.cast())
}

/// Forgets whatever the value held, and gives it a head.
///
/// # Safety
/// A pointer that passes the checks can be written, and nothing else uses its head during `'a`.
#[inline(always)]
pub(crate) unsafe fn set_head<'a, O: Opaque>(
    value: *mut O,
    head: O::Head,
) -> Checked<&'a mut O::Head> {
    let fields = layout::<O, ()>(value)?;
    // SAFETY: the value is large and aligned enough; the caller promises the rest.
    unsafe {
        fields.write(Layout { seal: !value.addr(), head, body: () });
        Ok(&mut (*fields).head)
    }
}

/// # Safety
/// A pointer that passes the checks can be read, and nothing else uses its head during `'a`.
pub(crate) unsafe fn head<'a, O: Opaque>(value: *mut O) -> Checked<&'a mut O::Head> {
    let fields = layout::<O, ()>(value)?;
    // SAFETY: only `set_head` writes a seal that fits the address.
    unsafe { if (*fields).seal == !value.addr() { Ok(&mut (*fields).head) } else { Err(O::UNSET) } }
}

/// Writes a value's body, and returns where that lies.
///
/// # Safety
/// A pointer that passes the checks can be written, and nothing uses its old body any more.
#[inline(always)]
pub(crate) unsafe fn set_body<O: Opaque, B>(value: *mut O, body: B) -> Checked<*mut B> {
    let fields = layout::<O, B>(value)?;
    // SAFETY: the value is large and aligned enough; the caller promises the rest.
    unsafe {
        let place = &raw mut (*fields).body;
        place.write(body);
        Ok(place)
    }
}
