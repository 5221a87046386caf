//! The project's own model, with five inputs and TFLM's answers to them.

use std::fs;
use std::path::{Path, PathBuf};

use arenite_host::{Error, LoadedModel, Memory, ModelFile, Options, Purpose, Setup};

pub(crate) const PIXELS: usize = 48 * 48;

pub(crate) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../models/shapes").join(name)
}

pub(crate) fn file() -> ModelFile {
    ModelFile::open(path("model.tflite")).unwrap()
}

pub(crate) fn load(options: &Options) -> Result<LoadedModel, Error> {
    LoadedModel::new(&Setup::new(file(), options, Purpose::Measure)?)
}

pub(crate) fn with_memories(memories: &[(&str, u64)]) -> Options {
    let memory =
        |&(name, size): &(&str, _)| Memory { name: name.into(), size: Some(size), cost: None };
    Options { memories: memories.iter().map(memory).collect(), ..Options::default() }
}

/// The last `bytes` of one of its arrays, which are the values.
fn values(name: &str, bytes: usize) -> Vec<u8> {
    let mut array = fs::read(path(name)).unwrap();
    array.split_off(array.len() - bytes)
}

pub(crate) fn input(index: usize) -> Vec<u8> {
    values("input0.npy", 5 * PIXELS)[index * PIXELS..][..PIXELS].into()
}

pub(crate) fn answer(index: usize) -> Vec<u8> {
    values("output0.npy", 25)[index * 5..][..5].into()
}
