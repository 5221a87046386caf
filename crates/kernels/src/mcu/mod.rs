//! The part of a microcontroller's backend that no instruction set changes.
//!
//! A *driver* checks a job, walks its band, and calls the few inner loops of a [`Core`] with operands
//! whose bounds it has checked. Weights are always read where the model has them.
//!
//! A new backend states a [`Profile`](profile::Profile), implements `Core` for its chip, and joins
//! the two with [`backend!`]. On a host it uses the loops of [`plain`] with the same profile, so that
//! it needs the same memory and the tests can run its drivers. `cortex_m` is the example.
//! One whose loops need operands of their own, as `esp32s3`'s do, implements only [`LineLoops`].

#![allow(unsafe_code, reason = "the loops take raw pointers, since they may be assembly")]
#![cfg_attr(
    all(target_os = "none", not(any(feature = "cortex-m-dsp", feature = "cortex-m-mve"))),
    allow(unused, reason = "nothing in this build is a `Core`")
)]

pub(crate) mod add;
mod backend;
pub(crate) mod conv;
pub(crate) mod dense;
pub(crate) mod depthwise;
pub(crate) mod float;
mod loops;
pub(crate) mod operands;
pub(crate) mod patches;
#[cfg(not(target_os = "none"))]
pub(crate) mod plain;
pub(crate) mod pool;
pub(crate) mod profile;
mod project;
mod scaling;
mod strips;
pub(crate) mod wide;
pub(crate) mod window;

pub(crate) use backend::backend;
pub(crate) use loops::{Core, LineLoops};
