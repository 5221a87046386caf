//! Models on disk, as `.tflite` files or as C arrays.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use arenite_model::{Error, Model};

use crate::c_array;

/// The bytes of a model.
#[derive(Debug)]
pub struct ModelFile {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl ModelFile {
    /// Reads a `.tflite` file or C source, whatever its name.
    ///
    /// # Errors
    /// If the file cannot be read or holds no model.
    pub fn open(path: &Path) -> Result<Self> {
        let bytes = read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path.into(), bytes })
    }

    /// The checked model.
    ///
    /// # Errors
    /// If it is damaged.
    pub fn model(&self) -> Result<Model<'_>> {
        Model::new(&self.bytes).with_context(|| format!("cannot read {}", self.path.display()))
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    const LIMIT: u64 = u32::MAX as u64;
    let file = File::open(path)?;
    ensure!(file.metadata()?.len() <= LIMIT, Error::TooLong);
    let mut bytes = Vec::new();
    // A device can be endless, so look at its start before reading it all.
    (&file).take(8).read_to_end(&mut bytes)?;
    ensure!(Model::new(&bytes).err() != Some(Error::Blank), Error::Blank);
    file.take(LIMIT).read_to_end(&mut bytes)?;
    match Model::new(&bytes) {
        Err(Error::Identifier) => Ok(c_array::model_in(&bytes)?.ok_or(Error::Identifier)?),
        _ => Ok(bytes),
    }
}
