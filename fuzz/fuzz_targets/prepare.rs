//! Any bytes through the host's rewriting: open shapes, lists, sparse weights, folding and packing.

#![no_main]

#[path = "../../crates/interpreter/tests/operators/exercise.rs"]
mod exercise;

use arenite_interpreter::Error::Internal;
use arenite_kernels::{Backend, CortexMDsp, Esp32S3};
use arenite_model::Model;
use arenite_prepare::host::{Choices, resolve};
use arenite_prepare::{Error, Preparation};

/// Preparing takes time for each row, so a model with a larger tensor is left out.
const TENSOR_BYTES: usize = 1 << 16;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(model) = Model::new(file) else { return };
    let Ok(resolved) = resolve(model, &Choices::default()) else { return };
    if let Some(resolved) = &resolved {
        exercise::exercise(resolved);
    }

    let model = Model::new(resolved.as_deref().unwrap_or(file)).expect("a rewritten file is valid");
    let mut tensors = model.subgraphs().flat_map(|graph| graph.tensors());
    if tensors.any(|tensor| tensor.byte_count() > TENSOR_BYTES) {
        return;
    }
    let backend: &dyn Backend = if file.len().is_multiple_of(2) { &CortexMDsp } else { &Esp32S3 };
    match Preparation::new(file).backend(backend).slim().prepare() {
        Ok(slim) => drop(Model::new(slim.bytes()).expect("a slim file is valid")),
        Err(error @ Error::Refused { cause: Internal(_), .. }) => panic!("{error}"),
        Err(_) => {}
    }
});
