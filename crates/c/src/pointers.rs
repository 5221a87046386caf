//! Checks what can be checked of a pointer from C.

use core::ops::Range;

use crate::status::{Checked, Misuse};

/// Some addresses.
pub(crate) type Extent = Range<usize>;

/// The addresses of `count` values, if the pointer can hold them. No values need no pointer.
#[inline(always)]
pub(crate) fn extent<T>(pointer: *const T, count: usize) -> Checked<Extent> {
    let bytes = count.saturating_mul(size_of::<T>());
    check(pointer.addr(), bytes, align_of::<T>())?;
    Ok(pointer.addr()..pointer.addr() + bytes)
}

#[inline(never)]
fn check(address: usize, bytes: usize, alignment: usize) -> Checked {
    if bytes == 0 {
        Ok(())
    } else if address == 0 {
        Err(Misuse::Null)
    } else if address & (alignment - 1) != 0 {
        Err(Misuse::Misaligned)
    } else if isize::try_from(bytes).is_err() || address.checked_add(bytes).is_none() {
        Err(Misuse::TooLong)
    } else {
        Ok(())
    }
}

#[inline(never)]
pub(crate) fn require_apart(own: &Extent, others: &[Extent]) -> Checked {
    let overlaps = |other: &Extent| own.start.max(other.start) < own.end.min(other.end);
    if others.iter().any(overlaps) { Err(Misuse::Overlap) } else { Ok(()) }
}

/// # Safety
/// A pointer that passes the checks points to `count` values that nothing changes during `'a`.
#[inline(always)]
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize) -> Checked<&'a [T]> {
    extent(pointer, count)?;
    // SAFETY: it is aligned, not null and not too long; the caller promises the rest.
    Ok(if count == 0 { &[] } else { unsafe { core::slice::from_raw_parts(pointer, count) } })
}

/// # Safety
/// A pointer that passes the checks points to `count` values that nothing else uses during `'a`.
#[inline(always)]
pub(crate) unsafe fn slice_mut<'a, T>(pointer: *mut T, count: usize) -> Checked<&'a mut [T]> {
    extent(pointer, count)?;
    if count == 0 {
        return Ok(&mut []);
    }
    // SAFETY: as in `slice`.
    Ok(unsafe { core::slice::from_raw_parts_mut(pointer, count) })
}

/// # Safety
/// As [`slice`], for one value.
pub(crate) unsafe fn required<'a, T>(pointer: *const T) -> Checked<&'a T> {
    // SAFETY: it is aligned and not null; the caller promises the rest.
    extent(pointer, 1).map(|_| unsafe { &*pointer })
}

/// The same, but null stands for none.
///
/// # Safety
/// As [`required`].
pub(crate) unsafe fn optional<'a, T>(pointer: *const T) -> Checked<Option<&'a T>> {
    // SAFETY: it is aligned; the caller promises the rest.
    if pointer.is_aligned() { Ok(unsafe { pointer.as_ref() }) } else { Err(Misuse::Misaligned) }
}

/// # Safety
/// A pointer that passes the checks can be written.
pub(crate) unsafe fn store<T>(pointer: *mut T, value: T) -> Checked {
    // SAFETY: it is aligned and not null; the caller promises the rest.
    extent(pointer, 1).map(|_| unsafe { pointer.write(value) })
}
