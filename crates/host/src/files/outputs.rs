//! The outputs of each inference, as `.npy` files.

use std::path::PathBuf;

use super::inputs::InputFiles;
use super::npy;
use super::output_file::{self, OutputFile};
use crate::error::{Error, Result};
use crate::{Frame, Interface};

/// One file for each output of a model. None appears until all are [committed](Self::commit).
#[derive(Debug)]
pub struct OutputFiles(Vec<OutputFile>);

impl OutputFiles {
    /// Starts the files. The arrays of a sequence have its length as one more leading axis,
    /// or in the place of a leading 1 if the `inputs` had it there.
    ///
    /// # Errors
    /// If there is not one path for each output, or one cannot be written, is named twice, or is
    /// named as another format than `.npy`.
    pub fn create(paths: &[PathBuf], interface: &Interface, inputs: &InputFiles) -> Result<Self> {
        let (expected, given) = (interface.outputs.len(), paths.len());
        if given != expected {
            return Err(Error::OutputCount { expected, given });
        }
        output_file::require_apart(paths, [])?;
        let files = paths.iter().zip(&interface.outputs).map(|(path, port)| {
            output_file::require_format(path, "npy")?;
            let each =
                port.shape.strip_prefix(&[1]).filter(|_| inputs.is_batch()).unwrap_or(&port.shape);
            npy::create(path, port.element_type, &[inputs.sequence().as_slice(), each].concat())
        });
        files.collect::<Result<_>>().map(Self)
    }

    /// Adds the outputs of one inference.
    ///
    /// # Errors
    /// If a file cannot be written.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        self.0.iter_mut().zip(&frame.outputs).try_for_each(|(file, bytes)| file.append(bytes))
    }

    /// Puts the files in their places.
    ///
    /// # Errors
    /// If the disk is full or a file cannot be replaced.
    pub fn commit(self) -> Result<()> {
        output_file::commit_all(self.0)
    }
}
