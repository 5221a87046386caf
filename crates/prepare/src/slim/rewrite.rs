//! The order in which the passes run.

use std::borrow::Cow;
use std::collections::BTreeSet;

use arenite::{Backend, CustomOperator, Interpreter, Model};
use serde::{Deserialize, Serialize};

use super::graph::Graph;
use super::lowered::Lowered;
use super::{fold, pack, strip, write};
use crate::error::{Error, explained};
use crate::flatbuffer;
use crate::settings::{Settings, Target};

/// What a slim file does without. It stores this, so the names of the fields are promised.
///
/// ```
/// use arenite_prepare::{Preparation, Savings};
///
/// let file = std::fs::read("shapes.tflite")?;
/// let slim = Preparation::new(&file).slim().prepare()?;
/// let savings = Savings::of(arenite::Model::new(slim.bytes())?).unwrap();
/// assert_eq!(savings.source_bytes, file.len() as u64);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Savings {
    /// The size of the file that it was first made from.
    pub source_bytes: u64,
    /// The channels that were folded away, over all layers.
    pub channels: u64,
    /// The weights that went with them.
    pub weights: u64,
    /// The multiply-adds that those took in an inference.
    pub multiply_adds: u64,
    /// The layers whose weights are packed for the backend's loops.
    pub packed_layers: u64,
}

/// The slim model for `backend`. `earlier` is what `model` has saved, if it is slim already.
pub(crate) fn rewrite(
    model: Model<'_>,
    earlier: Option<Savings>,
    backend: &dyn Backend,
    custom_operators: &[&dyn CustomOperator],
    settings: &Settings,
) -> Result<(Vec<u8>, Savings), Error> {
    if !flatbuffer::can_copy(model) {
        return Err(Error::NotSlim);
    }
    let lower = |file: &[u8]| {
        let model = Model::new(file)?;
        let builder =
            Interpreter::builder(model).backend(backend).custom_operators(custom_operators);
        Lowered::of(&builder, file).map_err(|cause| explained(cause, model, &builder, settings))
    };
    let source_bytes = model.bytes().len() as u64;
    let mut saved = earlier.unwrap_or(Savings { source_bytes, ..Savings::default() });
    let plain = unpacked(model.bytes())?;
    let before = lower(&plain)?;
    let mut graphs = Graph::all_of(Model::new(&plain)?);
    let (named, none) = (named(&graphs[0], settings), BTreeSet::new());
    let strip_all = |graphs: &mut [Graph<'_>]| {
        for (index, graph) in graphs.iter_mut().enumerate() {
            strip::strip(graph, if index == 0 { &named } else { &none });
        }
        write::file(graphs)
    };
    // Whatever the copy has left out, the interpreter must not miss it.
    if lower(&strip_all(&mut graphs)).ok().is_none_or(|copy| copy.digest != before.digest) {
        return Err(Error::NotSlim);
    }

    let kept = BTreeSet::from_iter(settings.kept.iter().copied());
    for (index, graph) in graphs.iter_mut().enumerate() {
        let layers = before.layers(index, graph);
        let channels = fold::fold(graph, &layers, if index == 0 { &kept } else { &none });
        saved.channels = saved.channels.saturating_add(channels);
    }
    let folded = lower(&strip_all(&mut graphs))?;
    let multiply_adds = before.multiply_adds() - folded.multiply_adds();
    saved.weights = saved.weights.saturating_add(before.weights() - folded.weights());
    saved.multiply_adds = saved.multiply_adds.saturating_add(multiply_adds);

    saved.packed_layers = 0;
    for (index, graph) in graphs.iter_mut().enumerate() {
        for layer in folded.layers(index, graph).values() {
            let is_free = index != 0 || !kept.contains(&layer.weights);
            let packing = backend.packing().filter(|_| is_free);
            saved.packed_layers +=
                u64::from(packing.is_some_and(|it| pack::pack(graph, layer, it)));
        }
    }
    Ok((write::file(&graphs), saved))
}

/// The same model with all weights in the schema's order, so that any backend runs it.
///
/// # Errors
/// If it is damaged, or its weights are packed in a way that this release does not know.
pub fn unpacked(file: &[u8]) -> Result<Cow<'_, [u8]>, Error> {
    let model = Model::new(file)?;
    if !model.operator_types().any(|(operator, _)| pack::is_packed(operator)) {
        return Ok(file.into());
    }
    if !flatbuffer::can_copy(model) {
        return Err(Error::UnknownPacking);
    }
    let mut graphs = Graph::all_of(model);
    graphs.iter_mut().try_for_each(pack::unpack).ok_or(Error::UnknownPacking)?;
    Ok(write::file(&graphs).into())
}

/// The tensors of the main subgraph that the user sees, or that an option names.
fn named(main: &Graph<'_>, settings: &Settings) -> BTreeSet<usize> {
    let hinted = settings.hints.iter().filter_map(|hint| match &hint.target {
        Target::Tensor(index) => Some(*index),
        Target::TensorNamed(name) => main.tensors.iter().position(|it| it.name == name.as_bytes()),
        _ => None,
    });
    main.ports().chain(settings.kept.iter().copied()).chain(hinted).collect()
}
