//! `arenite._native`: bytes and JSON across the boundary. The Python files beside it add NumPy, and
//! `_native.pyi` has the types. Every call that may take long lets other Python threads run.

#![forbid(unsafe_code)]

mod error;
mod file;
mod loaded;
mod report;

use std::ffi::OsString;

use arenite_host::pack::{self, Method};
use arenite_plan::Buffer;
use pyo3::prelude::*;

use crate::error::refusal;

/// Runs the command line, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| arenite_cli::run(arguments))
}

/// Each buffer is its first and last time, its size and its alignment. The answer is the offsets,
/// their height, and a lower bound of it.
#[pyfunction]
fn plan(
    py: Python<'_>,
    buffers: Vec<(u32, u32, u64, u32)>,
    planner: &str,
    capacity: Option<u64>,
    effort: Option<u64>,
) -> PyResult<(Vec<u64>, u64, u64)> {
    let method = Method::ALL.iter().find(|(name, _)| *name == planner);
    let &(_, method) = method.ok_or_else(|| refusal("the planner is linear, greedy or search"))?;
    let buffer =
        |(lower, upper, size, alignment)| Buffer::new(size, lower..upper).with_alignment(alignment);
    let buffers: Vec<_> = buffers.into_iter().map(buffer).collect();
    let layout =
        py.detach(|| pack::plan(&buffers, method, capacity, effort, |_, _| ())).map_err(refusal)?;
    Ok((layout.offsets, layout.height, layout.lower_bound))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<error::Error>())?;
    module.add_class::<file::File>()?;
    module.add_class::<loaded::Loaded>()?;
    module.add_class::<report::Report>()?;
    module.add_function(wrap_pyfunction!(main, module)?)?;
    module.add_function(wrap_pyfunction!(plan, module)?)
}
