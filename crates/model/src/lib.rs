#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

mod buffer;
mod builtin;
mod error;
mod extend;
mod length;
pub mod limits;
mod mixed;
mod model;
mod operator;
mod options_tag;
mod raw;
mod signature;
#[doc(hidden)]
pub mod slot;
mod table;
mod tensor;
mod tensor_type;
mod text;
mod vector;
mod verify;

pub use builtin::Builtin;
pub use error::{Error, Item};
pub use model::{Model, Subgraph};
pub use operator::{Operator, Options};
#[doc(hidden)]
pub use raw::RawTable;
pub use signature::Signature;
pub use tensor::{Quantization, Tensor};
pub use tensor_type::TensorType;
pub use text::Text;
pub use vector::{Scalar, Vector};

/// Includes a file as a `&'static [u8]` that starts on a 16-byte boundary.
///
/// A model works at any address, but aligned weights are faster to read, and `include_bytes!`
/// promises no alignment.
///
/// ```
/// static FILE: &[u8] = arenite_model::include_model!("../Cargo.toml");
/// assert_eq!(FILE.as_ptr().addr() % 16, 0);
/// ```
#[macro_export]
macro_rules! include_model {
    ($path:expr $(,)?) => {{
        #[repr(C, align(16))]
        struct Aligned<Bytes: ?Sized>(Bytes);
        static ALIGNED: &Aligned<[u8]> = &Aligned(*::core::include_bytes!($path));
        &ALIGNED.0
    }};
}
