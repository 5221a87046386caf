//! What an instruction set provides to the drivers.

use super::operands::{Addition, Dots, Lines, Scaling, Strip, Tile};
use super::profile::Profile;
use crate::{FloatProduct, Packing};

/// The loops that gather patches and pool. No operand need be aligned.
///
/// `T` is the type of the values: `i8` or `i16`.
pub(crate) trait LineLoops {
    /// Sets every byte.
    #[inline(always)]
    fn fill(bytes: &mut [u8], value: u8) {
        bytes.fill(value);
    }

    /// Copies every sheet of lines. The other loops take only the first.
    fn copy(lines: &Lines<'_>);

    /// Raises each target to its source.
    ///
    /// # Safety
    /// The lines are whole values.
    unsafe fn raise<T>(lines: &Lines<'_>);

    /// Adds each source to an `i32`.
    ///
    /// # Safety
    /// The lines are [`Lines::summed`] for `T`.
    unsafe fn sum<T>(lines: &Lines<'_>);
}

/// All loops of one instruction set. No operand need be aligned, unless its type says so.
pub(crate) trait Core: LineLoops {
    const PROFILE: Profile;
    /// Whether it has [`depthwise_floats`](Self::depthwise_floats).
    const HAS_FLOATS: bool = false;
    /// The order of the weights that [`project_packed`](Self::project_packed) reads, if it has that.
    const PACKING: Option<Packing> = None;

    /// Whether sums can be scaled with `shifts` by a shorter loop, if the outputs are not negative.
    #[inline(always)]
    fn has_short_loops_for(_shifts: &[u8]) -> bool {
        false
    }

    /// The sum of `i8` values.
    fn total(bytes: &[u8]) -> i32 {
        bytes.iter().fold(0, |sum, &value| sum.wrapping_add((value as i8).into()))
    }

    /// As [`Gemm::multiply_float`](crate::Gemm::multiply_float).
    #[inline(always)]
    fn multiply_floats(product: FloatProduct<'_>) {
        crate::gemm::floats::multiply(product);
    }

    /// Adds the product of the inputs and each row of weights to its sum. `i16` has no offset.
    fn dots<T>(dots: &Dots<'_, T>);

    /// Turns the sums of the channels from `first` on into `i8` outputs. It adds their biases.
    ///
    /// # Safety
    /// `scaling` has those channels, of which there is at least one, and `output` a byte for each.
    unsafe fn rescale(scaling: &Scaling<'_>, first: usize, sums: &[i32], output: *mut u8);

    /// Computes the pixels of a tile that can share their loads of weights, and leaves the tile with
    /// the others. `wide` is scratch for widened patches.
    ///
    /// # Safety
    /// The tile is as its type says.
    unsafe fn project(tile: &mut Tile<'_>, wide: &mut [u32]);

    /// Computes all pixels of a tile whose weights are packed.
    ///
    /// # Safety
    /// The tile is as its type says, but that its weights are whole groups of packed filters.
    unsafe fn project_packed(_tile: &mut Tile<'_>, _wide: &mut [u32]) {}

    /// Computes a strip of a depthwise convolution. For `i16` it always clamps.
    ///
    /// # Safety
    /// The strip is as its type says.
    unsafe fn depthwise<T>(strip: &Strip<'_>);

    /// The same for floats, in lanes of [`FLOAT_LANES`](super::strips::FLOAT_LANES). Of the scaling it
    /// reads the biases, and the bounds as floats.
    ///
    /// # Safety
    /// The strip is as its type says, and all its floats are aligned.
    unsafe fn depthwise_floats(_strip: &Strip<'_>) {}

    /// Adds two runs of values.
    ///
    /// # Safety
    /// The addition is as its type says.
    unsafe fn add<T>(addition: &Addition);
}
