//! The JSON file that comes with each of ESPHome's wake words.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytes;
use serde::Deserialize;

use crate::error::{Error, FileError, Result, refuse, require};

/// What a manifest says about running its model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Manifest {
    /// The phrase that the model listens for.
    pub wake_word: String,
    /// Where the model should be.
    pub model: PathBuf,
    /// The mean probability above which the phrase is heard.
    pub cutoff: f32,
    /// How many inferences that mean is taken over.
    pub average: usize,
    /// The milliseconds from one frame to the next.
    pub step: u32,
}

#[derive(Deserialize)]
struct Stored {
    wake_word: String,
    model: PathBuf,
    version: u32,
    micro: Micro,
}

#[derive(Deserialize)]
struct Micro {
    probability_cutoff: f32,
    #[serde(alias = "sliding_window_average_size")]
    sliding_window_size: usize,
    feature_step_size: Option<u32>,
}

impl Manifest {
    /// Whether a file's name says that it is one.
    pub fn is_named(path: &Path) -> bool {
        path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
    }

    /// Reads one of version 1 or 2.
    ///
    /// # Errors
    /// If the file cannot be read, or lacks a setting.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path).map_err(|cause| Error::read(path, cause))
    }

    fn parse(path: &Path) -> Result<Self, FileError> {
        const MOST_BYTES: u64 = 1 << 20;
        let mut text = Vec::new();
        DecodeReaderBytes::new(File::open(path)?).take(MOST_BYTES).read_to_end(&mut text)?;
        let Stored { wake_word, model, version, micro } =
            serde_json::from_slice(&text).map_err(|error| {
                FileError::contents(format_args!(
                    "it is no ESPHome manifest ({error}); pass the .json file that came with the model"
                ))
            })?;
        let step = match (version, micro.feature_step_size) {
            (1 | 2, Some(step)) => step,
            (1, None) => 20,
            (2, None) => {
                refuse!("it has no feature_step_size; add the one that the model was trained with")
            }
            _ => refuse!(
                "its version is {version}, and only 1 and 2 are known; pass its settings as flags"
            ),
        };
        let cutoff = micro.probability_cutoff;
        require!(
            (0.0..=1.0).contains(&cutoff),
            "its probability_cutoff is {cutoff}; give one from 0 to 1"
        );
        let model = path.with_file_name("").join(model);
        Ok(Self { wake_word, model, cutoff, average: micro.sliding_window_size, step })
    }
}
