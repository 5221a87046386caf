//! Runs the stages, and keeps their result only where the file needs it.

use std::collections::BTreeMap;
use std::fmt;

use arenite::model::RawTable;
use arenite::{Builtin, Interpreter, Model, Problem, ProblemKind};

use super::graph::Graph;
use super::{calls, infer, lookups, sparse, types, write};
use crate::Error;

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

/// The writer holds the old file, and cannot exceed 2 GiB.
const MOST_BYTES: usize = 1 << 28;

/// A file with fixed shapes and only operators that a device can load, as far as there is one.
/// `None` if `model` needs no change, or no change helps.
///
/// # Errors
/// If a choice does not suit the model, or a shape depends on values.
pub fn resolve(model: Model<'_>, choices: &Choices) -> Result<Option<Vec<u8>>, Error> {
    let entry = entry(model, choices.signature.as_deref())?;
    let mut tensors = model.subgraphs().flat_map(|graph| graph.tensors());
    let is_open =
        tensors.any(|tensor| tensor.shape_signature().iter().take(8).any(|size| size < 0));
    // The firmware may have custom operators, and the backend that weights are packed for.
    let is_refused = problems(model).iter().any(|problem| {
        !matches!(
            (problem.kind(), problem.builtin()),
            (ProblemKind::Operator, Builtin::CUSTOM) | (ProblemKind::Packing, _)
        )
    });
    if !(is_open || is_refused || lookups::may_apply(model) || *choices != Choices::default()) {
        return Ok(None);
    } else if !is_movable(model) {
        let refusal = "the file is compressed, is over 256 MiB or keeps options outside its \
            flatbuffer, so it runs only as it is; leave the shapes and the signature out";
        return if *choices == Choices::default() { Ok(None) } else { Err(unresolved(refusal)) };
    }

    let mut graphs = Graph::all_of(model);
    graphs[0] = graphs[entry].clone();
    let (guess, is_resized) = shape_inputs(model, (entry, &mut graphs[0]), &choices.shapes)?;
    let has_sparse = sparse::densify(&mut graphs);
    let has_composites = calls::inline_composites(&mut graphs);
    let outcome = infer::infer(&mut graphs);
    let mut is_needed = entry != 0 || is_resized || outcome.has_resized;
    graphs.iter_mut().for_each(|graph| is_needed |= lookups::widen_last(graph));
    let mut is_changed =
        is_needed || is_refused && (has_sparse || has_composites || outcome.has_changed || is_open);
    graphs.iter_mut().for_each(Graph::drop_dead);
    calls::drop_uncalled(&mut graphs);
    graphs.iter().try_for_each(require_fixed_slices)?;
    if !(is_needed || is_refused) {
        return Ok(None);
    }

    // One round can turn `uint8` into `int8`, and the next that into floats.
    let mut rounds = 0..3;
    loop {
        let file = write::in_front_of(model, &graphs, entry);
        let resolved = Model::new(&file)?;
        let problems = problems(resolved);
        if rounds.next().is_some() && adapt(&mut graphs, &problems) {
            is_changed = true;
            continue;
        }
        let misfit = problems.iter().find(|problem| {
            problem.kind() == ProblemKind::Damaged || problem.cause().contains("empty")
        });
        return match misfit.zip(guess) {
            Some((misfit, guess)) if misfit.operator().is_some() => {
                Err(unresolved(&format!("a {} does not fit {guess}", misfit.builtin())))
            }
            _ => Ok(is_changed.then_some(file)),
        };
    }
}

fn unresolved(message: &str) -> Error {
    Error::Unresolved(message.into())
}

fn problems(model: Model<'_>) -> Vec<Problem> {
    let mut problems = Vec::new();
    Interpreter::builder(model).problems(|problem| problems.push(problem));
    problems
}

/// Whether other tables can go in front of the file.
fn is_movable(model: Model<'_>) -> bool {
    const LARGE_CUSTOM_OPTIONS: u8 = 9;
    let mut operators = RawTable::root(model).tables(2).flat_map(|graph| graph.tables(3));
    !operators.any(|operator| operator.get::<u64>(LARGE_CUSTOM_OPTIONS) > 1)
        && !model.is_compressed()
        && model.bytes().len() <= MOST_BYTES
}

/// The subgraph that runs.
fn entry(model: Model<'_>, signature: Option<&str>) -> Result<usize, Error> {
    let Some(name) = signature else { return Ok(0) };
    let usable = || model.signatures().filter(|it| it.subgraph() < model.subgraph_count());
    usable().find(|it| it.name() == name).map(|it| it.subgraph()).ok_or_else(|| {
        let names: Vec<_> = usable().take(16).map(|it| it.name()).collect();
        unresolved(&format!("the model has no signature {name:?}; choose among {names:?}"))
    })
}

