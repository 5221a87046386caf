//! What a model holds, and whether it can load.

use std::collections::BTreeMap;
use std::io::{self, Write};

use arenite::kernels::Portable;
use arenite::model::{Subgraph, Text, Vector};
use arenite::{Builtin, Interpreter, Model};
use arenite_prepare::host::{Choices, Heap, HostMemory, Settings, summaries};
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::backends::{self, SharedBackend};
use crate::markup::Terminal;
use crate::{ModelFile, names};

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
    /// The named ways into it.
    pub signatures: Vec<Signature>,
    /// Whether an inference depends on earlier ones.
    pub has_state: bool,
    /// Whether a device loads it only once it is prepared, which fixes its shapes and its types.
    pub needs_preparing: bool,
    /// Sorted by name and type.
    pub operators: Vec<Operators>,
    /// Why it cannot load, if it cannot.
    pub unsupported: Vec<Problem>,
    /// The options that it was prepared with.
    pub prepared: Option<Settings>,
    /// Rust source that links only its operators.
    pub operator_set: String,
    /// The problems, with each cause said once.
    #[serde(skip)]
    causes: Vec<String>,
}

/// A named way into a model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Signature {
    /// What `--signature` takes.
    pub name: String,
    /// The subgraph that it runs.
    pub subgraph: usize,
    /// Its names for that subgraph's inputs, in their order.
    pub inputs: Vec<String>,
    /// The same for the outputs.
    pub outputs: Vec<String>,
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
    /// The axes whose sizes the file leaves open.
    pub open_axes: Vec<usize>,
    /// Empty if it is not quantized, and several if it is by channel.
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

