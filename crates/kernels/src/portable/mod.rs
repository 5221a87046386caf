//! Kernels in plain Rust, which read weights where the model has them.

pub(crate) mod conv;
pub(crate) mod dense;
pub(crate) mod depthwise;
pub(crate) mod derived;
pub(crate) mod gemm;
pub(crate) mod im2col;
mod narrow;
pub(crate) mod project;
pub(crate) mod transposed;

use crate::array::array;
use crate::{Backend, Budget, Gemm, Layer, Needs};

pub(crate) const REVISION: u16 = 1;

/// Whether the compiler has vector registers to work with. It shapes loops, never sizes or results.
pub(crate) const VECTORS: bool =
    cfg!(any(target_feature = "sse2", target_feature = "neon", target_feature = "simd128"));

/// Whether the core is like the Cortex-M0: seven registers to work with, and no product of 64 bits.
/// Stable Rust can tell Armv6-M only by its lack of atomics.
pub(crate) const NARROW: bool = cfg!(all(target_arch = "arm", not(target_has_atomic = "32")));

/// The kernels that run on every processor.
#[derive(Clone, Copy, Debug, Default)]
pub struct Portable;

impl Gemm for Portable {}

impl Backend for Portable {
    fn name(&self) -> &'static str {
        "portable"
    }
}

pub(crate) fn needs(layer: Layer<'_>, budget: Budget, preferred_scratch: usize) -> Needs {
    let scratch = match layer {
        Layer::Conv(spec) => conv::scratch(spec, budget, preferred_scratch),
        _ => 0,
    };
    Needs::new(scratch, derived::size(layer))
}

#[inline]
pub(crate) fn lookup(table: &[u8; 256], values: &mut [u8]) {
    let (quads, rest) = values.as_chunks_mut::<4>();
    for quad in quads {
        *quad = array![|index| table[usize::from(quad[index])]; 4];
    }
    for value in rest {
        *value = table[usize::from(*value)];
    }
}
