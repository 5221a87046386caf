//! Removes the channels on which no answer depends, but for a constant that a bias can hold.
//!
//! ```text
//!  source            carriers                          readers
//!  convolution ──▶ depthwise, pool, PAD, reshape ──▶ convolutions, dense layers
//!  loses filters     lose channels                     lose columns, and add them to their biases
//! ```
//!
//! Sums are integers, so adding a constant term beforehand changes no bit of them.

use std::collections::{BTreeMap, BTreeSet};

use arenite::{Builtin, TensorType};

use super::graph::{Graph, Setting, Tensor};
use super::intervals::{Intervals, carried_ends};
use super::lowered::Layer;

/// The loops of microcontrollers take so many channels at once, from a whole word.
const LANES: usize = 4;

/// Folds what it can, and counts the filters that are gone. Tensors that are `kept` stay as they are.
pub(super) fn fold(
    graph: &mut Graph<'_>,
    layers: &BTreeMap<usize, Layer>,
    kept: &BTreeSet<usize>,
) -> u64 {
    let (intervals, readers) = (Intervals::of(graph, layers), graph.readers());
    let pinned: BTreeSet<_> = graph.ports().chain(kept.iter().copied()).collect();
    let is_own = |tensor: usize| {
        readers.get(tensor).is_none_or(|readers| readers.len() == 1) && !pinned.contains(&tensor)
    };
    let mut dropped = 0;
    // From the end, since a filter that goes may have been the only use of an earlier channel.
    for source in layers.values().rev().filter(|layer| !layer.is_depthwise()) {
        let Some(flow) = Flow::from(source, graph, layers, &readers) else { continue };
        let fates = flow.fates(graph, &intervals);
        let weights = flow.layers.iter().chain(&flow.readers).map(|layer| &layer.weights);
        if flow.tensors.iter().chain(weights).any(|it| pinned.contains(it)) || fates.are_all_kept()
        {
            continue;
        }
        for reader in &flow.readers {
            let biases = absorb(graph, reader, &intervals, &fates);
            set_biases(graph, reader, &biases, is_own);
            let weights = &mut graph.tensors[reader.weights];
            weights.data = fates.select(weights.data.iter().copied(), 0).into();
            fates.shrink(weights.shape.last_mut());
        }
        for layer in &flow.layers {
            let (before, biases) =
                (layer.biases(graph).len(), fates.select(layer.biases(graph), 0));
            drop_filters(&mut graph.tensors[layer.weights], layer.is_depthwise(), &fates);
            set_biases(graph, layer, &biases, is_own);
            dropped += (before - biases.len()) as u64;
        }
        flow.tensors.iter().for_each(|&it| fates.shrink(graph.tensors[it].shape.last_mut()));
        flow.reshapes.iter().for_each(|&operator| restate_shape(graph, operator));
    }
    dropped
}

/// Everything that the channels of one layer reach, before other layers mix them. In each of its
/// tensors, element `i` belongs to channel `i % channels`.
#[derive(Default)]
struct Flow {
    channels: usize,
    tensors: Vec<usize>,
    /// The source, and the carriers that have weights.
    layers: Vec<Layer>,
    reshapes: Vec<usize>,
    readers: Vec<Layer>,
}

impl Flow {
    /// `None` if the channels reach an operator that cannot do without some.
    fn from(
        source: &Layer,
        graph: &Graph<'_>,
        layers: &BTreeMap<usize, Layer>,
        readers: &[Vec<(usize, usize)>],
    ) -> Option<Self> {
        let width = |tensor: usize| graph.tensors[tensor].channels();
        let channels = width(source.output);
        let mut flow = Self { channels, layers: vec![*source], ..Self::default() };
        let mut waiting = vec![(source.operator, source.output)];
        while let Some((writer, tensor)) = waiting.pop() {
            flow.tensors.push(Some(tensor).filter(|&it| width(it).is_multiple_of(channels))?);
            for &(operator, position) in &readers[tensor] {
                match layers.get(&operator) {
                    _ if position != 0 || operator <= writer => return None,
                    Some(layer) if !layer.columns(graph).is_multiple_of(channels) => return None,
                    Some(layer) if !layer.is_depthwise() => flow.readers.push(*layer),
                    Some(layer) if width(layer.output) == width(tensor) => {
                        flow.layers.push(*layer);
                        waiting.push((operator, layer.output));
                    }
                    Some(_) => return None,
                    None => {
                        let carrier = &graph.operators[operator];
                        waiting.push((operator, carried_ends(graph, carrier)?.1));
                        if carrier.builtin == Builtin::RESHAPE {
                            flow.reshapes.push(operator);
                        }
                    }
                }
            }
        }
        Some(flow)
    }

