//! One entry of the catalogue.

use arenite_model::Model;

/// A model, and what to run it on.
#[derive(Clone, Debug)]
pub struct Case {
    /// Its first operator, the type of its first output, and its number among those.
    pub name: String,
    /// The `.tflite` file.
    pub model: Vec<u8>,
    /// For each inference, the bytes of each input.
    pub steps: Vec<Vec<Vec<u8>>>,
}

impl Case {
    pub(super) fn new(model: Vec<u8>, steps: Vec<Vec<Vec<u8>>>) -> Self {
        let name = Model::new(&model).ok().and_then(|model| {
            let (graph, first) = (model.main(), model.main().operator(0)?);
            let output = graph.tensor(graph.outputs().get(0)? as usize)?;
            Some(format!("{}.{}", first.builtin(), output.element_type()))
        });
        Self { name: name.unwrap_or_default(), model, steps }
    }
}
