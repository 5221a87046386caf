//! Results for a person: the boxes, the best classes, or the first values.

use std::io::{self, Write};

use arenite_host::classes::Ranked;
use arenite_host::detect::{Found, Object};
use arenite_host::markup::for_terminal;
use arenite_host::{LoadedModel, Port, values};

use super::results::{Inference, Printer, Selection};

pub(super) struct Text<'a> {
    pub out: Box<dyn Write>,
    pub selection: Selection<'a>,
    /// Whether each line names its file, since there are several.
    pub names_files: bool,
    pub is_sequence: bool,
}

impl Printer for Text<'_> {
    fn print(&mut self, Inference { frame, origin, found }: &Inference<'_>) -> io::Result<()> {
        let mut lines = found.map(boxes).unwrap_or_default();
        let outputs = self.selection.interface.outputs.iter().zip(&frame.outputs);
        for (position, (port, bytes)) in outputs.enumerate() {
            let text = match self.selection.rankings(port, bytes) {
                Some(rankings) => best_classes(&rankings),
                None if self.selection.has_values => summary(port, bytes),
                None => continue,
            };
            lines.push(format!(
                "output {position} ({} {:?}): {text}",
                port.element_type, port.shape
            ));
        }

        let mut place = String::new();
        if let Some(path) = origin.path.as_ref().filter(|_| self.names_files) {
            place = format!("{}: ", path.display()).replace('\n', " ");
        }
        if self.is_sequence && origin.picture.is_none() {
            place += &format!("step {}, ", origin.index);
        }
        lines
            .iter()
            .try_for_each(|line| writeln!(self.out, "{}", for_terminal(&format!("{place}{line}"))))
    }

    fn finish(&mut self, model: &LoadedModel) -> io::Result<()> {
        if !self.selection.has_values {
            return Ok(());
        }
        let (bytes, backend) = (model.needs().total(), model.setup().backend().name());
        let settings = model.setup().settings();
        let is_for_host = settings.backend.is_none() && settings.memories.is_empty();
        let note = if is_for_host { "; `arenite audit` gives the size for a device" } else { "" };
        writeln!(self.out, "arena: {bytes} bytes, with backend {backend}{note}")
    }
}

fn boxes(found: &Found) -> Vec<String> {
    let line = |object @ Object { left, top, right, bottom, .. }: &Object| {
        let (caption, Found { width, height, .. }) = (object.caption(), found);
        format!(
            "{caption} at x {left:.0} to {right:.0} of {width}, y {top:.0} to {bottom:.0} of {height}"
        )
    };
    if found.boxes.is_empty() {
        vec!["no boxes".into()]
    } else {
        found.boxes.iter().map(line).collect()
    }
}

/// Those of an output's first few vectors.
fn best_classes(rankings: &[Vec<Ranked<'_>>]) -> String {
    const MOST_VECTORS: usize = 16;
    let named = |Ranked { label, score, .. }: &Ranked<'_>| format!("{label} {score:.3}");
    let shown = rankings.iter().take(MOST_VECTORS);
    let mut vectors: Vec<_> =
        shown.map(|ranking| Vec::from_iter(ranking.iter().map(named)).join(", ")).collect();
    vectors.extend((rankings.len() > MOST_VECTORS).then(|| "...".into()));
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
