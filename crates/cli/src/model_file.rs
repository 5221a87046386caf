//! Models on disk, as `.tflite` files or as C arrays.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use arenite_model::{Error, Model};

use crate::{c_array, text_file};

/// The bytes of a model.
#[derive(Debug)]
pub struct ModelFile {
    path: PathBuf,
    bytes: Vec<u8>,
    is_source: bool,
}

impl ModelFile {
    /// Reads a `.tflite` file or C source, whatever its name.
    ///
    /// # Errors
    /// If the file cannot be read or holds no model.
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(path).with_context(|| format!("cannot read {}", path.display()))
    }

    fn read(path: &Path) -> Result<Self> {
        let mut bytes = contents(path)?;
        let is_source = Model::new(&bytes).err() == Some(Error::Identifier);
        if is_source {
            bytes = c_array::model_in(&bytes)?.ok_or_else(|| no_model(&bytes))?;
        }
        Ok(Self { path: path.into(), bytes, is_source })
    }

    /// Whether the file is C source.
    pub(crate) fn is_source(&self) -> bool {
        self.is_source
    }

    /// The checked model.
    ///
    /// # Errors
    /// If it is damaged.
    pub fn model(&self) -> Result<Model<'_>> {
        Model::new(&self.bytes).with_context(|| format!("cannot read {}", self.path.display()))
    }
}

fn contents(path: &Path) -> Result<Vec<u8>> {
    const LIMIT: u64 = u32::MAX as u64;
    let file = File::open(path)?;
    ensure!(file.metadata()?.len() <= LIMIT, Error::TooLong);
    let mut bytes = Vec::new();
    // A device can be endless, so look at its start before reading it all.
    (&file).take(8).read_to_end(&mut bytes)?;
    ensure!(Model::new(&bytes).err() != Some(Error::Blank), Error::Blank);
    file.take(LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn no_model(bytes: &[u8]) -> anyhow::Error {
    if text_file::decode(bytes).is_err() {
        return Error::Identifier.into();
    }
    anyhow!(
        "this is text, not a .tflite model, and it has no C array whose first bytes are a \
         model's; pass the .tflite file, or the source file that defines its array"
    )
}
