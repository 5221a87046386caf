//! An audit.

use std::io;

use arenite_host::{LoadedModel, Purpose, Setup, audit};
use pyo3::prelude::*;

use crate::error::refusal;
use crate::file::File;

#[pyclass(frozen, module = "arenite._native")]
pub(crate) struct Report {
    setup: Setup,
    report: audit::Report,
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> PyResult<String> {
    let mut text = Vec::new();
    write(&mut text)?;
    String::from_utf8(text).map_err(refusal)
}

#[pymethods]
impl Report {
    #[new]
    fn new(py: Python<'_>, file: &File, flags: Vec<String>) -> PyResult<Self> {
        py.detach(|| {
            let setup = file.setup(flags, Purpose::Measure)?;
            let mut report = audit::Report::new(&LoadedModel::new(&setup).map_err(refusal)?);
            report.refusals = audit::Limits::default().exceeded_by(&report);
            if report.memories.len() > 1 {
                report.fast_memory = audit::sweep(&setup, report.arena);
            }
            Ok(Self { setup, report })
        })
    }

    fn json(&self) -> PyResult<String> {
        serde_json::to_string(&self.report).map_err(refusal)
    }

    fn text(&self) -> PyResult<String> {
        written(|out| self.report.write_text(out))
    }

    fn html(&self, py: Python<'_>, title: &str) -> PyResult<String> {
        let mut report = self.report.clone();
        if report.fast_memory.is_empty() {
            report.fast_memory = py.detach(|| audit::sweep(&self.setup, report.arena));
        }
        written(|out| report.write_html(title, out))
    }
}
