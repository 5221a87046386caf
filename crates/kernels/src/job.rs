//! What one call of a kernel works on.

use core::ops::Range;

use bytemuck::Pod;

use crate::fault::require;
use crate::multiplier::Multiplier;
use crate::{Arithmetic, ConvSpec, DenseSpec, Fault, Layer, PoolSpec, Precision};
use crate::{FilterBlock, Rows, RowsMut, Unaligned};

/// The constants of a layer, as the model stores them, at any alignment.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Constants<'a> {
    /// The weights.
    pub weights: &'a [u8],
    /// One bias for each output channel, or nothing.
    pub bias: &'a [u8],
    /// The `f32` scales of the weights: one, or one for each output channel. Floats have none.
    pub scales: &'a [u8],
}

impl<'a> Constants<'a> {
    /// Gathers the three.
    #[inline]
    pub fn new(weights: &'a [u8], bias: &'a [u8], scales: &'a [u8]) -> Self {
        Self { weights, bias, scales }
    }

    /// The factor from a sum of `channel` to its output.
    pub fn multiplier(&self, arithmetic: &Arithmetic, channel: usize) -> Multiplier {
        let scale = element(self.scales, if arithmetic.per_channel() { channel } else { 0 });
        Multiplier::from_scales(arithmetic.input_scale, scale, arithmetic.output_scale)
    }

    /// An `i8` weight, or a 4-bit one widened.
    #[inline(always)]
    pub(crate) fn integer_weight(&self, precision: Precision, index: usize) -> i8 {
        if precision == Precision::Int8Weights4 {
            element::<i8>(self.weights, index / 2) << (4 - index % 2 * 4) >> 4
        } else {
            element(self.weights, index)
        }
    }

    /// Checks the weights and the bias against a layer of `channels` outputs of `depth` terms.
    #[inline]
    pub(crate) fn check(
        &self,
        precision: Precision,
        channels: usize,
        depth: usize,
    ) -> Result<(), Fault> {
        let count = channels.checked_mul(depth).ok_or(Fault::Shape)?;
        let biased = self.bias.len() >= channels.saturating_mul(precision.bias_bytes());
        let weighted = count > 0 && self.weights.len() >= precision.weight_bytes(count);
        require(weighted && (biased || self.bias.is_empty()))
    }
}

/// Value `index` of `bytes`, or zero past their end.
#[inline(always)]
pub(crate) fn element<T: Pod>(bytes: &[u8], index: usize) -> T {
    Unaligned::<T>::slice(bytes).get(index).map_or(T::zeroed(), Unaligned::get)
}

/// One band of a convolution.
#[derive(Debug)]
#[non_exhaustive]
pub struct ConvJob<'a> {
    /// The layer.
    pub spec: &'a ConvSpec,
    /// Its constants.
    pub constants: Constants<'a>,
    /// What [`Backend::derive`](crate::Backend::derive) wrote, at any alignment.
    pub derived: &'a [u8],
    /// At least the rows that the band reads.
    pub input: Rows<'a>,
    /// The rows to compute.
    pub output: RowsMut<'a>,
    /// Working space, which holds junk.
    pub scratch: &'a mut [u8],
    /// How many filters to run at once. A backend may ignore it.
    pub block: FilterBlock,
}

impl<'a> ConvJob<'a> {
    /// Gathers the operands. The kernel checks them.
    #[inline]
    pub fn new(
        spec: &'a ConvSpec,
        constants: Constants<'a>,
        derived: &'a [u8],
        input: Rows<'a>,
        output: RowsMut<'a>,
        scratch: &'a mut [u8],
    ) -> Self {
        Self { spec, constants, derived, input, output, scratch, block: FilterBlock::DEFAULT }
    }

