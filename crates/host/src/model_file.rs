//! Models, from `.tflite` files or from C arrays.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use arenite::internals::PROGRAM_METADATA;
use arenite::model::{self, Model};
use arenite_prepare::host::{Choices, resolve};

use crate::c_array;
use crate::error::{Error, FileError, Result, refuse};

self_cell::self_cell! {
    struct Checked {
        owner: Vec<u8>,
        #[covariant]
        dependent: Model,
    }
}

/// A checked model that owns its bytes. Clones share them.
#[derive(Clone)]
pub struct ModelFile {
    original: Arc<Checked>,
    /// The same with what it leaves open settled. `None` if it cannot be.
    resolved: Option<Arc<Checked>>,
    is_source: bool,
}

impl ModelFile {
    /// Reads a `.tflite` file, or C source that has one as an array, whatever its name.
    ///
    /// # Errors
    /// If the file cannot be read, or holds no model or a damaged one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        contents(path).and_then(Self::parse).map_err(|cause| Error::read(path, cause))
    }

    /// Takes the contents of such a file.
    ///
    /// # Errors
    /// If they hold no model, or a damaged one.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self> {
        Self::parse(bytes).map_err(Error::NotAModel)
    }

    fn parse(bytes: Vec<u8>) -> Result<Self, FileError> {
        let check = |bytes| Checked::try_new_or_recover(bytes, |bytes| Model::new(bytes));
        let (checked, is_source) = match check(bytes) {
            Err((source, model::Error::Identifier)) => (check(array_in(&source)?), true),
            checked => (checked, false),
        };
        let original = Arc::new(checked.map_err(|(_, error)| error)?);
        let file = Self { original, resolved: None, is_source };
        Ok(file.resolved(&Choices::default()).unwrap_or(file))
    }

    /// The same file, with these choices for what it leaves open.
    ///
    /// # Errors
    /// If they do not fit it, or it is prepared and so leaves nothing open.
    pub fn resolved(&self, choices: &Choices) -> Result<Self> {
        if self.resolved.is_some() && *choices == Choices::default() {
            return Ok(self.clone());
        }
        let is_prepared = self.original().metadata(PROGRAM_METADATA).is_some();
        let is_settled = is_prepared && *choices == Choices::default();
        let resolved = match if is_settled { None } else { resolve(self.original(), choices)? } {
            None => self.original.clone(),
            Some(_) if is_prepared => return Err(Error::PreparedShapes),
            Some(bytes) => Checked::try_new(bytes, |bytes| Model::new(bytes))
                .map_err(arenite_prepare::Error::from)?
                .into(),
        };
        Ok(Self { resolved: Some(resolved), ..self.clone() })
    }

    /// Whether the model came from C source.
    pub fn is_source(&self) -> bool {
        self.is_source
    }

    /// The model as it runs: with fixed shapes, and without lists and composites.
    pub fn model(&self) -> Model<'_> {
        *self.resolved.as_ref().unwrap_or(&self.original).borrow_dependent()
    }

    /// The model as the file has it.
    pub fn original(&self) -> Model<'_> {
        *self.original.borrow_dependent()
    }
}

impl fmt::Debug for ModelFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes = self.model().bytes().len();
        f.debug_struct("ModelFile").field("bytes", &bytes).finish_non_exhaustive()
    }
}

fn contents(path: &Path) -> Result<Vec<u8>, FileError> {
    const LIMIT: u64 = u32::MAX as u64;
    let file = File::open(path)?;
    if file.metadata()?.len() > LIMIT {
        return Err(model::Error::TooLong.into());
    }
    let mut bytes = Vec::new();
    // A device can be endless, so look at its start before reading it all.
    (&file).take(8).read_to_end(&mut bytes)?;
    if let Err(blank @ model::Error::Blank) = Model::new(&bytes) {
        return Err(blank.into());
    }
    file.take(LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn array_in(source: &[u8]) -> Result<Vec<u8>, FileError> {
    let (text, _, is_binary) = encoding_rs::UTF_8.decode(source);
    match c_array::model_in(&text).map_err(FileError::contents)? {
        Some(bytes) => Ok(bytes),
        None if is_binary => Err(model::Error::Identifier.into()),
        None => refuse!(
            "this is text, not a .tflite model, and it has no C array whose first bytes are a \
             model's; pass the .tflite file, or the source file that defines its array"
        ),
    }
}