    fn fates(&self, graph: &Graph<'_>, intervals: &Intervals) -> Fates {
        let mut fates = vec![Fate::Dropped; self.channels];
        for reader in &self.readers {
            let factors = intervals.factors(graph, reader);
            for (_, column, weight) in reader.terms(graph) {
                if weight != 0 && factors[column].only_value().is_none() {
                    fates[column % self.channels] = Fate::Kept;
                }
            }
        }
        let kept = fates.iter().filter(|&&fate| fate == Fate::Kept).count();
        let blanks = kept.max(1).next_multiple_of(LANES) - kept;
        let spare = fates.iter_mut().filter(|fate| **fate == Fate::Dropped);
        spare.take(blanks).for_each(|fate| *fate = Fate::Blank);
        Fates(fates)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    /// Nothing reads it any more, and it stays only to fill the lanes.
    Blank,
    Dropped,
}

/// One for each channel.
struct Fates(Vec<Fate>);

impl Fates {
    fn are_all_kept(&self) -> bool {
        self.0.iter().all(|&fate| fate == Fate::Kept)
    }

    fn is_kept(&self, index: usize) -> bool {
        self.0[index % self.0.len()] == Fate::Kept
    }

    /// What is left of values that belong to the channels in turn.
    fn select<T: Copy>(&self, values: impl IntoIterator<Item = T>, blank: T) -> Vec<T> {
        let left = values.into_iter().zip(self.0.iter().cycle());
        left.filter_map(|(value, fate)| match fate {
            Fate::Kept => Some(value),
            Fate::Blank => Some(blank),
            Fate::Dropped => None,
        })
        .collect()
    }

    /// Corrects the length of an axis that runs over the channels.
    fn shrink(&self, length: Option<&mut u32>) {
        let left = self.0.iter().filter(|&&fate| fate != Fate::Dropped).count();
        length.into_iter().for_each(|it| *it = *it / self.0.len() as u32 * left as u32);
    }
}

/// The biases of a reader, with the terms of the channels that it loses. They wrap as its sums do.
fn absorb(graph: &Graph<'_>, reader: &Layer, intervals: &Intervals, fates: &Fates) -> Vec<i32> {
    let (mut biases, factors) = (reader.biases(graph), intervals.factors(graph, reader));
    for (filter, column, weight) in reader.terms(graph).filter(|it| !fates.is_kept(it.1)) {
        // Either the factor has one value, or the weight is zero.
        biases[filter] = biases[filter].wrapping_add(factors[column].0 as i32 * i32::from(weight));
    }
    biases
}

fn drop_filters(weights: &mut Tensor<'_>, is_depthwise: bool, fates: &Fates) {
    if is_depthwise {
        weights.data = fates.select(weights.data.iter().copied(), 0).into();
        fates.shrink(weights.shape.last_mut());
    } else {
        let blank = vec![0; weights.data.len() / fates.0.len()];
        weights.data = fates.select(weights.data.chunks(blank.len()), &blank).concat().into();
        fates.shrink(weights.shape.first_mut());
    }
    let scales = weights.scales.as_chunks::<4>().0;
    if scales.len() > 1 {
        // A channel that died in training has a scale that no fast loop takes.
        let usual = (0..scales.len()).find(|&channel| fates.is_kept(channel)).unwrap_or(0);
        weights.scales = fates.select(scales.iter().copied(), scales[usual]).concat().into();
    }
}

/// The biases replace the layer's tensor, if that `is_own`.
fn set_biases(
    graph: &mut Graph<'_>,
    layer: &Layer,
    biases: &[i32],
    is_own: impl Fn(usize) -> bool,
) {
    let mut tensor = Tensor::new(TensorType::Int32, vec![biases.len() as u32]);
    tensor.data = Vec::from_iter(biases.iter().flat_map(|bias| bias.to_le_bytes())).into();
    match graph.operators[layer.operator].input(2) {
        Some(old) if is_own(old) => {
            graph.tensors[old] = Tensor { name: graph.tensors[old].name, ..tensor };
        }
        None if biases.iter().all(|&bias| bias == 0) => {}
        _ => graph.attach(layer.operator, 2, tensor),
    }
}

/// Makes a RESHAPE ask for the shape that its output now has.
fn restate_shape(graph: &mut Graph<'_>, operator: usize) {
    /// The schema's `ReshapeOptions`.
    const TAG: u8 = 17;
    let operator = &mut graph.operators[operator];
    let shapes = operator.outputs.iter().flat_map(|&output| &graph.tensors[output as usize].shape);
    let shape = Vec::from_iter(shapes.flat_map(|length| length.to_le_bytes()));
    (operator.options_tag, operator.options) = (TAG, [(0, Setting::List(shape.into()))].into());
    operator.inputs.truncate(1);
}
