//! What kind of processor the portable loops are compiled for.

/// Whether the compiler has vector registers to work with. It shapes loops, never sizes or results.
pub(crate) const VECTORS: bool =
    cfg!(any(target_feature = "sse2", target_feature = "neon", target_feature = "simd128"));

/// Whether the core is like the Cortex-M0: seven registers to work with, and no product of 64 bits.
/// Stable Rust can tell Armv6-M only by its lack of atomics.
pub(crate) const NARROW: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));
