//! The vector layer on each processor.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;
mod plain;
#[cfg(target_arch = "x86_64")]
mod x86;

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
pub(super) use self::neon::Unit as NeonUnit;
#[cfg(not(target_arch = "x86_64"))]
pub(super) use self::{PlainAvx2 as Avx2Unit, PlainAvx512 as Avx512Unit};
#[cfg(target_arch = "x86_64")]
pub(super) use self::{avx2::Unit as Avx2Unit, avx512::Unit as Avx512Unit};
#[cfg(not(all(target_arch = "aarch64", target_endian = "little")))]
pub(super) use PlainNeon as NeonUnit;

use self::plain::Plain;
use super::vector::Isa;

macro_rules! plain {
    ($($name:ident: $isa:expr),*) => {$(
        pub(super) type $name = Plain<{ $isa.lanes }, { $isa.group }, { $isa.unsigned }>;
    )*};
}
plain!(PlainAvx2: Isa::AVX2, PlainAvx512: Isa::AVX512, PlainNeon: Isa::NEON);

/// Writes methods of a unit whose bodies are its instructions.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
macro_rules! instructions {
    ($(fn $name:ident($this:ident $(, $argument:ident: $type:ty)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name($this $(, $argument: $type)*) -> $result {
            // SAFETY: `self` proves that the processor has the instructions. No pointer is involved.
            unsafe { $body }
        }
    )*};
    ($(unsafe fn $name:ident($this:ident $(, $argument:ident: $type:ty)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        unsafe fn $name($this $(, $argument: $type)*) -> $result {
            // SAFETY: `self` proves that the processor has the instructions, and the caller
            // vouches for the bytes.
            unsafe { $body }
        }
    )*};
}
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
use instructions;
