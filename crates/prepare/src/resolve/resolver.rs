//! Runs the stages, and keeps their result only where the file needs it.

use arenite::model::limits::RANK;
use arenite::{Builtin, Interpreter, Model, Problem, ProblemKind};

use super::choices::Choices;
use super::graph::Graph;
use super::{calls, infer, lookups, sizes, sparse, types, write};
use crate::Error;

/// One round of conversions can turn `uint8` into `int8`, and the next that into floats.
const ROUNDS: usize = 3;

/// Of all constants that are converted to another type together.
const MOST_CONVERTED_BYTES: usize = 1 << 28;

/// A file with fixed shapes and only operators that a device can load, as far as there is one.
/// `None` if `model` needs no change, or no change helps.
///
/// # Errors
/// If a choice does not suit the model, or a shape depends on values.
pub fn resolve(model: Model<'_>, choices: &Choices) -> Result<Option<Vec<u8>>, Error> {
    let (entry, has_choices) = (choices.entry(model)?, *choices != Choices::default());
    let mut tensors = model.subgraphs().flat_map(|graph| graph.tensors());
    let is_open = tensors.any(|it| it.shape_signature().iter().take(RANK).any(i32::is_negative));
    // The firmware may have custom operators, and the backend that weights are packed for.
    let is_refused = problems(model).iter().any(|problem| {
        !matches!(
            (problem.kind(), problem.builtin()),
            (ProblemKind::Operator, Builtin::CUSTOM) | (ProblemKind::Packing, _)
        )
    });
    if !(is_open || is_refused || has_choices || lookups::may_apply(model)) {
        return Ok(None);
    }
    if let Some(obstacle) = write::obstacle(model) {
        let refusal = format!(
            "the file {obstacle}, so it runs only as it is; leave the shapes and the signature out"
        );
        return if has_choices { Err(Error::Unresolved(refusal)) } else { Ok(None) };
    }

    let mut graphs = Graph::all_of(model);
    graphs[0] = graphs[entry].clone();
    let shaped = choices.shape_inputs(model, entry, &mut graphs[0])?;
    let has_composites = calls::inline_composites(&mut graphs);
    // The subgraphs that were just copied must not count as further callers of theirs.
    calls::drop_uncalled(&mut graphs);
    let has_sparse = sparse::densify(&mut graphs);
    let outcome = infer::infer(&mut graphs);
    let mut is_needed = entry != 0 || shaped.has_resized || outcome.has_resized;
    graphs.iter_mut().for_each(|graph| is_needed |= lookups::widen_last(graph));
    graphs.iter_mut().for_each(Graph::drop_dead);
    sizes::require_known(&graphs)?;
    if !(is_needed || is_refused) {
        return Ok(None);
    }

    let mut is_changed =
        is_needed || is_open || has_sparse || has_composites || outcome.has_changed;
    let (mut rounds, mut room) = (0..ROUNDS, MOST_CONVERTED_BYTES);
    loop {
        let file = write::in_front_of(model, &graphs, entry);
        let problems = problems(Model::new(&file)?);
        if rounds.next().is_some() && types::adapt(&mut graphs, &problems, &mut room) {
            is_changed = true;
            continue;
        }
        let misfit = problems.iter().find(|problem| is_misfit(problem, &graphs));
        return match misfit.zip(shaped.suspect) {
            Some((misfit, suspect)) if misfit.operator().is_some() => {
                Err(Error::Unresolved(format!("a {} does not fit {suspect}", misfit.builtin())))
            }
            _ => Ok(is_changed.then_some(file)),
        };
    }
}

/// Whether the shape of an input can be the cause: the operator's shapes contradict each other, or
/// one has shrunk to nothing.
fn is_misfit(problem: &Problem, graphs: &[Graph<'_>]) -> bool {
    let has_empty_operand = || {
        let graph = graphs.get(problem.subgraph())?;
        let operator = graph.operators.get(problem.operator()?)?;
        let mut operands = operator.inputs.iter().flatten().chain(&operator.outputs);
        Some(operands.any(|&operand| graph.tensors[operand].elements() == 0))
    };
    match problem.kind() {
        ProblemKind::Damaged => true,
        ProblemKind::Form => has_empty_operand() == Some(true),
        _ => false,
    }
}

fn problems(model: Model<'_>) -> Vec<Problem> {
    let mut problems = Vec::new();
    Interpreter::builder(model).problems(|problem| problems.push(problem));
    problems
}