    /// Checks that the layer is sound, has values of `value_bytes`, and fits its rows and constants.
    ///
    /// # Errors
    /// [`Fault::Shape`] otherwise.
    pub fn check(&self, value_bytes: usize) -> Result<(), Fault> {
        let spec = self.spec;
        spec.y.check()?;
        spec.x.check()?;
        let (inputs, outputs) = (spec.input_channels.into(), spec.output_channels.into());
        let (group, groups) = (spec.group_channels(), usize::from(spec.groups));
        let precision = spec.arithmetic.precision();
        require(precision.value_bytes() == value_bytes)?;
        require(group.0 * groups == inputs && group.1 * groups == outputs)?;
        self.constants.check(precision, outputs, spec.patch_len())?;
        let row =
            |width: u32, channels: usize| (width as usize).checked_mul(channels * value_bytes);
        let input_fits = row(spec.x.input, inputs) == Some(self.input.row_bytes());
        require(input_fits || self.input.range().is_empty())?;
        require(row(spec.x.output, outputs) == Some(self.output.row_bytes()))
    }
}

/// Some rows and some units of a dense layer.
#[derive(Debug)]
#[non_exhaustive]
pub struct DenseJob<'a> {
    /// The layer.
    pub spec: &'a DenseSpec,
    /// The constants of all its units.
    pub constants: Constants<'a>,
    /// What [`Backend::derive`](crate::Backend::derive) wrote, at any alignment.
    pub derived: &'a [u8],
    /// The units to compute.
    pub units: Range<usize>,
    /// Rows of `depth` values, back to back.
    pub input: &'a [u8],
    /// As many rows of `units.len()` values, back to back.
    pub output: &'a mut [u8],
    /// Working space, which holds junk.
    pub scratch: &'a mut [u8],
    /// How many filters to run at once. A backend may ignore it.
    pub block: FilterBlock,
}

impl<'a> DenseJob<'a> {
    /// Gathers the operands, for all units. The kernel checks them.
    #[inline]
    pub fn new(
        spec: &'a DenseSpec,
        constants: Constants<'a>,
        derived: &'a [u8],
        input: &'a [u8],
        output: &'a mut [u8],
        scratch: &'a mut [u8],
    ) -> Self {
        let (units, block) = (0..spec.units(), FilterBlock::DEFAULT);
        Self { spec, constants, derived, units, input, output, scratch, block }
    }

    /// Checks that the layer has values of `value_bytes` and fits its operands, and counts the rows.
    ///
    /// # Errors
    /// [`Fault::Shape`] otherwise.
    pub fn check(&self, value_bytes: usize) -> Result<usize, Fault> {
        let (depth, units) = (self.spec.depth as usize, self.spec.units as usize);
        let precision = self.spec.arithmetic.precision();
        require(precision.value_bytes() == value_bytes)?;
        require(!self.units.is_empty() && self.units.end <= units)?;
        self.constants.check(precision, units, depth)?;
        let row_bytes = depth.saturating_mul(value_bytes).max(1);
        let rows = if self.input.len() == row_bytes { 1 } else { self.input.len() / row_bytes };
        let output_bytes = (rows * value_bytes).checked_mul(self.units.len());
        require(rows > 0 && rows * row_bytes == self.input.len())?;
        require(output_bytes == Some(self.output.len())).map(|()| rows)
    }

    /// The most filters in a pass over its `rows`. One row reads each weight once in any case.
    #[inline(always)]
    pub(crate) fn filters_at_once(&self, rows: usize) -> usize {
        if rows > 1 { self.block.filters(Layer::Dense(self.spec)) } else { usize::MAX }
    }
}

