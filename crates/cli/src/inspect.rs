//! `arenite inspect`. The field names are the keys of its JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use arenite::model::{Subgraph, Vector};
use arenite::{Interpreter, Model};
use arenite_prepare::host::{Heap, HostMemory};
use arenite_prepare::settings::Settings;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::model_file::ModelFile;
use crate::{backends, names};

/// Describes a model, also one that cannot load
#[derive(Debug, clap::Args)]
pub(crate) struct Inspect {
    /// A .tflite file, prepared or not, or one written as a C array
    model: PathBuf,

    /// Prints JSON
    #[arg(long)]
    json: bool,

    /// Prints only the Rust declaration of the operators that it uses
    #[arg(long, conflicts_with = "json")]
    operator_set: bool,
}

#[derive(Serialize)]
struct Description {
    bytes: usize,
    description: String,
    subgraphs: usize,
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
    operators: Vec<Operators>,
    /// Why it cannot load, if it cannot.
    unsupported: Vec<Problem>,
    /// The options that it was prepared with.
    prepared: Option<Settings>,
    operator_set: String,
}

#[derive(Serialize)]
struct Tensor {
    index: usize,
    name: String,
    r#type: &'static str,
    shape: Vec<u32>,
    scales: Vec<f32>,
    zero_points: Vec<i64>,
}

#[derive(Serialize)]
struct Operators {
    name: String,
    r#type: &'static str,
    count: usize,
}

#[derive(Serialize)]
struct Problem {
    subgraph: Option<usize>,
    operator: Option<usize>,
    tensor: Option<usize>,
    message: String,
}

impl Inspect {
    pub(crate) fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.model)?;
        let (description, mut out) = (Description::of(file.model()?)?, io::stdout().lock());
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&description)?)?;
        } else if self.operator_set {
            write!(out, "{}", description.operator_set)?;
        } else {
            description.print(&mut out)?;
        }
        Ok(())
    }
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

fn problems(model: Model<'_>, prepared: Option<&Settings>) -> Result<Vec<Problem>> {
    let name = prepared.and_then(|settings| settings.backend.as_deref());
    let backend = backends::named(name.unwrap_or("portable"), false)
        .or_else(|_| backends::named("portable", false))?;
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
    Ok(problems)
}

impl Description {
    fn of(model: Model<'_>) -> Result<Self> {
        let mut counts = BTreeMap::new();
        for graph in model.subgraphs() {
            for operator in graph.operators() {
                *counts
                    .entry((names::of(&operator), graph.operator_type(&operator).1.name()))
                    .or_default() += 1;
            }
        }
        let (main, prepared) =
            (model.main(), Settings::stored_in(model).ok().flatten().map(|(settings, _)| settings));
        Ok(Self {
            bytes: model.bytes().len(),
            description: model.description().to_string(),
            subgraphs: model.subgraph_count(),
            inputs: tensors(&main, main.inputs()),
            outputs: tensors(&main, main.outputs()),
            operators: counts
                .into_iter()
                .map(|((name, r#type), count)| Operators { name, r#type, count })
                .collect(),
            unsupported: problems(model, prepared.as_ref())?,
            prepared,
            operator_set: arenite_prepare::operator_set_source(model, "Operators"),
        })
    }

    fn print(&self, out: &mut dyn Write) -> Result<()> {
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
