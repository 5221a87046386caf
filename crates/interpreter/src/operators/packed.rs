//! What PACKED_CONV_2D and PACKED_FULLY_CONNECTED have in common. Only slim files hold them.
//!
//! They have the options of the operator that they replace, and the number of a packing as custom
//! options. Their weights are a list of bytes with the scales. A fourth input, which has no data,
//! describes the weights as they were.

use arenite_kernels::{Layer, Packing};
use arenite_model::TensorType;

use crate::compile::{Lowered, Lowering, Tensor};
use crate::problem::{ProblemKind, Refusal};

/// The position of the input that describes the weights.
pub(super) const DESCRIPTION: usize = 3;

/// The backend's packing, which must be the operator's.
pub(super) fn packing(cx: &Lowering<'_>) -> Lowered<Packing> {
    let code = cx.operator.custom_options().get(0);
    let packing = cx.packing().filter(|packing| Some(packing.code()) == code);
    packing.ok_or(Refusal::new(ProblemKind::Packing, "its weights are packed for another backend"))
}

/// The packed weights of `layer`.
pub(super) fn weights<'a>(cx: &Lowering<'a>, layer: Layer<'_>) -> Lowered<Tensor<'a>> {
    let (packing, weights) = (packing(cx)?, cx.input(1)?);
    let is_whole = packing.fits(layer)
        && weights.element() == TensorType::Int8
        && weights.constant().is_some()
        && weights.bytes() as usize == packing.bytes(layer.channels(), layer.depth())
        && weights.quantization().scales() == cx.input(DESCRIPTION)?.quantization().scales();
    weights.damaged("it is not the layer's packed weights").unless(is_whole).map(|()| weights)
}
