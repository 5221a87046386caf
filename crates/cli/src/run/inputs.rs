//! Where the inputs of each inference come from.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use arenite::Model;

use crate::frame::{Frame, Interface, shape_of};
use crate::npy::NpyReader;

pub(super) struct Inputs {
    /// None for noise.
    files: Vec<NpyReader>,
    sequence: Option<u64>,
}

impl Inputs {
    pub(super) fn open(paths: &[PathBuf], model: Model<'_>) -> Result<Self> {
        let graph = model.main();
        let (count, tensors) = (
            graph.inputs().len(),
            graph.inputs().iter().filter_map(|index| graph.tensor(index as usize)),
        );
        ensure!(
            paths.is_empty() || paths.len() == count,
            "the model has {count} inputs, and {} were given; pass one -i for each",
            paths.len()
        );
        let (mut files, mut lengths) = (Vec::new(), Vec::new());
        for (position, (path, tensor)) in paths.iter().zip(tensors).enumerate() {
            let (file, shape, element) =
                (NpyReader::open(path)?, shape_of(tensor), tensor.element_type());
            ensure!(
                file.element_type() == element,
                "{} holds {}, and input {position} takes {element}; convert the array",
                path.display(),
                file.element_type()
            );
            lengths.push(match file.shape() {
                given if given == shape => None,
                [length, given @ ..] if given == shape => Some(*length),
                given => bail!("{} has the shape {given:?}, and input {position} takes {shape:?}, or that with one more leading axis; reshape the array", path.display()),
            });
            ensure!(
                lengths[0] == lengths[position],
                "{} and {} are sequences of different lengths; make them equal",
                paths[0].display(),
                path.display()
            );
            files.push(file);
        }
        Ok(Self { files, sequence: lengths.first().copied().flatten() })
    }

    /// The number of inferences, if the inputs are a sequence.
    pub(super) fn sequence(&self) -> Option<u64> {
        self.sequence
    }

    pub(super) fn read(&mut self, frame: &mut Frame, interface: &Interface<'_>) -> Result<()> {
        if self.files.is_empty() {
            frame.fill_with_noise(interface);
        }
        self.files.iter_mut().zip(&mut frame.inputs).try_for_each(|(file, bytes)| file.read(bytes))
    }
}