/// `original` is the same subgraph as the file has it.
fn tensors([graph, original]: [&Subgraph<'_>; 2], indices: Vector<'_, i32>) -> Vec<Tensor> {
    let tensors =
        indices.iter().filter_map(|index| Some((index as usize, graph.tensor(index as usize)?)));
    let describe = |(index, tensor): (usize, arenite::model::Tensor<'_>)| Tensor {
        index,
        name: tensor.name().to_string(),
        r#type: tensor.element_type().name(),
        shape: tensor.shape().iter().collect(),
        open_axes: (original.tensor(index).iter())
            .flat_map(|it| it.shape_signature().iter().take(it.shape().len()).enumerate())
            .filter_map(|(axis, size)| (size < 0).then_some(axis))
            .collect(),
        scales: tensor.quantization().scales().iter().collect(),
        zero_points: tensor.quantization().zero_points().iter().collect(),
    };
    tensors.map(describe).collect()
}

pub(crate) fn operators(model: Model<'_>) -> Vec<Operators> {
    let mut counts = BTreeMap::new();
    for graph in model.subgraphs() {
        for operator in graph.operators() {
            // An operator that has no output is known by the value that it is given.
            let shown = operator.outputs().get(0).or(operator.inputs().iter().next_back());
            let shown = shown.and_then(|index| graph.tensor(index as usize));
            let element = shown.map_or("none", |tensor| tensor.element_type().name());
            *counts.entry((names::of(&operator), element)).or_default() += 1;
        }
    }
    counts.into_iter().map(|((name, r#type), count)| Operators { name, r#type, count }).collect()
}

fn signatures(model: Model<'_>) -> Vec<Signature> {
    /// Lists can be shared, so a small file could have billions of names.
    const MOST: usize = 256;
    let in_order = |indices: Vector<'_, i32>, ports: Vec<(Text<'_>, usize)>| {
        let name = |index| ports.iter().find(|(_, tensor)| *tensor == index as usize);
        let names = indices.iter().take(MOST).map(name);
        names.map(|port| port.map(|(name, _)| name.to_string()).unwrap_or_default()).collect()
    };
    let describe = |signature: arenite::model::Signature<'_>| {
        let graph = model.subgraph(signature.subgraph())?;
        Some(Signature {
            name: signature.name().to_string(),
            subgraph: signature.subgraph(),
            inputs: in_order(graph.inputs(), signature.inputs().take(MOST).collect()),
            outputs: in_order(graph.outputs(), signature.outputs().take(MOST).collect()),
        })
    };
    model.signatures().take(MOST).filter_map(describe).collect()
}

fn has_state(model: Model<'_>) -> bool {
    let keeps_state = |operator: arenite::model::Operator<'_>| {
        let builtin = operator.signal_operator().unwrap_or(operator.builtin());
        operator.custom_code() == "CIRCULAR_BUFFER"
            || matches!(
                builtin,
                Builtin::VAR_HANDLE
                    | Builtin::SIGNAL_DELAY
                    | Builtin::SIGNAL_FILTER_BANK_SPECTRAL_SUBTRACTION
                    | Builtin::SIGNAL_FRAMER
                    | Builtin::SIGNAL_OVERLAP_ADD
                    | Builtin::SIGNAL_STACKER
            )
    };
    model.subgraphs().any(|graph| {
        graph.tensors().any(|tensor| tensor.is_variable()) || graph.operators().any(keeps_state)
    })
}

impl Problem {
    fn of_model(error: &dyn std::error::Error) -> Self {
        Self { subgraph: None, operator: None, tensor: None, message: error.to_string() }
    }
}

/// Each problem, and each cause.
fn problems(model: Model<'_>, prepared: Option<&Settings>) -> (Vec<Problem>, Vec<String>) {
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
    builder.problems(|problem| problems.push(problem));
    if problems.is_empty() {
        // Some faults show only when the graph is built.
        match builder.needs(&HostMemory::unbounded(&heap), &mut HostMemory::unbounded(&heap)) {
            Ok(_) => {}
            Err(arenite::Error::Unsupported { first, .. }) => problems.push(first),
            Err(other) => return (vec![Problem::of_model(&other)], vec![other.to_string()]),
        }
    }
    (problems.iter().copied().map(describe).collect(), summaries(model, &problems))
}

impl Description {
    /// Describes any model as it would run with these `choices`, also one that cannot load.
    pub fn new(file: &ModelFile, choices: &Choices) -> Self {
        let resolved = file.resolved(choices);
        let (model, original) = (resolved.as_ref().unwrap_or(file).model(), file.original());
        let (main, prepared) =
            (model.main(), Settings::stored_in(model).ok().flatten().map(|(settings, _)| settings));
        let (unsupported, causes) = match &resolved {
            Ok(_) => problems(model, prepared.as_ref()),
            Err(error) => (vec![Problem::of_model(error)], vec![error.to_string()]),
        };
        let signatures = signatures(original);
        let chosen = signatures.iter().find(|it| Some(&it.name) == choices.signature.as_ref());
        let entry = chosen.and_then(|it| original.subgraph(it.subgraph)).unwrap_or(original.main());
        Self {
            bytes: original.bytes().len(),
            description: model.description().to_string(),
            subgraphs: model.subgraph_count(),
            inputs: tensors([&main, &entry], main.inputs()),
            outputs: tensors([&main, &entry], main.outputs()),
            signatures,
            has_state: has_state(model),
            needs_preparing: model.bytes().len() != original.bytes().len(),
            operators: operators(model),
            unsupported,
            prepared,
            operator_set: arenite_prepare::operator_set_source(model, "Operators"),
            causes,
        }
    }

    /// Writes it for a terminal.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut out = Terminal(out);
        writeln!(out, "{} bytes, subgraphs: {}. {}", self.bytes, self.subgraphs, self.description)?;
        if let Some(settings) = &self.prepared {
            let mut chosen: Map<_, _> = serde_json::from_value(serde_json::to_value(settings)?)?;
            chosen.retain(|_, value| !value.is_null() && *value != json!([]));
            writeln!(out, "prepared with {}", Value::Object(chosen))?;
        }
        for (role, tensors) in [("input", &self.inputs), ("output", &self.outputs)] {
            for (position, Tensor { name, r#type, shape, open_axes, scales, zero_points, .. }) in
                tensors.iter().enumerate()
            {
                write!(out, "{role} {position}: {type} {shape:?} \"{name}\"", type = r#type)?;
                if !open_axes.is_empty() {
                    write!(out, ", open axes {open_axes:?}")?;
                }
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
        for Signature { name, subgraph, inputs, outputs } in &self.signatures {
            let [inputs, outputs] = [inputs, outputs].map(|names| names.join(", "));
            writeln!(out, "signature \"{name}\": ({inputs}) -> ({outputs}), subgraph {subgraph}")?;
        }
        let state = if self.has_state { "kept from one inference to the next" } else { "none" };
        writeln!(out, "state: {state}\n")?;
        for Operators { name, r#type, count } in &self.operators {
            writeln!(out, "{count:>6} {name} ({})", r#type)?;
        }
        if self.unsupported.is_empty() {
            let proviso =
                if self.needs_preparing { " On a device, it must be prepared." } else { "" };
            writeln!(
                out,
                "\nIt loads.{proviso} To link only its operators:\n{}",
                self.operator_set
            )?;
        } else {
            writeln!(out, "\nIt does not load:")?;
            self.causes.iter().try_for_each(|cause| writeln!(out, "  {cause}"))?;
        }
        Ok(())
    }
}
