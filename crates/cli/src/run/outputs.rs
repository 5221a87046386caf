//! Where the outputs of each inference go: into files, or into a summary.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use arenite::model::Vector;
use arenite::{TensorInfo, TensorType};

use crate::frame::{Frame, Interface, shape_of};
use crate::npy;
use crate::output_file::OutputFile;
use crate::setup::{Loaded, Setup};

pub(super) struct Outputs<'a> {
    interface: &'a Interface<'a>,
    /// None for a summary.
    files: Vec<OutputFile>,
    is_sequence: bool,
    written: u64,
}

impl<'a> Outputs<'a> {
    pub(super) fn create(
        paths: &[PathBuf],
        interface: &'a Interface<'a>,
        sequence: Option<u64>,
    ) -> Result<Self> {
        let count = interface.outputs.len();
        ensure!(
            paths.is_empty() || paths.len() == count,
            "the model has {count} outputs, and {} were given; pass one -o for each",
            paths.len()
        );
        let files = paths.iter().zip(&interface.outputs).map(|(path, info)| {
            let shape: Vec<_> = sequence.into_iter().chain(shape_of(info.tensor())).collect();
            npy::create(path, info.tensor().element_type(), &shape)
        });
        Ok(Self {
            interface,
            files: files.collect::<Result<_>>()?,
            is_sequence: sequence.is_some(),
            written: 0,
        })
    }

    pub(super) fn is_summary(&self) -> bool {
        self.files.is_empty()
    }

    pub(super) fn write(&mut self, frame: &Frame) -> Result<()> {
        for (file, bytes) in self.files.iter_mut().zip(&frame.outputs) {
            file.write_all(bytes)?;
        }
        for (position, (info, bytes)) in self
            .interface
            .outputs
            .iter()
            .zip(&frame.outputs)
            .enumerate()
            .filter(|_| self.is_summary())
        {
            let step =
                if self.is_sequence { format!("step {}, ", self.written) } else { String::new() };
            let (element, shape) = (info.tensor().element_type(), shape_of(info.tensor()));
            writeln!(
                io::stdout(),
                "{step}output {position} ({element} {shape:?}): {}",
                summary(info, bytes)
            )?;
        }
        self.written += 1;
        Ok(())
    }

    pub(super) fn finish(self, setup: &Setup<'_>, model: &Loaded<'_>) -> Result<()> {
        if self.is_summary() {
            writeln!(
                io::stdout(),
                "arena: {} bytes, with backend {}",
                model.needs().total(),
                setup.backend.name()
            )?;
        }
        self.files.into_iter().try_for_each(OutputFile::commit)
    }
}

fn values(element: TensorType, bytes: &[u8]) -> Vec<f64> {
    match element {
        TensorType::Int8 => Vector::<i8>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Int16 => Vector::<i16>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Int32 => Vector::<i32>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Uint32 => Vector::<u32>::new(bytes).iter().map(f64::from).collect(),
        TensorType::Int64 => Vector::<i64>::new(bytes).iter().map(|value| value as f64).collect(),
        TensorType::Float32 => Vector::<f32>::new(bytes).iter().map(f64::from).collect(),
        _ => bytes.iter().copied().map(f64::from).collect(),
    }
}

fn summary(info: &TensorInfo<'_>, bytes: &[u8]) -> String {
    const MOST_SHOWN: usize = 12;
    let element = info.tensor().element_type();
    let values = values(element, bytes);
    let text = |value: f64| {
        if element == TensorType::Float32 { (value as f32).to_string() } else { value.to_string() }
    };
    let mut shown: Vec<_> = values.iter().take(MOST_SHOWN).map(|&value| text(value)).collect();
    shown.extend((values.len() > MOST_SHOWN).then(|| "...".into()));
    let largest = values
        .iter()
        .enumerate()
        .rev()
        .max_by(|a, b| a.1.total_cmp(b.1))
        .filter(|_| values.len() > 1);
    let largest = largest.map(|(index, &value)| format!(", largest {} at {index}", text(value)));
    format!("[{}]{}", shown.join(", "), largest.unwrap_or_default())
}
