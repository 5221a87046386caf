//! What the interpreter makes of a model. Folding and packing take each layer's arithmetic from
//! here, so that they reason about the very numbers that its kernel is given.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use arenite::internals::{self, Int8Layer, Item, Source};
use arenite::kernels::{self, Arithmetic, Axis, Constants, Precision};
use arenite::{Backend, Builder, Builtin, TensorType};

use super::graph::Graph;

pub(super) struct Lowered {
    /// Of every kernel, parameter and constant. Models with the same one give the same answers.
    pub digest: u64,
    /// By subgraph and operator.
    layers: BTreeMap<(usize, usize), Int8Layer>,
}

impl Lowered {
    /// `builder` has the model in `file`.
    pub(super) fn of<B: Backend>(
        builder: &Builder<'_, '_, B>,
        file: &[u8],
    ) -> Result<Self, arenite::Error> {
        let (mut hasher, mut layers) = (DefaultHasher::new(), BTreeMap::new());
        let mut workspace = Vec::new();
        let workspace = &mut workspace;
        let room = move |bytes| {
            let workspace = workspace;
            workspace.reserve(bytes);
            workspace.spare_capacity_mut()
        };
        internals::dataflow(builder, false, room, &mut |mut item| {
            match &mut item {
                Item::Node(node) => {
                    let origin = (node.origin.0.into(), node.origin.1.into());
                    layers.extend(Int8Layer::of(node).map(|layer| (origin, layer)));
                }
                // It is the bytes that count, and not where they lie.
                Item::Input(internals::Input {
                    source: Source::Constant(offset), bytes, ..
                }) => {
                    let start = std::mem::take(offset) as usize;
                    file.get(start..start + *bytes as usize).hash(&mut hasher);
                }
                _ => {}
            }
            format!("{item:?}").hash(&mut hasher);
        })?;
        Ok(Self { digest: hasher.finish(), layers })
    }

    /// Those of all `int8` layers.
    pub(super) fn weights(&self) -> u64 {
        self.layers.values().map(|layer| weight_count(layer.layer())).sum()
    }

    /// Those of all `int8` layers, in one inference.
    pub(super) fn multiply_adds(&self) -> u64 {
        let layers = self.layers.values().map(Int8Layer::layer);
        layers.map(|it| weight_count(it).saturating_mul(it.pixels())).fold(0, u64::saturating_add)
    }

    /// The layers of one subgraph that can be rewritten, by their operators.
    pub(super) fn layers(&self, subgraph: usize, graph: &Graph<'_>) -> BTreeMap<usize, Layer> {
        // Weights that layers share would be stored once for each.
        let mut uses = HashMap::<_, usize>::new();
        let read = graph.operators.iter().flat_map(|it| &it.inputs).map(|&it| it as usize);
        for tensor in read.chain(graph.ports()).filter_map(|index| graph.tensors.get(index)) {
            *uses.entry(tensor.data.as_ptr()).or_default() += 1;
        }
        let own = self.layers.range((subgraph, 0)..(subgraph + 1, 0));
        own.filter_map(|(&(_, operator), &lowered)| Layer::new(graph, operator, lowered))
            .filter(|layer| uses[&graph.tensors[layer.weights].data.as_ptr()] == 1)
            .map(|layer| (layer.operator, layer))
            .collect()
    }
}

fn weight_count(layer: kernels::Layer<'_>) -> u64 {
    layer.channels() as u64 * layer.depth() as u64
}

/// A convolution in one group, a depthwise one or a dense layer, all of `int8`, with constant and
/// symmetric weights.
#[derive(Clone, Copy)]
pub(super) struct Layer {
    /// As it was before any folding.
    pub lowered: Int8Layer,
    pub operator: usize,
    pub input: usize,
    pub weights: usize,
    pub output: usize,
}

impl Layer {
    fn new(graph: &Graph<'_>, index: usize, lowered: Int8Layer) -> Option<Self> {
        let (operator, layer) = (graph.operators.get(index)?, lowered.layer());
        let ((input, output), weights) = (operator.ends()?, operator.input(1)?);
        let tensor = |index: usize| &graph.tensors[index];
        let is_its_own = match (operator.builtin, layer) {
            (Builtin::CONV_2D, kernels::Layer::Conv(spec)) => spec.groups() == 1,
            (Builtin::DEPTHWISE_CONV_2D, kernels::Layer::Depthwise(spec)) => {
                spec.input_channels() == tensor(input).channels()
            }
            (Builtin::FULLY_CONNECTED, kernels::Layer::Dense(_)) => true,
            _ => false,
        };
        let is_plain = is_its_own
            && layer.arithmetic().precision() == Precision::Int8
            && layer.arithmetic().weight_zero_point() == 0
            && tensor(input).is_int8_activation()
            && tensor(output).is_int8_activation()
            && tensor(output).channels() == layer.channels()
            && tensor(weights).is_constant()
            && tensor(weights).element == TensorType::Int8
            && tensor(weights).data.len() == layer.channels() * layer.depth()
            && operator.input(2).is_none_or(|bias| tensor(bias).is_constant());
        is_plain.then_some(Self { lowered, operator: index, input, weights, output })
    }

    pub(super) fn arithmetic(&self) -> Arithmetic {
        *self.lowered.layer().arithmetic()
    }

    pub(super) fn is_depthwise(&self) -> bool {
        matches!(self.lowered.layer(), kernels::Layer::Depthwise(_))
    }

    /// Whether any window reaches past the image.
    pub(super) fn pads(&self) -> bool {
        let pads = |axis: Axis| {
            [0, axis.output().saturating_sub(1)]
                .iter()
                .any(|&at| axis.taps(at).len() < axis.filter())
        };
        match self.lowered.layer() {
            kernels::Layer::Conv(spec) | kernels::Layer::Depthwise(spec) => {
                pads(spec.y()) || pads(spec.x())
            }
            _ => false,
        }
    }

    pub(super) fn constants<'g>(&self, graph: &'g Graph<'_>) -> Constants<'g> {
        let bias = graph.operators[self.operator].input(2).map(|bias| &*graph.tensors[bias].data);
        let weights = &graph.tensors[self.weights];
        Constants::new(&weights.data, bias.unwrap_or_default(), &weights.scales)
    }

    /// One for each filter, even if the model has none.
    pub(super) fn biases(&self, graph: &Graph<'_>) -> Vec<i32> {
        let stored = arenite::model::Vector::new(self.constants(graph).bias);
        (0..graph.tensors[self.output].channels()).map(|at| stored.get(at).unwrap_or(0)).collect()
    }

    /// How many channels of the input it tells apart.
    pub(super) fn columns(&self, graph: &Graph<'_>) -> usize {
        graph.tensors[if self.is_depthwise() { self.input } else { self.weights }].channels()
    }

    /// Each weight, after the filter that it belongs to and the column that it multiplies.
    pub(super) fn terms(&self, graph: &Graph<'_>) -> impl Iterator<Item = (usize, usize, i8)> {
        let (weights, columns) = (&graph.tensors[self.weights].data, self.columns(graph));
        let (filters, is_depthwise) = (graph.tensors[self.output].channels(), self.is_depthwise());
        let (depth, fan) = (weights.len() / filters, filters / columns);
        weights.iter().enumerate().map(move |(at, &weight)| match is_depthwise {
            true => (at % filters, at % filters / fan, weight as i8),
            false => (at / depth, at % columns, weight as i8),
        })
    }
}
