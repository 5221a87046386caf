//! Loads and stores. The chip drops the low bits of an address, and so do these.

use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static COUNT: AtomicUsize = AtomicUsize::new(0);
static FENCES: [AtomicUsize; 32] = [const { AtomicUsize::new(0) }; _];

/// Bytes that no vector instruction may touch, such as those around a buffer. One that does panics.
pub struct Fences;

impl Fences {
    /// Adds one.
    pub fn add(byte: *const u8) {
        let count = COUNT.load(Relaxed);
        FENCES[count].store(byte.addr(), Relaxed);
        COUNT.store(count + 1, Relaxed);
    }

    /// Takes all away.
    pub fn clear() {
        COUNT.store(0, Relaxed);
    }
}

#[inline(always)]
fn place<T>(address: u32) -> *mut T {
    let start = address as usize & !(size_of::<T>() - 1);
    for fence in FENCES.iter().take(COUNT.load(Relaxed)) {
        assert!(fence.load(Relaxed).wrapping_sub(start) >= size_of::<T>());
    }
    start as *mut T
}

#[inline(always)]
pub(crate) fn load<T: Copy>(address: u32) -> T {
    // SAFETY: it is the access that the program has asked for, and is aligned.
    unsafe { place::<T>(address).read() }
}

#[inline(always)]
pub(crate) fn store<T: Copy>(address: u32, value: T) {
    // SAFETY: the same.
    unsafe { place::<T>(address).write(value) }
}
