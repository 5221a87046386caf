//! Checks what can be checked of a pointer from C.

use core::ops::Range;

use crate::status::{ARENITE_MISALIGNED, ARENITE_NULL, Failure, Outcome};

/// The addresses of `count` values, if the pointer can hold them. No values need no pointer.
pub(crate) fn extent<T>(pointer: *const T, count: usize) -> Outcome<Range<usize>> {
    if count == 0 {
        return Ok(0..0);
    } else if pointer.is_null() {
        return Err(Failure::Call(ARENITE_NULL, "a pointer is null; pass a valid one"));
    } else if !pointer.is_aligned() {
        return Err(Failure::Call(
            ARENITE_MISALIGNED,
            "a pointer is misaligned; pass one of its type",
        ));
    }
    let bytes = count.checked_mul(size_of::<T>()).filter(|&bytes| isize::try_from(bytes).is_ok());
    let end = bytes.and_then(|bytes| pointer.addr().checked_add(bytes));
    Ok(pointer.addr()
        ..end.ok_or(Failure::argument("a length exceeds the address space; correct it"))?)
}

pub(crate) fn require_apart(a: &Range<usize>, b: &Range<usize>) -> Outcome {
    let overlap = a.start.max(b.start) < a.end.min(b.end);
    if overlap {
        Err(Failure::argument("two buffers overlap; give each its own bytes"))
    } else {
        Ok(())
    }
}

/// # Safety
/// A pointer that passes the checks points to `count` values that nothing changes during `'a`.
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize) -> Outcome<&'a [T]> {
    Ok(if extent(pointer, count)?.is_empty() {
        &[]
    } else {
        // SAFETY: it is aligned, not null and not too long; the caller promises the rest.
        unsafe { core::slice::from_raw_parts(pointer, count) }
    })
}

/// # Safety
/// A pointer that passes the checks points to `count` values that nothing else uses during `'a`.
pub(crate) unsafe fn slice_mut<'a, T>(pointer: *mut T, count: usize) -> Outcome<&'a mut [T]> {
    Ok(if extent(pointer, count)?.is_empty() {
        &mut []
    } else {
        // SAFETY: as in `slice`.
        unsafe { core::slice::from_raw_parts_mut(pointer, count) }
    })
}

/// # Safety
/// A pointer that passes the checks can be written.
pub(crate) unsafe fn store<T>(pointer: *mut T, value: T) -> Outcome {
    // SAFETY: it is aligned and not null; the caller promises the rest.
    extent(pointer, 1).map(|_| unsafe { pointer.write(value) })
}
