#![doc = include_str!("../README.md")]
#![no_std]
#![expect(non_camel_case_types, reason = "the names are those of the C header")]
#![expect(unsafe_code, reason = "all that C passes is raw pointers")]
#![expect(clippy::missing_safety_doc, reason = "the header's first lines state the one contract")]

#[cfg(not(target_os = "none"))]
extern crate std;

mod handle;
mod load;
mod pointers;
mod report;
mod run;
mod status;

pub use handle::arenite_model;
pub use load::*;
pub use report::*;
pub use run::*;
pub use status::*;

include!(concat!(env!("OUT_DIR"), "/operators.rs"));

cfg_select! {
    feature = "cortex-m-mve" => { use arenite::kernels::CortexMMve as Backend; }
    feature = "cortex-m-dsp" => { use arenite::kernels::CortexMDsp as Backend; }
    _ => { use arenite::kernels::Portable as Backend; }
}

/// The library does not panic, but Rust demands a handler.
#[cfg(target_os = "none")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
