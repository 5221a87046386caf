//! Puts weights in the order in which a backend's loops read them, and back again.
//!
//! A packed operator has the options of the one that it replaces, and the number of its [`Packing`]
//! as custom options. Its weights are a list of bytes, and a fourth input, which has no data, has
//! their shape and their scales.

use arenite::internals::Int8Layer;
use arenite::kernels::{self, Constants, Packing};
use arenite::{Builtin, TensorType};

use super::graph::{Graph, Operator, Tensor};
use super::lowered::Layer;

/// Each operator that can be packed, and what it becomes.
const OPERATORS: [(Builtin, Builtin); 2] = [
    (Builtin::CONV_2D, Builtin::PACKED_CONV_2D),
    (Builtin::FULLY_CONNECTED, Builtin::PACKED_FULLY_CONNECTED),
];

/// Among the inputs of a packed operator.
const SHAPE: usize = 3;

/// Packs a layer, which is as it was lowered, and says whether the packing suited it.
pub(super) fn pack(graph: &mut Graph<'_>, layer: &Layer, packing: Packing) -> bool {
    let constants = layer.constants(graph);
    let (kind, weights) = match &layer.lowered {
        Int8Layer::Conv(spec) => (kernels::Layer::Conv(spec), constants.weights.to_vec()),
        Int8Layer::Dense(spec) => (kernels::Layer::Dense(spec), constants.weights.to_vec()),
        // Over one channel, it is a convolution whose weights are transposed.
        Int8Layer::Depthwise(spec) if spec.input_channels() == 1 => {
            let filters = spec.output_channels();
            let filter = |first| constants.weights.iter().skip(first).step_by(filters).copied();
            (kernels::Layer::Conv(spec), (0..filters).flat_map(filter).collect())
        }
        _ => return false,
    };
    if !packing.suits(kind, Constants::new(&weights, constants.bias, constants.scales)) {
        return false;
    }
    let mut packed = vec![0; packing.bytes(kind.channels(), kind.depth())];
    packing.pack(kind.depth(), &weights, &mut packed);

    let (operator, tensor) =
        (&mut graph.operators[layer.operator], &mut graph.tensors[layer.weights]);
    if layer.is_depthwise() {
        make_convolution(operator, tensor);
    }
    let becomes = OPERATORS.iter().find(|(plain, _)| *plain == operator.builtin);
    operator.builtin = becomes.map_or(operator.builtin, |&(_, packed)| packed);
    operator.custom_options = vec![packing.code()].into();
    let shape = Tensor { name: &[], data: Vec::new().into(), ..tensor.clone() };
    (tensor.shape, tensor.data) = (vec![packed.len() as u32], packed.into());
    graph.attach(layer.operator, SHAPE, shape);
    true
}

/// Rewrites all but the weights' data of a depthwise layer over one channel.
fn make_convolution(operator: &mut Operator<'_>, weights: &mut Tensor<'_>) {
    /// The schema's `Conv2DOptions` are its `DepthwiseConv2DOptions` without the depth multiplier.
    const TAG: u8 = 1;
    const MULTIPLIER: u8 = 3;
    let later = operator.options.split_off(&MULTIPLIER).into_iter();
    let kept = later.filter(|(slot, _)| (MULTIPLIER + 1..=MULTIPLIER + 3).contains(slot));
    operator.options.extend(kept.map(|(slot, setting)| (slot - 1, setting)));
    (operator.builtin, operator.options_tag, weights.axis) = (Builtin::CONV_2D, TAG, 0);
    weights.shape.swap(0, 3);
}

pub(super) fn is_packed(operator: Builtin) -> bool {
    OPERATORS.iter().any(|&(_, packed)| packed == operator)
}

/// Undoes every packing. `None` if one is damaged, or from a later release.
pub(super) fn unpack(graph: &mut Graph<'_>) -> Option<()> {
    for operator in &mut graph.operators {
        let Some(&(plain, _)) = OPERATORS.iter().find(|it| it.1 == operator.builtin) else {
            continue;
        };
        let packing = Packing::from_code(*operator.custom_options.first()?)?;
        let shape = graph.tensors[operator.input(SHAPE)?].shape.clone();
        let tensor = &mut graph.tensors[operator.input(1)?];
        let (&filters, rest) = shape.split_first()?;
        let depth = rest.iter().try_fold(1u32, |depth, &length| depth.checked_mul(length))?;
        let (filters, depth) = (filters as usize, depth as usize);
        let is_whole = tensor.element == TensorType::Int8
            && tensor.is_constant()
            && tensor.data.len() == packing.bytes(filters, depth);
        let mut weights = is_whole.then(|| vec![0; filters * depth])?;
        packing.unpack(depth, &tensor.data, &mut weights);
        (tensor.shape, tensor.data) = (shape, weights.into());
        (operator.builtin, operator.custom_options) = (plain, Vec::new().into());
        operator.inputs.truncate(SHAPE);
    }
    Some(())
}
