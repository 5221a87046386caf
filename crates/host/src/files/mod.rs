//! Files of tensors, and output files that appear whole or not at all.

mod csv;
mod inputs;
pub mod npy;
mod output_file;
mod outputs;
mod picture;
mod reals;

pub use inputs::{Conversion, InputFiles};
pub use output_file::{OutputFile, commit_all, require_apart, require_format};
pub use outputs::OutputFiles;
pub use picture::Pixels;
