//! A QEMU plugin that models the cycles of a Cortex-M4. `docs/cycles.md` has the rules and their limits.

#[cfg(feature = "plugin")]
mod plugin;
mod thumb;
mod timing;

pub use timing::{Block, misalignment};
