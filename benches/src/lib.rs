//! What several benchmarks share.

pub mod arenas;
mod cpu_clock;

pub use cpu_clock::CpuClock;
pub mod peak;
