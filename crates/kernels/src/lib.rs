#![doc = include_str!("../README.md")]
#![no_std]

#[cfg(all(feature = "std", target_arch = "aarch64"))]
extern crate std;

mod add;
mod array;
mod backend;
mod block;
#[cfg(not(target_os = "none"))]
mod choice;
#[cfg(any(not(target_os = "none"), feature = "cortex-m-dsp", feature = "cortex-m-mve"))]
mod cortex_m;
mod cycles;
#[cfg(any(not(target_os = "none"), feature = "esp32s3"))]
mod esp32s3;
mod fault;
mod fixed;
mod forward;
mod gemm;
mod job;
#[cfg(any(
    all(target_os = "none", any(feature = "cortex-m-dsp", feature = "cortex-m-mve")),
    all(target_arch = "riscv32", target_feature = "m", not(target_abi = "ilp32e")),
    all(target_arch = "xtensa", feature = "esp32s3"),
))]
mod layout;
#[cfg(any(
    not(target_os = "none"),
    feature = "cortex-m-dsp",
    feature = "cortex-m-mve",
    feature = "esp32s3"
))]
mod mcu;
mod multiplier;
mod naive;
mod needs;
mod number;
mod packing;
mod portable;
mod reference;
mod rows;
mod self_test;
mod shortcut;
#[cfg(not(target_os = "none"))]
mod simd;
mod spec;
mod target;
mod unaligned;
mod with_gemm;

pub use add::{AddJob, AddSpec};
pub use backend::{Backend, Portable};
pub use block::FilterBlock;
#[cfg(not(target_os = "none"))]
pub use choice::AnyBackend;
#[cfg(any(not(target_os = "none"), feature = "cortex-m-dsp"))]
pub use cortex_m::CortexMDsp;
#[cfg(any(not(target_os = "none"), feature = "cortex-m-mve"))]
pub use cortex_m::CortexMMve;
pub use cycles::Cycles;
#[cfg(any(not(target_os = "none"), feature = "esp32s3"))]
pub use esp32s3::Esp32S3;
pub use fault::Fault;
pub use gemm::{FloatProduct, Gemm, Matrix, Product};
pub use job::{Constants, ConvJob, DenseJob, DensePart, PoolJob};
pub use multiplier::Multiplier;
pub use needs::{Budget, Layer, Needs};
pub use packing::Packing;
pub use reference::Reference;
pub use rows::{Ring, Rows, RowsMut};
pub use self_test::{SelfTest, SelfTestError, SelfTestTiming};
pub use shortcut::Shortcut;
#[cfg(not(target_os = "none"))]
pub use simd::{Avx2, Avx512, Neon};
pub use spec::{Arithmetic, Axis, Clamp, ConvSpec, DenseSpec, PoolSpec, Precision};
pub use unaligned::Unaligned;
pub use with_gemm::WithGemm;

#[doc(hidden)]
pub mod ops;
