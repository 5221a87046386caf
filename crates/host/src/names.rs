//! What a program's steps are called in the model.

use arenite::audit::Step;
use arenite::model::{Operator, Tensor};
use arenite::{Builtin, Model};

/// An operator's name as the schema spells it, or its custom code.
pub(crate) fn of(operator: &Operator<'_>) -> String {
    match operator.builtin() {
        Builtin::CUSTOM => operator.custom_code().to_string(),
        builtin => builtin.to_string(),
    }
}

/// The name of a step's operator.
pub fn operator_of(model: Model<'_>, step: Step<'_>) -> String {
    match model
        .subgraph(step.subgraph())
        .zip(step.operator())
        .and_then(|(graph, index)| graph.operator(index))
    {
        Some(operator) => of(&operator),
        None => "(input or output)".into(),
    }
}

/// The tensor that a step writes.
pub fn tensor_of<'a>(model: Model<'a>, step: Step<'_>) -> Option<Tensor<'a>> {
    model.subgraph(step.subgraph())?.tensor(step.tensor()?)
}
