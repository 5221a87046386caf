#![doc = include_str!("../README.md")]
#![no_std]
#![expect(non_camel_case_types, reason = "the names are those of the C header")]
#![expect(unsafe_code, reason = "all that C passes is raw pointers")]
#![expect(clippy::missing_safety_doc, reason = "the header's first lines state the one contract")]

#[cfg(not(target_os = "none"))]
extern crate std;

// The header has these groups in this order. First, what every program uses.
mod handle;
mod load;
mod memories;
mod options;
mod status;

mod report;
mod run;
mod stack;
mod tensor;

// Arenas that outlast a load.
mod allocator;
mod arena;
mod category;
mod recording;
mod sharing;

// The firmware's own code.
mod custom;
mod gemm;
mod hooks;

// Before and after an inference.
mod boxes;
mod detector;
mod file;
mod front_end;
mod self_test;

// Not in the header.
mod linked;
mod opaque;
mod pointers;
mod text;

pub use allocator::*;
pub use arena::*;
pub use boxes::*;
pub use category::*;
pub use custom::*;
pub use detector::*;
pub use file::*;
pub use front_end::*;
pub use gemm::*;
pub use handle::*;
pub use hooks::*;
pub use load::*;
pub use memories::*;
pub use options::*;
pub use recording::*;
pub use report::*;
pub use run::*;
pub use self_test::*;
pub use sharing::*;
pub use stack::*;
pub use status::*;
pub use tensor::*;

/// The library does not panic, but Rust demands a handler.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
