//! What a model holds, and whether it can load.

use std::collections::BTreeMap;
use std::io::{self, Write};

use arenite::kernels::Portable;
use arenite::model::{Subgraph, Vector};
use arenite::{Interpreter, Model};
use arenite_prepare::host::{Heap, HostMemory, Settings};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::backends::{self, SharedBackend};
use crate::names;

/// A model at a glance. The names of the fields are the keys of its JSON.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Description {
    /// The size of its file.
    pub bytes: usize,
    /// What its converter wrote.
    pub description: String,
    /// How many subgraphs it has.
    pub subgraphs: usize,
    /// In the model's order.
    pub inputs: Vec<Tensor>,
    /// In the model's order.
    pub outputs: Vec<Tensor>,
    /// Sorted by name and type.
    pub operators: Vec<Operators>,
    /// Why it cannot load, if it cannot.
    pub unsupported: Vec<Problem>,
    /// The options that it was prepared with.
    pub prepared: Option<Settings>,
    /// Rust source that links only its operators.
    pub operator_set: String,
}

/// An input or output.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tensor {
    /// In the main subgraph.
    pub index: usize,
    /// As the model has it.
    pub name: String,
    /// That of its elements.
    pub r#type: &'static str,
    /// Its dimensions.
    pub shape: Vec<u32>,
    /// None if it is not quantized, and several if it is by channel.
    pub scales: Vec<f32>,
    /// One for each scale.
    pub zero_points: Vec<i64>,
}

/// The operators of one kind and type.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Operators {
    /// As the schema spells it, or the custom code.
    pub name: String,
    /// The type that they compute in.
    pub r#type: &'static str,
    /// How many the model has.
    pub count: usize,
}

/// One reason why a model cannot load.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Problem {
    /// The subgraph at fault, if there is one.
    pub subgraph: Option<usize>,
    /// The operator at fault, if there is one.
    pub operator: Option<usize>,
    /// The tensor at fault, if there is one.
    pub tensor: Option<usize>,
    /// The cause and the cure.
    pub message: String,
}

fn tensors(graph: &Subgraph<'_>, indices: Vector<'_, i32>) -> Vec<Tensor> {
    let tensors =
        indices.iter().filter_map(|index| Some((index as usize, graph.tensor(index as usize)?)));
    let describe = |(index, tensor): (usize, arenite::model::Tensor<'_>)| Tensor {
        index,
        name: tensor.name().to_string(),
        r#type: tensor.element_type().name(),
        shape: tensor.shape().iter().collect(),
        scales: tensor.quantization().scales().iter().collect(),
        zero_points: tensor.quantization().zero_points().iter().collect(),
    };
    tensors.map(describe).collect()
}

pub(crate) fn operators(model: Model<'_>) -> Vec<Operators> {
    let mut counts = BTreeMap::new();
    for graph in model.subgraphs() {
        for operator in graph.operators() {
            *counts
                .entry((names::of(&operator), graph.operator_type(&operator).1.name()))
                .or_default() += 1;
        }
    }
    counts.into_iter().map(|((name, r#type), count)| Operators { name, r#type, count }).collect()
}

fn problems(model: Model<'_>, prepared: Option<&Settings>) -> Vec<Problem> {
    let name = prepared.and_then(|settings| settings.backend.as_deref());
    let backend = name.and_then(|name| backends::named(name).ok());
    let backend = backend.map_or::<SharedBackend, _>(&Portable, |backend| backend);
    let (builder, heap, mut problems) =
        (Interpreter::builder(model).backend(backend), Heap::new(), Vec::new());
    let describe = |problem: arenite::Problem| Problem {
        subgraph: Some(problem.subgraph()),
        operator: problem.operator(),
        tensor: problem.tensor(),
        message: problem.explain(model).to_string(),
    };
    builder.problems(|problem| problems.push(describe(problem)));
    if problems.is_empty() {
        // Some faults show only when the graph is built.
        problems.extend(
            builder
                .needs(&HostMemory::unbounded(&heap), &mut HostMemory::unbounded(&heap))
                .err()
                .map(|error| match error {
                    arenite::Error::Unsupported { first, .. } => describe(first),
                    other => Problem {
                        subgraph: None,
                        operator: None,
                        tensor: None,
                        message: other.to_string(),
                    },
                }),
        );
    }
    problems
}

impl Description {
    /// Describes any model, also one that cannot load.
    pub fn new(model: Model<'_>) -> Self {
        let (main, prepared) =
            (model.main(), Settings::stored_in(model).ok().flatten().map(|(settings, _)| settings));
        Self {
            bytes: model.bytes().len(),
            description: model.description().to_string(),
            subgraphs: model.subgraph_count(),
            inputs: tensors(&main, main.inputs()),
            outputs: tensors(&main, main.outputs()),
            operators: operators(model),
            unsupported: problems(model, prepared.as_ref()),
            prepared,
            operator_set: arenite_prepare::operator_set_source(model, "Operators"),
        }
    }

    /// Writes it for a terminal.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{} bytes, subgraphs: {}. {}", self.bytes, self.subgraphs, self.description)?;
        if let Some(settings) = &self.prepared {
            let mut chosen: Map<_, _> = serde_json::from_value(serde_json::to_value(settings)?)?;
            chosen.retain(|_, value| !value.is_null() && *value != json!([]));
            writeln!(out, "prepared with {}", Value::Object(chosen))?;
        }
        for (role, tensors) in [("input", &self.inputs), ("output", &self.outputs)] {
            for (position, Tensor { name, r#type, shape, scales, zero_points, .. }) in
                tensors.iter().enumerate()
            {
                write!(out, "{role} {position}: {type} {shape:?} \"{name}\"", type = r#type)?;
                match scales[..] {
                    [] => writeln!(out)?,
                    [scale] => writeln!(
                        out,
                        ", scale {scale}, zero point {}",
                        zero_points.first().unwrap_or(&0)
                    )?,
                    _ => writeln!(out, ", {} scales", scales.len())?,
                }
            }
        }
        writeln!(out)?;
        for Operators { name, r#type, count } in &self.operators {
            writeln!(out, "{count:>6} {name} ({})", r#type)?;
        }
        if self.unsupported.is_empty() {
            writeln!(out, "\nIt loads. To link only its operators:\n{}", self.operator_set)?;
        } else {
            writeln!(out, "\nIt does not load:")?;
            self.unsupported
                .iter()
                .try_for_each(|problem| writeln!(out, "  {}", problem.message))?;
        }
        Ok(())
    }
}