/// Fixes the shapes of the inputs. Returns the words for any that could be the cause of a misfit,
/// and whether one differs from its placeholder.
fn shape_inputs(
    model: Model<'_>,
    (entry, graph): (usize, &mut Graph<'_>),
    shapes: &[(InputName, Vec<u32>)],
) -> Result<(Option<String>, bool), Error> {
    let mut given = BTreeMap::new();
    for (name, shape) in shapes {
        let input = match name {
            InputName::Position(position) => graph.inputs.get(*position).copied(),
            InputName::Name(name) => graph.inputs.iter().copied().find(|&input| {
                let mut aliases = model
                    .signatures()
                    .filter(|it| it.subgraph() == entry)
                    .take(16)
                    .flat_map(|it| it.inputs());
                graph.tensors[input].source.is_some_and(|(_, it)| it.name() == name.as_str())
                    || aliases.any(|(alias, tensor)| tensor == input && alias == name.as_str())
            }),
        };
        let absent =
            || unresolved(&format!("the model has no input {name}; see `arenite inspect`"));
        if given.insert(input.ok_or_else(absent)?, shape).is_some() {
            return Err(unresolved(&format!("input {name} is given two shapes; leave one out")));
        }
    }
    let (mut guess, mut is_resized) = (None, false);
    for (position, &input) in graph.inputs.iter().enumerate() {
        let tensor = &mut graph.tensors[input];
        let open = std::mem::take(&mut tensor.open);
        let stated = tensor.shape.iter().enumerate();
        let stated: Vec<_> = stated
            .map(|(at, &it)| if open.get(at) == Some(&true) { -1 } else { i64::from(it) })
            .collect();
        let shape = given.get(&input).map(|&shape| shape.clone()).unwrap_or_else(|| {
            let sizes = tensor.shape.iter().zip(&stated);
            sizes.map(|(&size, &stated)| size.max((stated < 0).into())).collect()
        });
        let mut axes = shape.iter().zip(&stated);
        let fits = shape.len() == stated.len()
            && axes.all(|(&size, &stated)| stated == i64::from(size) || stated < 0 && size > 0);
        if !fits && tensor.has_rank {
            return Err(unresolved(&format!(
                "input {position} has the shape {stated:?}, not {shape:?}; change only the axes \
                 that are -1, to 1 or more"
            )));
        }
        if shape != tensor.shape || open.iter().skip(1).any(|&is_open| is_open) {
            guess.get_or_insert(format!(
                "input {position} with the shape {shape:?}, which the file leaves open as \
                 {stated:?}; give a shape that the model was made for, with --shape"
            ));
        }
        is_resized |= shape != tensor.shape;
        tensor.shape = shape;
    }
    Ok((guess, is_resized))
}

/// Lowering would take the placeholder of such a slice for its size.
fn require_fixed_slices(graph: &Graph<'_>) -> Result<(), Error> {
    let slices = graph
        .operators
        .iter()
        .filter(|operator| operator.builtin == Builtin::SLICE && graph.has_fixed_inputs(operator));
    let mut outputs = slices.flat_map(|slice| &slice.outputs).map(|&it| &graph.tensors[it]);
    let Some((_, open)) = outputs.find(|it| !it.open.is_empty()).and_then(|it| it.source) else {
        return Ok(());
    };
    Err(unresolved(&format!(
        "the size of the SLICE {:?} depends on values that the model computes, and a device \
         plans for fixed sizes; mask the values instead, and convert the model again",
        open.name()
    )))
}

/// Replaces the operators whose problems have a cure. Returns whether there was one.
fn adapt(graphs: &mut [Graph<'_>], problems: &[Problem]) -> bool {
    let kinds = problems.iter().filter_map(|it| Some(((it.subgraph(), it.operator()?), it.kind())));
    let (kinds, mut has_any) = (BTreeMap::from_iter(kinds), false);
    for (subgraph, graph) in graphs.iter_mut().enumerate() {
        for (index, operator) in std::mem::take(&mut graph.operators).into_iter().enumerate() {
            let kind = kinds.get(&(subgraph, index));
            let adapted = kind.and_then(|&kind| types::adapted(graph, &operator, kind));
            has_any |= adapted.is_some();
            graph.operators.extend(adapted.unwrap_or(vec![operator]));
        }
    }
    has_any
}
