//! Kernels in plain Rust, which read weights where the model has them.

pub(crate) mod conv;
pub(crate) mod dense;
pub(crate) mod depthwise;
pub(crate) mod derived;
pub(crate) mod im2col;
pub(crate) mod parts;
pub(crate) mod project;
#[cfg(all(target_arch = "riscv32", target_feature = "m", not(target_abi = "ilp32e")))]
mod rv32;
pub(crate) mod transposed;

use crate::{Budget, Layer, Needs};

pub(crate) const REVISION: u16 = 1;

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
        let [a, b, c, d] = *quad;
        let find = |value: u8| table[usize::from(value)];
        *quad = [find(a), find(b), find(c), find(d)];
    }
    for value in rest {
        *value = table[usize::from(*value)];
    }
}
