//! Why something was refused.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use arenite::{TensorType, limits, model};
use arenite_prepare::host::Target;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// A refusal. Its text is whole: it has the cause and the cure, and names options by their flags.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: FileError },
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    /// Bytes that came from no file are not a model.
    #[error(transparent)]
    NotAModel(FileError),
    /// The interpreter refused the model or the options.
    #[error(transparent)]
    Load(#[from] arenite_prepare::Error),
    /// The interpreter refused a call on a loaded model, or an operator failed.
    #[error(transparent)]
    Inference(arenite::Error),
    #[error("the {role} have {given:?} bytes, and the model's have {expected:?}; pass those sizes")]
    FrameSizes { role: &'static str, expected: Vec<usize>, given: Vec<usize> },

    #[error("there is no backend {name:?}; choose one with --backend")]
    UnknownBackend { name: String },
    #[error("this processor lacks the instructions of the backend {name}; use --backend auto")]
    ForeignBackend { name: &'static str },
    #[error(
        "the model was prepared for {backend}, which this processor cannot time; prepare it again \
         with --backend auto"
    )]
    CannotTime { backend: &'static str },
    #[error(
        "the model was prepared with another {flag}; leave the option out, or prepare the model \
         again with it"
    )]
    Conflict { flag: &'static str },
    #[error("the model was prepared with another --shape or --signature; start from the original")]
    PreparedShapes,
    #[error("--stream-outputs goes with --io rows; choose that, or leave --io out")]
    StreamsWithoutRows,
    #[error("there can be at most {} memories", limits::MEMORIES)]
    TooManyMemories,
    #[error("two memories are called {name:?}; rename one")]
    DuplicateMemory { name: String },
    #[error("cannot place {target}: there is no memory {name:?}; declare it with --memory")]
    UnknownMemory { target: Target, name: String },

    #[error("this computer cannot spare memory {name:?}; make it smaller")]
    NoRoomForMemory { name: String },
    #[error("this computer cannot spare memory for the model's inputs and outputs: {cause}")]
    NoRoomForFrame { cause: std::collections::TryReserveError },
    #[error("cannot start a thread; ask for fewer with --threads: {cause}")]
    NoThread { cause: io::Error },

    #[error(
        "the model has {expected} inputs, and {given} were given; pass one -i for each, or several such sets"
    )]
    InputCount { expected: usize, given: usize },
    #[error("cannot use {} as input {position}: {cause}", path.display())]
    Input { path: PathBuf, position: usize, cause: FileError },
    #[error("cannot use {} as labels: {cause}", path.display())]
    Labels { path: PathBuf, cause: FileError },
    #[error("standard input can be read once; pass the other inputs as files")]
    StandardInputTwice,
    #[error("--pixels scales only pictures and arrays of uint8, and no input is one; leave it out")]
    NoPicture,
    #[error(
        "{} and {} are sequences of different lengths; make them equal",
        first.display(),
        other.display()
    )]
    UnequalSequences { first: PathBuf, other: PathBuf },

    #[error(
        "the model maps {inputs:?} to {outputs:?}, and boxes come from one picture and one output: \
         YOLOv5's [1, anchors, 5 + classes], YOLOv8's [1, 4 + classes, anchors] or FOMO's [1, height, \
         width, 1 + classes]; if it has one of those with unusual anchors, name it with --detector"
    )]
    NoDetector { inputs: Vec<Vec<u64>>, outputs: Vec<Vec<u64>> },
    #[error(
        "boxes come from float32 or from 8 or 16 quantized bits, not {element}; convert the model again"
    )]
    DetectorType { element: TensorType },
    #[error(
        "read as that of {family}, the output has the score {score}, which is far from 0 to \
         {full_score}; export the model with its last sigmoid or softmax, or pass --full-score"
    )]
    NoProbabilities { family: String, score: f32, full_score: f32 },
    #[error("cannot decode the output: {0}")]
    Decode(#[from] arenite_vision::Error),

    #[error("cannot listen: {cause}")]
    Sound { cause: String },

    #[error("the model is no classifier to evaluate: {cause}")]
    NoClassifier { cause: String },
    #[error("cannot use {} as a dataset: {cause}", path.display())]
    Dataset { path: PathBuf, cause: FileError },
    #[error("the models cannot take the same inputs: {cause}; run each alone")]
    UnlikeInputs { cause: String },

    #[error("the model has {expected} outputs, and {given} were given; pass one -o for each")]
    OutputCount { expected: usize, given: usize },
    #[error("the output is written as .{extension}; give {} that ending", path.display())]
    OutputExtension { path: PathBuf, extension: &'static str },
    #[error(
        "{} is named twice, and writing it would lose the other; choose another name",
        path.display()
    )]
    NamedTwice { path: PathBuf },
    #[error("a .npy file cannot hold {element}")]
    NoNumpyType { element: TensorType },
}

impl Error {
    pub(crate) fn read(path: &Path, cause: impl Into<FileError>) -> Self {
        Self::Read { path: path.into(), cause: cause.into() }
    }

    pub(crate) fn sound(cause: impl Display) -> Self {
        Self::Sound { cause: cause.to_string() }
    }

    pub(crate) fn write(path: &Path, cause: io::Error) -> Self {
        Self::Write { path: path.into(), cause }
    }
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The system could not read it.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is no model, or a damaged one.
    #[error(transparent)]
    Model(#[from] model::Error),
    /// What it holds is malformed, ambiguous or of no use here. The text says where, and the cure.
    #[error("{0}")]
    Contents(String),
}

impl FileError {
    pub(crate) fn contents(message: impl Display) -> Self {
        Self::Contents(message.to_string())
    }

    /// Says where in the file the fault is.
    pub(crate) fn at(self, place: impl Display) -> Self {
        Self::Contents(format!("{place}: {self}"))
    }
}

/// Returns a [`FileError::Contents`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)+) => {
        return Err($crate::FileError::Contents(format!($($message)+)))
    };
}

/// Does so unless a condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            $crate::error::refuse!($($message)+);
        }
    };
}

pub(crate) use {refuse, require};
