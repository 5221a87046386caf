//! What a program's steps are called in the model.

use arenite::audit::Step;
use arenite::model::Tensor;
use arenite::{Builtin, Model};

/// The name of a step's operator, as the schema spells it.
pub(crate) fn operator_of(model: Model<'_>, step: Step<'_>) -> String {
    match model
        .subgraph(step.subgraph())
        .zip(step.operator())
        .and_then(|(graph, index)| graph.operator(index))
    {
        Some(operator) if operator.builtin() == Builtin::CUSTOM => {
            operator.custom_code().to_string()
        }
        Some(operator) => operator.builtin().to_string(),
        None => "(input or output)".into(),
    }
}

/// The tensor that a step writes.
pub(crate) fn tensor_of<'a>(model: Model<'a>, step: Step<'_>) -> Option<Tensor<'a>> {
    model.subgraph(step.subgraph())?.tensor(step.tensor()?)
}
