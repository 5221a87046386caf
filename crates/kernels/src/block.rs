//! Running filters in blocks that stay in a cache.

use core::ops::Range;

use crate::Layer;

/// How many bytes of weights a kernel keeps in use at once.
///
/// A kernel multiplies a few pixels by many filters, and then the next few. If the filters outgrow
/// the cache in front of the model, they cross the bus again for every few pixels. So a kernel cuts
/// the filters into *blocks*, and makes one *pass* over the whole band for each. Results do not
/// depend on the block.
///
/// ```
/// use arenite_kernels::{Arithmetic, Axis, ConvSpec, FilterBlock, Layer, Precision};
///
/// // 128 filters of 3 x 3 x 64 bytes, which is 72 KiB.
/// let axis = Axis::same(20, 3, 1);
/// let spec = ConvSpec::new(axis, axis, [64, 128], Arithmetic::new(Precision::Int8, true));
/// assert_eq!(FilterBlock::DEFAULT.filters(Layer::Conv(&spec)), 32);
/// assert_eq!(FilterBlock::DEFAULT.passes(Layer::Conv(&spec)), 4);
/// assert_eq!(FilterBlock::WHOLE.passes(Layer::Conv(&spec)), 1);
/// ```
///
/// # What one job reads
/// This holds for [`Portable`](crate::Portable) and the backends for microcontrollers.
///
/// | Operand | In each pass | Across the bus, in all |
/// |---|---|---|
/// | Weights | Those of the block, once for each few pixels | Once, if a block stays in the cache |
/// | Biases and multipliers | Those of the block, as often | Once |
/// | Input | Every row under the band, from top to bottom; a value once for each window that holds it | Once for each pass, or once if it stays in the cache beside a block |
/// | Output | The block's channels of every pixel | A cache line once for each pass that writes in it, or once if the band stays in the cache |
/// | Scratch | Every patch, written and read | Once |
///
/// - A window's rows are read again for the next row of output. If they do not stay in the cache that
///   long, each crosses the bus once for each row of output that reads it.
/// - The pixels of a dense layer are its rows. A job with one row makes one pass, as does a
///   [`DensePart`](crate::DensePart).
/// - Each group of a convolution has its own passes, which read only the group's input channels.
/// - A depthwise layer makes one pass, in which it goes over some rows once for each few channels.
/// - On Cortex-M, a depthwise layer with a depth multiplier makes a pass for each eight filters of an
///   input channel, and a layer of 4-bit weights for each eight filters.
/// - A layer whose activation is narrower than `i8` may read and write its output once more.
/// - A [`Gemm`](crate::Gemm) that asks for scratch gets all filters at once, and blocks them itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FilterBlock {
    bytes: usize,
}

impl FilterBlock {
    /// The block for a cache of 32 KiB, which new jobs have.
    pub const DEFAULT: Self = Self::for_cache(32 << 10);
    /// All filters at once. It takes the fewest cycles, and suits weights that lie behind no cache.
    pub const WHOLE: Self = Self::of_bytes(usize::MAX);

    /// The loops take up to so many filters at once.
    const STEP: usize = 4;

    /// A block of at most `bytes`, or of four filters if those are larger.
    pub const fn of_bytes(bytes: usize) -> Self {
        Self { bytes }
    }

    /// Five eighths of a cache of `bytes`. The rest is for the input and the output.
    pub const fn for_cache(bytes: usize) -> Self {
        Self::of_bytes(bytes / 8 * 5)
    }

    /// The most filters of `layer` in a block: a multiple of four.
    #[inline]
    pub fn filters(self, layer: Layer<'_>) -> usize {
        self.holding(layer.arithmetic().precision().weight_bytes(layer.depth()))
    }

    /// The bytes of weights in such a block.
    pub fn weight_bytes(self, layer: Layer<'_>) -> usize {
        let filter = layer.arithmetic().precision().weight_bytes(layer.depth());
        self.filters(layer).min(layer.channels()).saturating_mul(filter)
    }

    /// The passes that a job makes over each value of its input, if it has all filters of `layer`
    /// and several pixels.
    pub fn passes(self, layer: Layer<'_>) -> usize {
        match layer {
            Layer::Depthwise(_) => 1,
            Layer::Conv(spec) => spec.group_channels().1.div_ceil(self.filters(layer)),
            _ => layer.channels().div_ceil(self.filters(layer)),
        }
    }

    /// The most filters of `filter_bytes` each in a block.
    #[inline(always)]
    pub(crate) fn holding(self, filter_bytes: usize) -> usize {
        (self.bytes / filter_bytes.max(1) / Self::STEP).max(1) * Self::STEP
    }
}

impl Default for FilterBlock {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Cuts `units` into blocks of at `most` filters, none of which spans two groups of `group` filters.
#[inline(always)]
pub(crate) fn blocks(
    mut units: Range<usize>,
    group: usize,
    most: usize,
) -> impl Iterator<Item = Range<usize>> {
    core::iter::from_fn(move || {
        let first = units.start;
        let len = most.min(group - first.checked_rem(group)?).min(units.len());
        units.start += len;
        (len > 0).then_some(first..first + len)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_cover_the_units_and_end_with_their_group() {
        assert!(blocks(0..20, 10, 4).eq([0..4, 4..8, 8..10, 10..14, 14..18, 18..20]));
        assert!(blocks(3..9, usize::MAX, 4).eq([3..7, 7..9]));
        assert_eq!(blocks(0..5, 0, 4).count(), 0);
    }
}
