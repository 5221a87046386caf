//! Sliding windows.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::accessors;
use crate::fault::{Fault, require};

/// How a window slides along the height or the width of an image.
///
/// Tap `t` of output `o` reads input `o * stride + t * dilation - padding`. Whatever lies outside
/// the input, at either end, is padding.
///
/// ```
/// use arenite_kernels::Axis;
///
/// let same = Axis::same(8, 3, 1);
/// assert_eq!((same.output(), same.taps(0)), (8, 1..3));
/// let dilated = same.with_dilation(2).with_padding(0).with_output(4);
/// assert_eq!(dilated.source(3, 2), Some(7));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    pub(crate) input: u32,
    pub(crate) output: u32,
    pub(crate) filter: u16,
    pub(crate) stride: u16,
    pub(crate) dilation: u16,
    pub(crate) padding: u16,
}

impl Axis {
    accessors! {
        /// The extent of the input.
        input: usize,
        /// The extent of the output.
        output: usize,
        /// The number of taps.
        filter: usize,
        /// The distance between windows.
        stride: usize,
        /// The distance between taps.
        dilation: usize,
        /// The padding before the first input.
        padding: usize,
    }

    /// An undilated window, with no padding before the first input.
    pub const fn new(input: u32, output: u32, filter: u16, stride: u16) -> Self {
        Self { input, output, filter, stride, dilation: 1, padding: 0 }
    }

    /// An undilated window with the padding that TensorFlow calls `SAME`.
    pub fn same(input: u32, filter: u16, stride: u16) -> Self {
        let output = input.div_ceil(stride.max(1).into());
        let reach = u64::from(output.saturating_sub(1)) * u64::from(stride) + u64::from(filter);
        let padding = (reach.saturating_sub(input.into()) / 2) as u16;
        Self { input, output, filter, stride, dilation: 1, padding }
    }

    /// Sets the extent of the input.
    #[must_use]
    pub const fn with_input(self, input: u32) -> Self {
        Self { input, ..self }
    }

    /// Sets the extent of the output.
    #[must_use]
    pub const fn with_output(self, output: u32) -> Self {
        Self { output, ..self }
    }

    /// Sets the distance between taps, and leaves the output and the padding as they are.
    #[must_use]
    pub const fn with_dilation(self, dilation: u16) -> Self {
        Self { dilation, ..self }
    }

    /// Sets the padding before the first input.
    #[must_use]
    pub const fn with_padding(self, padding: u16) -> Self {
        Self { padding, ..self }
    }

    /// The input that a tap of an output reads, or `None` for padding.
    #[inline(always)]
    pub fn source(&self, output: usize, tap: usize) -> Option<usize> {
        let at = self.origin(output).wrapping_add(tap.wrapping_mul(self.dilation.into()));
        (at < self.input as usize).then_some(at)
    }

    /// The taps of an output that read no padding.
    #[inline(always)]
    pub fn taps(&self, output: usize) -> Range<usize> {
        let origin = self.origin(output) as isize;
        let steps = |distance: isize| match (distance.max(0) as usize, self.dilation) {
            (distance, 0 | 1) => distance,
            (distance, dilation) => distance.div_ceil(dilation.into()),
        };
        let end = steps((self.input as isize).wrapping_sub(origin)).min(self.filter.into());
        steps(origin.wrapping_neg()).min(end)..end
    }

    /// The input that tap 0 of an output reads. It wraps below zero.
    #[inline(always)]
    pub(crate) fn origin(&self, output: usize) -> usize {
        output.wrapping_mul(self.stride.into()).wrapping_sub(self.padding.into())
    }

    /// The distance from the first tap to just past the last.
    #[inline]
    pub(crate) fn span(&self) -> usize {
        usize::from(self.filter.saturating_sub(1)) * usize::from(self.dilation) + 1
    }

    /// How many outputs from `output` on read no padding, if that one reads none. The count may pass
    /// the last output.
    #[inline(always)]
    pub(crate) fn unpadded_run(&self, output: usize) -> Option<usize> {
        let ahead = self.input().checked_sub(self.span())?.checked_sub(self.origin(output))?;
        Some(ahead / self.stride().max(1) + 1)
    }

    /// Whether each output reads one input, and none reads padding.
    #[inline]
    pub(crate) fn is_pointwise(&self) -> bool {
        let last = (self.output as usize).saturating_sub(1);
        self.filter == 1 && self.padding == 0 && self.source(last, 0).is_some()
    }

    /// For a row of a batch of images: the first input row of its image, and its place in the image.
    #[inline(always)]
    pub(crate) fn locate(&self, row: usize) -> (usize, usize) {
        let height = (self.output as usize).max(1);
        if row < height {
            (0, row)
        } else {
            ((row / height).wrapping_mul(self.input as usize), row % height)
        }
    }

    /// Refuses zeros, and positions that would not fit an `isize` of 32 bits.
    #[inline]
    pub(crate) fn check(&self) -> Result<(), Fault> {
        const LIMIT: usize = 1 << 29;
        let travel = (self.output as usize).saturating_mul(self.stride.into());
        let fits = |extent: usize| (1..=LIMIT).contains(&extent);
        let sound = self.filter != 0 && self.dilation != 0;
        require(sound && fits(travel) && fits(self.input as usize) && fits(self.span()))
    }
}
