//! Where the outputs of each inference go: into files, or into a summary.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use arenite::TensorInfo;

use crate::frame::{Frame, Interface, shape_of};
use crate::output_file::{self, OutputFile};
use crate::setup::{Loaded, Setup};
use crate::{npy, values};

/// Output files that are being written.
#[derive(Debug)]
pub struct Outputs<'a> {
    interface: &'a Interface<'a>,
    /// None for a summary.
    files: Vec<OutputFile>,
    is_sequence: bool,
    written: u64,
    labels: Vec<String>,
    top: usize,
}

impl<'a> Outputs<'a> {
    /// Starts one file for each output, or none for a summary.
    ///
    /// # Errors
    /// If a file cannot be written, is named twice, or is named as another format than `.npy`.
    pub fn create(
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
        output_file::require_apart(paths, [])?;
        let files = paths.iter().zip(&interface.outputs).map(|(path, info)| {
            output_file::require_format(path, "npy")?;
            let shape: Vec<_> = sequence.into_iter().chain(shape_of(info.tensor())).collect();
            npy::create(path, info.tensor().element_type(), &shape)
        });
        Ok(Self {
            interface,
            files: files.collect::<Result<_>>()?,
            is_sequence: sequence.is_some(),
            written: 0,
            labels: Vec::new(),
            top: 0,
        })
    }

    pub(super) fn name_classes(&mut self, labels: Vec<String>, top: usize) {
        (self.labels, self.top) = (labels, top);
    }

    /// Whether each inference writes to standard output.
    pub(super) fn prints(&self) -> bool {
        self.files.is_empty() || !self.labels.is_empty()
    }

    /// Adds the outputs of one inference.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        for (file, bytes) in self.files.iter_mut().zip(&frame.outputs) {
            file.write_all(bytes)?;
        }
        for (position, (info, bytes)) in
            self.interface.outputs.iter().zip(&frame.outputs).enumerate()
        {
            let text = match self.labels.len() {
                count @ 1.. if count == classes(info) => {
                    ranking(info, bytes, &self.labels, self.top)
                }
                _ if self.files.is_empty() => summary(info, bytes),
                _ => continue,
            };
            let step =
                if self.is_sequence { format!("step {}, ", self.written) } else { String::new() };
            let (element, shape) = (info.tensor().element_type(), shape_of(info.tensor()));
            let printed =
                writeln!(io::stdout(), "{step}output {position} ({element} {shape:?}): {text}");
            // Files are still wanted when whoever reads the text has left.
            if self.files.is_empty() {
                printed?;
            }
        }
        self.written += 1;
        Ok(())
    }

    /// Puts the files in their places, or ends the summary.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn finish(self, setup: &Setup<'_>, model: &Loaded<'_>) -> Result<()> {
        if self.files.is_empty() {
            let (bytes, backend) = (model.needs().total(), setup.backend.name());
            let is_for_host =
                setup.settings.backend.is_none() && setup.settings.memories.is_empty();
            let note =
                if is_for_host { "; `arenite audit` gives the size for a device" } else { "" };
            writeln!(io::stdout(), "arena: {bytes} bytes, with backend {backend}{note}")?;
        }
        output_file::commit_all(self.files)
    }
}

/// The length of an output's last axis.
pub(super) fn classes(info: &TensorInfo<'_>) -> usize {
    info.tensor().shape().iter().next_back().unwrap_or(1) as usize
}

/// The best classes of each of an output's first few vectors.
fn ranking(info: &TensorInfo<'_>, bytes: &[u8], labels: &[String], top: usize) -> String {
    const MOST_VECTORS: usize = 16;
    let stored = values::decode(info.tensor().element_type(), bytes);
    let real =
        |score: f64| info.quantizer().map_or(score, |map| map.dequantize(score as i32).into());
    let best = |scores: &[f64]| {
        let mut ranked: Vec<_> = labels.iter().zip(scores).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(a.1));
        let named =
            ranked.iter().take(top).map(|&(label, &score)| format!("{label} {:.3}", real(score)));
        named.collect::<Vec<_>>().join(", ")
    };
    let mut vectors: Vec<_> = stored.chunks(labels.len()).take(MOST_VECTORS).map(best).collect();
    vectors.extend((stored.len() > MOST_VECTORS * labels.len()).then(|| "...".into()));
    vectors.join(" | ")
}

fn summary(info: &TensorInfo<'_>, bytes: &[u8]) -> String {
    const MOST_SHOWN: usize = 12;
    let element = info.tensor().element_type();
    let values = values::decode(element, bytes);
    let text = |value: f64| values::text(element, value);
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
