//! What `run` prints of each inference: the best classes, or the first values.

use std::io::{self, Write};

use arenite_host::{Frame, Interface, LoadedModel, Port, values};

pub(super) struct Printer<'a> {
    pub interface: &'a Interface,
    pub is_sequence: bool,
    /// Whether to print the values of outputs that the labels do not fit.
    pub prints_values: bool,
    /// The names of the classes, if there are any.
    pub labels: Vec<String>,
    /// How many of the best classes to print.
    pub top: usize,
}

impl Printer<'_> {
    pub(super) fn is_silent(&self) -> bool {
        !self.prints_values && self.labels.is_empty()
    }

    /// Prints the outputs of the inference with this number.
    pub(super) fn print(&self, inference: u64, frame: &Frame) -> io::Result<()> {
        let outputs = self.interface.outputs.iter().zip(&frame.outputs);
        for (position, (port, bytes)) in outputs.enumerate() {
            let text = match self.labels.len() {
                count @ 1.. if count == classes(port) => {
                    ranking(port, bytes, &self.labels, self.top)
                }
                _ if self.prints_values => summary(port, bytes),
                _ => continue,
            };
            let number =
                if self.is_sequence { format!("step {inference}, ") } else { String::new() };
            let Port { element_type, shape, .. } = port;
            writeln!(io::stdout(), "{number}output {position} ({element_type} {shape:?}): {text}")?;
        }
        Ok(())
    }
}

pub(super) fn print_arena(model: &LoadedModel) -> io::Result<()> {
    let (bytes, backend) = (model.needs().total(), model.setup().backend().name());
    let settings = model.setup().settings();
    let is_for_host = settings.backend.is_none() && settings.memories.is_empty();
    let note = if is_for_host { "; `arenite audit` gives the size for a device" } else { "" };
    writeln!(io::stdout(), "arena: {bytes} bytes, with backend {backend}{note}")
}

/// The length of an output's last axis.
pub(super) fn classes(port: &Port) -> usize {
    port.shape.last().map_or(1, |&size| size as usize)
}

/// The best classes of each of an output's first few vectors.
fn ranking(port: &Port, bytes: &[u8], labels: &[String], top: usize) -> String {
    const MOST_VECTORS: usize = 16;
    let stored = values::decode(port.element_type, bytes);
    let real = |score: f64| port.quantizer.map_or(score, |map| map.dequantize(score as i32).into());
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

fn summary(port: &Port, bytes: &[u8]) -> String {
    const MOST_SHOWN: usize = 12;
    let element = port.element_type;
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
