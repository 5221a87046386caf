//! The inputs of each inference, from files.

use std::collections::VecDeque;
use std::fmt;
use std::path::{Path, PathBuf};

use arenite::Model;

use super::conversion::Conversion;
use super::extent::Extent;
use super::notes::Notes;
use super::npy::NpyReader;
use super::picture::Picture;
use super::source::Source;
use crate::error::{Error, FileError, Result};
use crate::{Frame, Interface, Port};

/// Where the inputs of an inference came from.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Origin {
    /// Which set of files, where a set has one for each of the model's inputs.
    pub set: usize,
    /// Which inference of that set.
    pub index: u64,
    /// The file of the first input, unless the inputs are noise.
    pub path: Option<PathBuf>,
    /// That file, if it is a picture.
    pub picture: Option<Picture>,
}

/// One file for each input.
struct Set {
    files: Vec<(PathBuf, Option<Source>)>,
    inferences: u64,
}

/// The files for a model's inputs, or none for seeded noise.
///
/// A file has one of the [`Format`](super::Format)s, and all but a picture may hold a sequence. There
/// is one for each input, or several such sets, which run one after another.
pub struct InputFiles {
    conversion: Conversion,
    notes: Notes,
    /// Those that are not finished.
    sets: VecDeque<Set>,
    extent: Extent,
    /// The numbers of the next inference.
    set: usize,
    index: u64,
}

impl InputFiles {
    /// Opens the files, and checks them against the model. Pictures are decoded when they are read.
    ///
    /// # Errors
    /// If one cannot be read, is ambiguous, or does not fit its input.
    pub fn open(paths: &[PathBuf], model: Model<'_>, conversion: Conversion) -> Result<Self> {
        let ports = Interface::of_model(model).inputs;
        if !paths.len().is_multiple_of(ports.len()) {
            return Err(Error::InputCount { expected: ports.len(), given: paths.len() });
        }
        if paths.iter().filter(|path| *path == Path::new("-")).count() > 1 {
            return Err(Error::StandardInputTwice);
        }
        let (mut files, mut has_pixels) = (Self::empty(conversion), false);
        for paths in paths.chunks(ports.len().max(1)) {
            let (mut set, mut extent) = (Vec::new(), None::<Extent>);
            for (position, (path, port)) in paths.iter().zip(&ports).enumerate() {
                let source = Source::open(path, port, conversion, &files.notes);
                let source = source.map_err(|cause| refusal(path, position, cause))?;
                if extent.get_or_insert(source.extent).sequence() != source.extent.sequence() {
                    let (first, other) = (paths[0].clone(), path.clone());
                    return Err(Error::UnequalSequences { first, other });
                }
                has_pixels |= source.has_pixels;
                // A dataset has more files than may be open at once.
                let stays_open = files.sets.is_empty() || !source.can_reopen;
                set.push((path.clone(), stays_open.then_some(source)));
            }
            files.add(set, extent.unwrap_or(Extent::One));
        }
        if conversion.pixels.is_some() && !has_pixels {
            return Err(Error::NoPicture);
        }
        Ok(files)
    }

    /// Takes an array that is open already, for a model that has the one input `port`.
    pub(crate) fn of_array(array: NpyReader, port: &Port, conversion: Conversion) -> Result<Self> {
        let (mut files, path) = (Self::empty(conversion), array.path().to_owned());
        let source = Source::array(array, port, conversion, &|note| files.notes.tell(&path, note));
        let source = source.map_err(|cause| refusal(&path, 0, cause))?;
        if conversion.pixels.is_some() && !source.has_pixels {
            return Err(Error::NoPicture);
        }
        let extent = source.extent;
        files.add(vec![(path, Some(source))], extent);
        Ok(files)
    }

    fn empty(conversion: Conversion) -> Self {
        let (notes, sets) = (Notes::new(conversion.notify), VecDeque::new());
        Self { conversion, notes, sets, extent: Extent::One, set: 0, index: 0 }
    }

    fn add(&mut self, files: Vec<(PathBuf, Option<Source>)>, extent: Extent) {
        let inferences = extent.sequence().unwrap_or(1);
        let total = self.count().saturating_add(inferences);
        self.extent = match (self.extent, extent) {
            _ if self.sets.is_empty() => extent,
            (Extent::Batch(_), Extent::Batch(_)) => Extent::Batch(total),
            _ => Extent::Sequence(total),
        };
        self.sets.push_back(Set { files, inferences });
    }

    /// The number of inferences, if the inputs are a sequence.
    pub fn sequence(&self) -> Option<u64> {
        self.extent.sequence()
    }

    /// The number of inferences.
    pub fn count(&self) -> u64 {
        self.sequence().unwrap_or(1)
    }

    /// Whether the sequence's axis took the place of the input's leading 1.
    pub(super) fn is_batch(&self) -> bool {
        matches!(self.extent, Extent::Batch(_))
    }

    /// Fills the frame's inputs for the next inference.
    ///
    /// # Errors
    /// If a file ends early, is a damaged picture, or holds a value that cannot be stored.
    pub fn read(&mut self, frame: &mut Frame, interface: &Interface) -> Result<Origin> {
        while self.sets.len() > 1 && self.index == self.sets[0].inferences {
            self.sets.pop_front();
            (self.set, self.index) = (self.set + 1, 0);
        }
        let mut origin = Origin { set: self.set, index: self.index, ..Origin::default() };
        self.index += 1;
        let Some(Set { files, .. }) = self.sets.front_mut() else {
            frame.fill_with_noise(interface);
            return Ok(origin);
        };
        let inputs = frame.inputs.iter_mut().zip(&interface.inputs);
        for (position, ((path, source), (bytes, port))) in files.iter_mut().zip(inputs).enumerate()
        {
            let read = || {
                let source = match source {
                    Some(source) => source,
                    closed => {
                        closed.insert(Source::open(path, port, self.conversion, &self.notes)?)
                    }
                };
                source.read(port, bytes, self.set == 0, &|note| self.notes.tell(path, note))
            };
            let picture = read().map_err(|cause| refusal(path, position, cause))?;
            if position == 0 {
                (origin.path, origin.picture) = (Some(path.clone()), picture);
            }
        }
        Ok(origin)
    }
}

fn refusal(path: &Path, position: usize, cause: FileError) -> Error {
    Error::Input { path: path.into(), position, cause }
}

impl fmt::Debug for InputFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let files = self.sets.iter().flat_map(|set| &set.files);
        f.debug_list().entries(files.map(|(path, _)| path)).finish()
    }
}
