//! Limits that a model has to keep, such as in CI.

use super::report::Report;
use crate::markup::count;

/// The most that a model may take. A named chip's flash is a limit too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    /// Bytes of arena, in all memories together.
    pub ram: Option<u64>,
    /// Bytes of the model and of the runtime's estimated code.
    pub flash: Option<u64>,
    /// The estimated time of an inference. It needs a chip.
    pub milliseconds: Option<f64>,
}

impl Limits {
    /// A sentence for each limit that the model exceeds.
    pub fn exceeded_by(&self, report: &Report) -> Vec<String> {
        let (ram, flash) = (report.arena as u64, report.flash.total());
        let most_flash =
            self.flash.into_iter().chain(report.chip.as_ref().map(|chip| chip.flash)).min();
        let over = |what: &str, bytes: u64, most: Option<u64>| {
            let most = most.filter(|&most| bytes > most)?;
            Some(format!("{what} {} bytes, and the limit is {}", count(bytes), count(most)))
        };
        let time =
            report.estimate.milliseconds.zip(self.milliseconds).filter(|(time, most)| time > most);
        [
            over("the arena takes", ram, self.ram),
            over("the model and the code take about", flash, most_flash),
            time.map(|(time, most)| {
                format!("an inference takes about {time:.3} ms, and the limit is {most}")
            }),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}
