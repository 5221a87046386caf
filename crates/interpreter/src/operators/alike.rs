//! The kernels that compute a row in the same way wherever it lies.

use super::activation::{RectifierInt16, Round};
use super::arithmetic::{AddInt8, PreluFloat};
use super::concatenation::Interleave;
use super::conv::{ConvInt8, DepthwiseFloat, PackedConv};
use super::conversion::{Cast, QuantizeInt8};
use super::dense::{DenseFloat, DenseInt8, PackedDense};
use super::pad::Pad;
use super::pool::{AverageInt8, L2Float};
use crate::kernel::{Duplicate, Kernel};

/// Whether two rows whose windows lie inside the inputs, and hold the same bytes, are equal.
/// A kernel that is not listed is only computed more often.
pub fn treats_rows_alike(kernel: u8) -> bool {
    matches!(
        kernel,
        Duplicate::ID
            | ConvInt8::ID..=DepthwiseFloat::ID
            | DenseInt8::ID..=DenseFloat::ID
            | AverageInt8::ID..=L2Float::ID
            | AddInt8::ID..=PreluFloat::ID
            | RectifierInt16::ID..=Round::ID
            | QuantizeInt8::ID..=Cast::ID
            | Interleave::ID
            | Pad::ID
            | PackedConv::ID
            | PackedDense::ID
    )
}
