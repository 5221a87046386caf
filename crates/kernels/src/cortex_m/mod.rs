//! Backends for Cortex-M: the drivers of [`mcu`], over loops in assembly.

#![allow(unsafe_code, reason = "the loops are assembly")]

#[cfg(all(target_os = "none", feature = "cortex-m-dsp"))]
mod dsp;
#[cfg(not(target_os = "none"))]
mod emulated;
#[cfg(all(target_os = "none", target_abi = "eabihf"))]
mod floats;
#[cfg(target_os = "none")]
mod layout;
#[cfg(all(target_os = "none", feature = "cortex-m-mve"))]
mod mve;
mod profiles;
#[cfg(target_os = "none")]
mod routines;

#[cfg(all(target_os = "none", feature = "cortex-m-dsp"))]
use self::dsp::Dsp;
#[cfg(not(target_os = "none"))]
use self::emulated::{Dsp, Mve};
#[cfg(all(target_os = "none", feature = "cortex-m-mve"))]
use self::mve::Mve;
use crate::{mcu, portable};

const REVISION: u16 = 1 << 8 | portable::REVISION;

/// Kernels for the DSP extension of the Cortex-M4, M7 and M33.
///
/// Firmware needs the feature `cortex-m-dsp`, and on Armv8-M also `-C target-feature=+dsp`.
///
/// On a host it needs the same memory and gives the same integers, with plain Rust for its assembly.
#[cfg(any(feature = "cortex-m-dsp", not(target_os = "none")))]
#[derive(Clone, Copy, Debug, Default)]
pub struct CortexMDsp;

#[cfg(any(feature = "cortex-m-dsp", not(target_os = "none")))]
mcu::backend!(CortexMDsp, "cortex-m-dsp", REVISION, Dsp, DSP);

/// Kernels for Helium, the vector extension of the Cortex-M52, M55 and M85.
///
/// Firmware needs the feature `cortex-m-mve`, and a `-C target-cpu` that has the extension.
///
/// On a host it needs the same memory and gives the same integers, with plain Rust for its assembly.
#[cfg(any(feature = "cortex-m-mve", not(target_os = "none")))]
#[derive(Clone, Copy, Debug, Default)]
pub struct CortexMMve;

#[cfg(any(feature = "cortex-m-mve", not(target_os = "none")))]
mcu::backend!(CortexMMve, "cortex-m-mve", REVISION, Mve, MVE);
