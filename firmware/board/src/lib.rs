//! Start-up and counters for each emulated board.

#![no_std]

#[cfg_attr(target_arch = "arm", path = "arm.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
mod chip;
mod measure;

pub use chip::{Instant, entry, start};
pub use measure::{Cost, measure};

#[cfg(any(board = "m4", board = "m33"))]
pub use arenite_kernels::CortexMDsp as Best;
#[cfg(board = "m55")]
pub use arenite_kernels::CortexMMve as Best;
#[cfg(any(board = "m0", board = "rv32"))]
pub use arenite_kernels::Portable as Best;

/// The exit status after a panic.
const PANICKED: i32 = 101;
/// The exit status after a fault of the processor.
const FAULTED: i32 = 102;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    semihosting::process::exit(PANICKED)
}