/// One part of the only input row of a dense layer. The parts come in order, and the last one
/// produces the outputs of all units.
///
/// ```
/// use arenite_kernels::{Arithmetic, Backend, Constants, DensePart, DenseSpec, Portable, Precision};
///
/// // One unit, whose weights are 1, 2, 3 and 4.
/// let spec = DenseSpec::new(1, 4, 1, Arithmetic::new(Precision::Int8, false));
/// let scale = 1f32.to_le_bytes();
/// let constants = Constants::new(&[1, 2, 3, 4], &[], &scale);
///
/// let (mut carry, mut output) = (0u64, [0]);
/// for (position, input) in [(0, [10, 10]), (2, [1, 1])] {
///     let carry = &mut bytemuck::bytes_of_mut(&mut carry)[..DensePart::carry_bytes(&spec)];
///     let part = DensePart::new(&spec, constants, &[], position, &input, carry, &mut output);
///     Portable.dense_part_int8(part)?;
/// }
/// assert_eq!(output, [37]);
/// # Ok::<(), arenite_kernels::Fault>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct DensePart<'a> {
    /// The layer.
    pub spec: &'a DenseSpec,
    /// Its constants.
    pub constants: Constants<'a>,
    /// What [`Portable`](crate::Portable) derived from them, whichever backend runs the part.
    pub derived: &'a [u8],
    /// The number of values in earlier parts. With none, `carry` holds junk.
    pub position: usize,
    /// The values of this part.
    pub input: &'a [u8],
    /// What the previous part left: [`carry_bytes`](Self::carry_bytes), aligned to eight.
    pub carry: &'a mut [u8],
    /// Where the outputs go, if this part is the last.
    pub output: &'a mut [u8],
}

impl<'a> DensePart<'a> {
    /// Gathers the operands. The kernel checks them.
    #[inline]
    pub fn new(
        spec: &'a DenseSpec,
        constants: Constants<'a>,
        derived: &'a [u8],
        position: usize,
        input: &'a [u8],
        carry: &'a mut [u8],
        output: &'a mut [u8],
    ) -> Self {
        Self { spec, constants, derived, position, input, carry, output }
    }

    /// The room for one sum of each unit: eight bytes for `i16` values, and otherwise four.
    pub fn carry_bytes(spec: &DenseSpec) -> usize {
        let wide = spec.arithmetic.precision().value_bytes() == 2;
        spec.units().saturating_mul(if wide { 8 } else { 4 })
    }

    /// Checks that the layer has values of `value_bytes` and fits its constants, its input and its
    /// output, and says whether this part is the last.
    ///
    /// # Errors
    /// [`Fault::Shape`] otherwise.
    #[inline(always)]
    pub fn check(&self, value_bytes: usize) -> Result<bool, Fault> {
        let (depth, units) = (self.spec.depth(), self.spec.units());
        let precision = self.spec.arithmetic.precision();
        require(precision.value_bytes() == value_bytes)?;
        self.constants.check(precision, units, depth)?;
        let end = self.position.saturating_add(self.input.len() / value_bytes);
        require(self.position < end && end <= depth)?;
        require(end < depth || self.output.len() / value_bytes == units).map(|()| end == depth)
    }
}

/// One band of a pooling layer.
#[derive(Debug)]
#[non_exhaustive]
pub struct PoolJob<'a> {
    /// The layer.
    pub spec: &'a PoolSpec,
    /// At least the rows that the band reads.
    pub input: Rows<'a>,
    /// The rows to compute.
    pub output: RowsMut<'a>,
}

impl<'a> PoolJob<'a> {
    /// Gathers the operands. The kernel checks them.
    #[inline]
    pub fn new(spec: &'a PoolSpec, input: Rows<'a>, output: RowsMut<'a>) -> Self {
        Self { spec, input, output }
    }

    /// Checks that the layer is sound and undilated, and fits rows with values of `value_bytes`.
    ///
    /// # Errors
    /// [`Fault::Shape`] otherwise.
    pub fn check(&self, value_bytes: usize) -> Result<(), Fault> {
        let PoolSpec { y, x, channels, .. } = self.spec;
        y.check()?;
        x.check()?;
        let pixel = (*channels as usize).saturating_mul(value_bytes);
        require(pixel > 0 && y.dilation == 1 && x.dilation == 1)?;
        let input_fits = pixel.checked_mul(x.input as usize) == Some(self.input.row_bytes());
        require(input_fits || self.input.range().is_empty())?;
        require(pixel.checked_mul(x.output as usize) == Some(self.output.row_bytes()))
    }
}
