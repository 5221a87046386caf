//! QEMU's `virt` board, under `-icount shift=0`.

use core::arch::asm;

pub use riscv_rt::entry;

/// Call this first.
pub fn start() {}

/// A point in the stream of instructions.
#[derive(Clone, Copy, Debug, Default)]
pub struct Instant(u64);

impl Instant {
    /// The present one.
    #[inline(always)]
    pub fn now() -> Self {
        let (high, low): (u32, u32);
        // SAFETY: it only reads counters, again if the low half carried in between.
        unsafe {
            asm!(
                "2: csrr {high}, minstreth",
                "csrr {low}, minstret",
                "csrr {again}, minstreth",
                "bne {high}, {again}, 2b",
                high = out(reg) high, low = out(reg) low, again = out(reg) _,
                options(nostack),
            );
        }
        Self(u64::from(high) << 32 | u64::from(low))
    }

    /// The instructions since `start`.
    pub fn since(self, start: Self) -> u64 {
        self.0 - start.0
    }
}

#[inline(always)]
pub(crate) fn stack_pointer() -> *mut u32 {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { asm!("mv {}, sp", out(reg) pointer, options(nomem, nostack)) };
    pointer
}

#[unsafe(export_name = "ExceptionHandler")]
extern "C" fn on_exception(_: &riscv_rt::TrapFrame) -> ! {
    crate::exit(crate::FAULTED)
}
