//! Files of tensors, and output files that appear whole or not at all.

mod conversion;
mod encoder;
mod extent;
mod format;
mod inputs;
mod notes;
pub mod npy;
mod numbers;
mod output_file;
mod outputs;
mod picture;
mod source;

pub use conversion::{Conversion, Fit, Format, Pixels};
pub(crate) use encoder::Encoder;
pub use extent::Extent;
pub(crate) use format::spooled;
pub use inputs::{InputFiles, Origin};
pub use numbers::Header;
pub use output_file::{OutputFile, commit_all, is_standard_output, require_apart, require_format};
pub use outputs::{HeldOutputs, OutputFiles};
pub use picture::Picture;
pub(crate) use picture::PictureShape;
