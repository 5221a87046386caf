#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

pub mod audit;
pub mod backends;
mod c_array;
pub mod chip;
pub mod classes;
pub mod description;
pub mod detect;
pub mod diff;
mod error;
pub mod eval;
pub mod files;
mod frame;
pub mod labels;
mod loaded;
pub mod markup;
mod model_file;
pub mod names;
mod options;
pub mod pack;
mod sequence;
mod setup;
pub mod size;
pub mod sound;
pub mod table;
pub mod values;

pub use arenite_prepare::Prepared;
pub use arenite_prepare::host::{
    Cache, Choices, Goal, InputName, Io, Memory, PlannerName, Settings, Target, category,
};
pub use error::{Error, FileError};
pub use frame::{Frame, Interface, Port};
pub use loaded::LoadedModel;
pub use model_file::ModelFile;
pub use options::Options;
pub use sequence::Reset;
pub use setup::{Purpose, Setup};
