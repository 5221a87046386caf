//! The outputs of each inference, as `.npy` files.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::PathBuf;

use super::inputs::InputFiles;
use super::npy;
use super::output_file::{self, OutputFile};
use crate::error::{Error, Result};
use crate::{Frame, Interface, Port};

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
        check_paths(paths, interface)?;
        let files = paths.iter().zip(&interface.outputs).map(|(path, port)| {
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

/// The same for a sequence whose length shows only at its end, as a recording's does. The values wait
/// in temporary files.
#[derive(Debug)]
pub struct HeldOutputs {
    files: Vec<(PathBuf, Port, BufWriter<File>)>,
    count: u64,
}

impl HeldOutputs {
    /// Starts with no inferences.
    ///
    /// # Errors
    /// As [`OutputFiles::create`].
    pub fn new(paths: &[PathBuf], interface: &Interface) -> Result<Self> {
        check_paths(paths, interface)?;
        let files = paths.iter().zip(&interface.outputs).map(|(path, port)| {
            let file = tempfile::tempfile().map_err(|cause| Error::write(path, cause))?;
            Ok((path.clone(), port.clone(), BufWriter::new(file)))
        });
        Ok(Self { files: files.collect::<Result<_>>()?, count: 0 })
    }

    /// Adds the outputs of one inference.
    ///
    /// # Errors
    /// If the disk is full.
    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        self.count += 1;
        self.files.iter_mut().zip(&frame.outputs).try_for_each(|((path, _, file), bytes)| {
            file.write_all(bytes).map_err(|cause| Error::write(path, cause))
        })
    }

    /// Writes the files, with the number of inferences as a leading axis.
    ///
    /// # Errors
    /// If one cannot be written.
    pub fn commit(self) -> Result<()> {
        let files = self.files.into_iter().map(|(path, port, mut values)| {
            let shape = [&[self.count], &port.shape[..]].concat();
            let mut file = npy::create(&path, port.element_type, &shape)?;
            let copied = values.rewind().and_then(|()| io::copy(values.get_mut(), &mut file));
            copied.map(|_| file).map_err(|cause| Error::write(&path, cause))
        });
        output_file::commit_all(files.collect::<Result<_>>()?)
    }
}

fn check_paths(paths: &[PathBuf], interface: &Interface) -> Result<()> {
    let (expected, given) = (interface.outputs.len(), paths.len());
    if given != expected {
        return Err(Error::OutputCount { expected, given });
    }
    output_file::require_apart(paths, [])?;
    paths.iter().try_for_each(|path| output_file::require_format(path, "npy"))
}
