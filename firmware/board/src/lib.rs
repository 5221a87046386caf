//! Start-up and counters for each emulated board.

#![no_std]

#[cfg_attr(target_arch = "arm", path = "arm.rs")]
#[cfg_attr(target_arch = "riscv32", path = "riscv.rs")]
#[cfg_attr(target_arch = "xtensa", path = "xtensa.rs")]
mod chip;
#[cfg_attr(target_arch = "xtensa", path = "simcall.rs")]
#[cfg_attr(not(target_arch = "xtensa"), path = "semihosting.rs")]
mod host;
mod measure;

#[cfg(not(target_arch = "xtensa"))]
pub use chip::entry;
pub use chip::{Instant, start};
pub use host::{File, exit};
pub use measure::{Cost, measure};
#[cfg(target_arch = "xtensa")]
pub use pie::Fences;

#[cfg(any(board = "m4", board = "m33"))]
pub use arenite_kernels::CortexMDsp as Best;
#[cfg(board = "m55")]
pub use arenite_kernels::CortexMMve as Best;
#[cfg(board = "esp32s3")]
pub use arenite_kernels::Esp32S3 as Best;
#[cfg(any(board = "m0", board = "rv32"))]
pub use arenite_kernels::Portable as Best;

/// The exit status after a panic.
const PANICKED: i32 = 101;
/// The exit status after a fault of the processor.
#[cfg(not(target_arch = "xtensa"))]
const FAULTED: i32 = 102;

/// Writes a line to the host's standard output.
#[macro_export]
macro_rules! println {
    ($($argument:tt)*) => { $crate::print_line(format_args!($($argument)*)) };
}

#[doc(hidden)]
pub fn print_line(line: core::fmt::Arguments<'_>) {
    host::print(format_args!("{line}\n"));
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(PANICKED)
}
