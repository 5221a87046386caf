//! What several benchmarks share.

pub mod arenas;
