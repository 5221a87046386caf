//! What a kernel is, and the buffers that it is handed.

mod band;
mod buffers;
mod contract;
mod copies;
pub(crate) mod memory;

pub(crate) use self::band::{Band, Inputs, locate};
pub use self::buffers::{Element, Input, Output};
pub(crate) use self::contract::{Derivation, Kernel, KernelNeeds, Task};
pub(crate) use self::copies::{Duplicate, Extract};
pub(crate) use self::memory::copy;
pub(crate) use crate::program::Allowance;
