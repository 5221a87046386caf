use std::{collections::HashMap, io, path::PathBuf};

use arenite::{Backend, Builder, Model, OperatorSet, Problem};

use crate::settings::Settings;

/// Why a model could not be prepared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The interpreter refused the model or the options.
    #[error("{message}")]
    #[non_exhaustive]
    Refused {
        /// The interpreter's own error.
        cause: arenite::Error,
        /// The same with the names of memories and tensors, and with every unsupported operator.
        message: String,
    },
    /// The options that an earlier preparation stored cannot be read.
    #[error(
        "the options stored in the file are damaged or from a later release ({0}); update \
         arenite, or prepare the original model"
    )]
    #[non_exhaustive]
    StoredOptions(String),
    /// The interpreter reads a part of the model that a slim file has no place for, or the model is
    /// over 1 GiB.
    #[error("a slim file cannot hold all of this model; prepare it without making it slim")]
    #[non_exhaustive]
    NotSlim,
    /// The weights of a slim file cannot be put back in order.
    #[error(
        "the file's packed weights are damaged or from a later release; update arenite, or \
         prepare the original model"
    )]
    #[non_exhaustive]
    UnknownPacking,
    /// A shape or a signature does not suit the model, or a shape depends on values.
    #[error("{0}")]
    #[non_exhaustive]
    Unresolved(String),
    /// A file could not be written.
    #[error("cannot write {}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
}

impl From<arenite::Error> for Error {
    fn from(cause: arenite::Error) -> Self {
        Self::Refused { cause, message: cause.to_string() }
    }
}

impl From<arenite::model::Error> for Error {
    fn from(cause: arenite::model::Error) -> Self {
        arenite::Error::from(cause).into()
    }
}

impl Error {
    /// The compiler made a program that the checker refuses.
    pub(crate) fn miscompiled(fault: arenite_check::Error) -> Self {
        let cause = arenite::Error::Internal("the compiler made a wrong program");
        Self::Refused { cause, message: format!("{cause} ({fault})") }
    }
}

/// One line for each cause in each kind of operator: its first problem, and how many it has.
pub fn summaries(model: Model<'_>, problems: &[Problem]) -> Vec<String> {
    let (mut positions, mut groups) = (HashMap::new(), Vec::new());
    for problem in problems {
        let place = model.subgraph(problem.subgraph()).zip(problem.operator());
        let operator = place.and_then(|(graph, index)| graph.operator(index));
        let kind = operator.map(|operator| (operator.builtin(), operator.custom_code().bytes()));
        let position = *positions.entry((kind, problem.cause())).or_insert_with(|| {
            groups.push((problem, 0));
            groups.len() - 1
        });
        groups[position].1 += 1;
    }
    let line = |(first, count): (&Problem, usize)| match count {
        1 => first.explain(model).to_string(),
        _ => format!("{count} times, first at {}", first.explain(model)),
    };
    groups.into_iter().map(line).collect()
}

/// Puts names where the interpreter, which has no heap, gives numbers.
pub fn explained<B: Backend, S: OperatorSet>(
    cause: arenite::Error,
    model: Model<'_>,
    builder: &Builder<'_, '_, B, S>,
    settings: &Settings,
) -> Error {
    let message = match cause {
        arenite::Error::Unsupported { first, count: 1, .. } => first.explain(model).to_string(),
        arenite::Error::Unsupported { count, .. } => {
            let mut problems = Vec::new();
            builder.problems(|problem| problems.push(problem));
            format!(
                "the model has {count} problems:\n  {}",
                summaries(model, &problems).join("\n  ")
            )
        }
        arenite::Error::TooSmall { memory, needed, .. } => match settings.memories.get(memory) {
            Some(crate::settings::Memory { name, size: Some(size), .. }) => {
                format!(
                    "memory {name:?} has {size} bytes, and the model needs {needed}; enlarge it"
                )
            }
            _ => cause.to_string(),
        },
        arenite::Error::Hint { hint, fault, .. } => match settings.hints.get(hint) {
            Some(hint) => format!("cannot place {}: {fault}", hint.target),
            None => cause.to_string(),
        },
        _ => cause.to_string(),
    };
    Error::Refused { cause, message }
}
