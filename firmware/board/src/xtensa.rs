//! QEMU's `sim` board in place of an ESP32-S3. `xtensa/start.s` calls the function that is exported as `main`.

unsafe extern "C" {
    safe fn instructions() -> u64;
    safe fn stack_below() -> *mut u32;
}

/// Call this first.
pub fn start() {}

/// A point in the stream of instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instant(u64);

impl Instant {
    /// The count's low word starts again from here, and not from zero.
    const RESTART: u64 = 0x100;

    /// The present one.
    #[inline(always)]
    pub fn now() -> Self {
        Self(instructions())
    }

    /// The instructions since `start`. One that the model carries out counts as one.
    pub fn since(self, start: Self) -> u64 {
        self.0 - start.0 - ((self.0 >> 32) - (start.0 >> 32)) * Self::RESTART
    }
}

#[inline(always)]
pub(crate) fn stack_pointer() -> *mut u32 {
    stack_below()
}
