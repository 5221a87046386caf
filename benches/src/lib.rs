//! What several benchmarks share.

pub mod arenas;
mod cpu_clock;
pub mod peak;

pub use cpu_clock::CpuClock;
