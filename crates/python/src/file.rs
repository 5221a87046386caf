//! A model that is not loaded.

use std::path::PathBuf;

use arenite::model::Text;
use arenite_flags::LoadFlags;
use arenite_host::description::Description;
use arenite_host::{ModelFile, Options, Purpose, Setup};
use clap::Parser;
use pyo3::prelude::*;

use crate::error::refusal;

/// Options come as the command's flags, so that they have one parser and one meaning.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true, color = clap::ColorChoice::Never)]
struct Flags {
    #[command(flatten)]
    load: LoadFlags,
}

/// A tensor's name, type, shape, scales, zero points, and the axis that those run along.
type Details = (String, &'static str, Vec<u32>, Vec<f32>, Vec<i64>, i32);

#[pyclass(frozen, module = "arenite._native")]
pub(crate) struct File(ModelFile);

/// Tensors' indices, by a signature's names for them.
type Ports = Vec<(String, usize)>;

fn options(flags: Vec<String>) -> PyResult<Options> {
    let parsed = Flags::try_parse_from(flags.into_iter().chain(["MODEL".into()]));
    parsed.map(|flags| flags.load.options()).map_err(|error| {
        // What follows the first paragraph is about the command's usage.
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default();
        refusal(cause.trim_start_matches("error: ").trim_end())
    })
}

impl File {
    pub(crate) fn setup(&self, flags: Vec<String>, purpose: Purpose) -> PyResult<Setup> {
        Setup::new(self.0.clone(), &options(flags)?, purpose).map_err(refusal)
    }
}

#[pymethods]
impl File {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| ModelFile::open(path)).map(Self).map_err(refusal)
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        ModelFile::from_bytes(bytes.into()).map(Self).map_err(refusal)
    }

    /// The same file, with the shapes and the signature that the flags choose.
    fn resolved(&self, py: Python<'_>, flags: Vec<String>) -> PyResult<Self> {
        py.detach(|| self.0.resolved(&options(flags)?.choices).map(Self).map_err(refusal))
    }

    /// Each one's key, subgraph, inputs and outputs.
    fn signatures(&self) -> PyResult<Vec<(String, usize, Ports, Ports)>> {
        // Lists can be shared, so a small file could have billions of names.
        const MOST_NAMES: usize = 4096;
        let signatures = || self.0.original().signatures();
        let mut names = signatures().flat_map(|it| it.inputs().chain(it.outputs()));
        if signatures().nth(MOST_NAMES).is_some() || names.nth(MOST_NAMES).is_some() {
            return Err(refusal("the signatures have over 4,096 names; use the tensors' indices"));
        }
        let port = |(name, tensor): (Text<'_>, usize)| (name.to_string(), tensor);
        let signatures = signatures().map(|it| {
            let (inputs, outputs) = (it.inputs().map(port), it.outputs().map(port));
            (it.name().to_string(), it.subgraph(), inputs.collect(), outputs.collect())
        });
        Ok(signatures.collect())
    }

    /// As JSON.
    fn describe(&self, py: Python<'_>) -> PyResult<String> {
        serde_json::to_string(&py.detach(|| Description::new(&self.0, &<_>::default())))
            .map_err(refusal)
    }

    fn prepare(&self, py: Python<'_>, flags: Vec<String>) -> PyResult<Vec<u8>> {
        py.detach(|| {
            Ok(self.setup(flags, Purpose::Prepare)?.prepare().map_err(refusal)?.bytes().into())
        })
    }

    /// The indices of the main subgraph's inputs, and those of its outputs.
    fn ends(&self) -> (Vec<i32>, Vec<i32>) {
        let main = self.0.model().main();
        (main.inputs().iter().collect(), main.outputs().iter().collect())
    }

    /// The indices of the tensors that its operators write.
    fn results(&self) -> Vec<i32> {
        self.0.model().main().operators().flat_map(|operator| operator.outputs().iter()).collect()
    }

    fn tensors(&self) -> Vec<Details> {
        let tensors = self.0.model().main().tensors();
        let details = tensors.map(|tensor| {
            let (name, map) = (tensor.name().to_string(), tensor.quantization());
            let (scales, zero_points) =
                (map.scales().iter().collect(), map.zero_points().iter().collect());
            (
                name,
                tensor.element_type().name(),
                tensor.shape().iter().collect(),
                scales,
                zero_points,
                map.dimension(),
            )
        });
        details.collect()
    }

    fn constant(&self, index: usize) -> Option<Vec<u8>> {
        Some(self.0.model().main().tensor(index)?.data()?.iter().collect())
    }
}
