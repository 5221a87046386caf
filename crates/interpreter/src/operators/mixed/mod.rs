//! Layers whose tensors are stored in other types than a backend multiplies: hybrid ones, those with
//! `float16` weights, and the `uint8` scheme. An operator set names them apart from the plain ones.

pub(super) mod half;
pub(super) mod hybrid;
mod layer;
pub(super) mod lookup;
pub(super) mod unsigned;
