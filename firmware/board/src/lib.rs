//! Start-up and counters for each emulated board.

#![no_std]

#[cfg_attr(target_arch = "arm", path = "arm.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
mod chip;
mod measure;

pub use chip::{Instant, entry, start};
pub use measure::{Cost, measure};

/// The exit status after a panic.
const PANICKED: i32 = 101;
/// The exit status after a fault of the processor.
const FAULTED: i32 = 102;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    semihosting::process::exit(PANICKED)
}
