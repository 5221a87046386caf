//! Descriptions of layers: plain data with the same bytes on every target.
//!
//! Prepared programs store these bytes. The fields are private and narrow; what is promised is their
//! accessors, which are wide enough to outlast a change of format.

mod arithmetic;
mod axis;
mod layers;

pub use arithmetic::{Arithmetic, Clamp, Precision};
pub use axis::Axis;
pub use layers::{ConvSpec, DenseSpec, PoolSpec};

/// Writes a method that reads each field, as the type that is given.
macro_rules! accessors {
    ($($(#[$doc:meta])* $field:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub const fn $field(&self) -> $type {
            self.$field as $type
        }
    )*};
}
pub(crate) use accessors;
