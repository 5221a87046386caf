//! The signature and the shapes that a user chooses, and what they mean for a model.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use arenite::Model;

use super::graph::Graph;
use crate::Error;

/// The signatures that a message lists, and those of one subgraph that are searched for a name.
const MOST_SIGNATURES: usize = 16;

/// What a user says of the things that a file leaves open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Choices {
    /// The shapes of some inputs.
    pub shapes: Vec<(InputName, Vec<u32>)>,
    /// The signature to run, instead of the first subgraph.
    pub signature: Option<String>,
}

/// Which input is meant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputName {
    /// Its position among the model's inputs.
    Position(usize),
    /// The name of its tensor, or its name in the signature.
    Name(String),
}

impl fmt::Display for InputName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Position(position) => position.fmt(f),
            Self::Name(name) => write!(f, "{name:?}"),
        }
    }
}

/// What came of fixing the inputs' shapes.
#[derive(Default)]
pub(super) struct Shaped {
    /// Some input differs from its placeholder.
    pub has_resized: bool,
    /// The end of a message that blames the first input whose shape may not suit the model.
    pub suspect: Option<String>,
}

impl Choices {
    /// The subgraph that runs.
    pub(super) fn entry(&self, model: Model<'_>) -> Result<usize, Error> {
        let Some(name) = self.signature.as_deref() else { return Ok(0) };
        let usable = || model.signatures().filter(|it| it.subgraph() < model.subgraph_count());
        usable().find(|it| it.name() == name).map(|it| it.subgraph()).ok_or_else(|| {
            let names: Vec<_> = usable().take(MOST_SIGNATURES).map(|it| it.name()).collect();
            Error::Unresolved(format!(
                "the model has no signature {name:?}; choose among {names:?}"
            ))
        })
    }

    /// Fixes the shapes of the inputs of `graph`, which is subgraph `entry` of `model`.
    pub(super) fn shape_inputs(
        &self,
        model: Model<'_>,
        entry: usize,
        graph: &mut Graph<'_>,
    ) -> Result<Shaped, Error> {
        let mut given = BTreeMap::new();
        for (name, shape) in &self.shapes {
            let input = name.tensor(model, entry, graph).ok_or_else(|| {
                Error::Unresolved(format!("the model has no input {name}; see `arenite inspect`"))
            })?;
            if given.insert(input, shape).is_some() {
                let message = format!("input {name} is given two shapes; leave one out");
                return Err(Error::Unresolved(message));
            }
        }
        let mut shaped = Shaped::default();
        for (position, &input) in graph.inputs.iter().enumerate() {
            let tensor = &mut graph.tensors[input];
            let open = std::mem::take(&mut tensor.open);
            let stated = tensor.shape.iter().enumerate();
            let stated: Vec<_> = stated
                .map(|(at, &it)| if open.get(at) == Some(&true) { -1 } else { i64::from(it) })
                .collect();
            let shape = given.get(&input).map(|&shape| shape.clone()).unwrap_or_else(|| {
                let sizes = tensor.shape.iter().zip(&stated);
                sizes.map(|(&size, &stated)| if stated < 0 { size.max(1) } else { size }).collect()
            });
            let mut axes = shape.iter().zip(&stated);
            let fits = shape.len() == stated.len()
                && axes.all(|(&size, &stated)| stated == i64::from(size) || stated < 0 && size > 0);
            if !fits && tensor.has_rank {
                return Err(Error::Unresolved(format!(
                    "input {position} has the shape {stated:?}, not {shape:?}; change only the \
                     axes that are -1, to 1 or more"
                )));
            }
            // Every model takes a batch of its placeholder's size.
            if shape != tensor.shape || open.iter().skip(1).any(|&is_open| is_open) {
                shaped.suspect.get_or_insert(format!(
                    "input {position} with the shape {shape:?}, which the file leaves open as \
                     {stated:?}; give a shape that the model was made for, with --shape"
                ));
            }
            shaped.has_resized |= shape != tensor.shape;
            tensor.shape = shape;
        }
        Ok(shaped)
    }
}

impl InputName {
    /// Its index in `graph`, which is subgraph `entry` of `model`.
    fn tensor(&self, model: Model<'_>, entry: usize, graph: &Graph<'_>) -> Option<usize> {
        let name = match self {
            Self::Position(position) => return graph.inputs.get(*position).copied(),
            Self::Name(name) => name.as_str(),
        };
        let signatures = model.signatures().filter(|it| it.subgraph() == entry);
        let aliases = signatures.take(MOST_SIGNATURES).flat_map(|it| it.inputs());
        let aliased: BTreeSet<_> =
            aliases.filter_map(|(alias, tensor)| (alias == name).then_some(tensor)).collect();
        graph.inputs.iter().copied().find(|input| {
            aliased.contains(input)
                || graph.tensors[*input].source.is_some_and(|(_, it)| it.name() == name)
        })
    }
}
