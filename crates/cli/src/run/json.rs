//! Results for a program: one object, with a line for each inference.

use std::io::{self, Write};

use arenite::TensorType;
use arenite_host::classes::Ranked;
use arenite_host::detect::Found;
use arenite_host::{LoadedModel, Port, values};
use serde::Serialize;

use super::results::{Inference, Printer, Selection};

pub(super) struct Json<'a> {
    out: Box<dyn Write>,
    selection: Selection<'a>,
    has_started: bool,
}

#[derive(Serialize)]
struct Entry<'a> {
    file: Option<String>,
    index: u64,
    outputs: Vec<Output<'a>>,
    #[serde(flatten)]
    found: Option<&'a Found>,
}

#[derive(Serialize)]
struct Output<'a> {
    name: &'a str,
    r#type: &'static str,
    shape: &'a [u64],
    scale: Option<f32>,
    zero_point: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    values: Option<Values>,
    #[serde(skip_serializing_if = "Option::is_none")]
    classes: Option<Vec<Vec<Ranked<'a>>>>,
}

/// Each with the digits of its type.
#[derive(Serialize)]
#[serde(untagged)]
enum Values {
    Integers(Vec<i64>),
    Singles(Vec<f32>),
    Doubles(Vec<f64>),
}

impl Values {
    fn of(element: TensorType, bytes: &[u8]) -> Self {
        let numbers = || values::decode(element, bytes).into_iter();
        match element {
            TensorType::Float32 => Self::Singles(numbers().map(|number| number as f32).collect()),
            TensorType::Float64 => Self::Doubles(numbers().collect()),
            TensorType::Int64 => Self::Integers(
                bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes).collect(),
            ),
            _ => Self::Integers(numbers().map(|number| number as i64).collect()),
        }
    }
}

const START: &str = r#"{"inferences": ["#;

impl<'a> Json<'a> {
    pub(super) fn new(out: Box<dyn Write>, selection: Selection<'a>) -> Self {
        Self { out, selection, has_started: false }
    }

    fn output(&self, port: &'a Port, bytes: &[u8]) -> Output<'a> {
        Output {
            name: &port.name,
            r#type: port.element_type.name(),
            shape: &port.shape,
            scale: port.quantizer.map(|map| map.scale()),
            zero_point: port.quantizer.map(|map| map.zero_point()),
            values: self.selection.has_values.then(|| Values::of(port.element_type, bytes)),
            classes: self.selection.rankings(port, bytes),
        }
    }
}

impl Printer for Json<'_> {
    fn print(&mut self, &Inference { frame, origin, found }: &Inference<'_>) -> io::Result<()> {
        let outputs = self.selection.interface.outputs.iter().zip(&frame.outputs);
        let entry = Entry {
            file: origin.path.as_ref().map(|path| path.display().to_string()),
            index: origin.index,
            outputs: outputs.map(|(port, bytes)| self.output(port, bytes)).collect(),
            found,
        };
        let before = if std::mem::replace(&mut self.has_started, true) { "," } else { START };
        write!(self.out, "{before}\n{}", serde_json::to_string(&entry)?)
    }

    fn finish(&mut self, model: &LoadedModel) -> io::Result<()> {
        let (arena, backend) = (model.needs().total(), model.setup().backend().name());
        let before = if self.has_started { "" } else { START };
        writeln!(self.out, "{before}\n], \"arena\": {arena}, \"backend\": \"{backend}\"}}")
    }
}
