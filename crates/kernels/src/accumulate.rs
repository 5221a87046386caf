//! A dense layer that takes its one row of input a part at a time. Not a promised interface.

use bytemuck::Pod;

use crate::fault::require;
use crate::number::{Float, Int8, Int16, Number};
use crate::portable::dense::projection;
use crate::portable::project::{Inputs, Multiply};
use crate::{Constants, DenseSpec, Fault, Gemm, Unaligned};

/// The bytes that carry the sums from part to part.
pub fn carry_bytes(spec: &DenseSpec) -> usize {
    let wide = spec.arithmetic.precision().value_bytes() == 2;
    (spec.units as usize).saturating_mul(if wide { 8 } else { 4 })
}

/// One part of the input.
#[derive(Debug)]
pub struct Part<'a> {
    /// The layer.
    pub spec: &'a DenseSpec,
    /// Its constants.
    pub constants: Constants<'a>,
    /// What [`Portable`](crate::Portable) derived from them.
    pub derived: &'a [u8],
    /// The number of values in earlier parts. With none, the sums start afresh.
    pub position: usize,
    /// The values of this part.
    pub input: &'a [u8],
    /// The sums so far, aligned to eight bytes.
    pub carry: &'a mut [u8],
    /// Where the outputs go, if this part is the last.
    pub output: &'a mut [u8],
}

impl Part<'_> {
    /// Checks that the layer has values of `N` and fits its operands. True if this part is the last.
    #[inline(always)]
    pub(crate) fn check<N: Number>(&self) -> Result<bool, Fault> {
        let (depth, units) = (self.spec.depth as usize, self.spec.units as usize);
        let precision = self.spec.arithmetic.precision();
        require(precision.value_bytes() == N::BYTES)?;
        self.constants.check(precision, units, depth)?;
        let end = self.position.saturating_add(self.input.len() / N::BYTES);
        require(self.position < end && end <= depth)?;
        require(end < depth || self.output.len() / N::BYTES == units).map(|()| end == depth)
    }
}

/// The sums of a layer in its carry.
#[inline(always)]
pub(crate) fn sums<'a, T: Pod>(
    spec: &DenseSpec,
    carry: &'a mut [u8],
) -> Result<&'a mut [T], Fault> {
    let bytes = carry.get_mut(..(spec.units as usize).saturating_mul(size_of::<T>()));
    bytes.and_then(|bytes| bytemuck::try_cast_slice_mut(bytes).ok()).ok_or(Fault::Shape)
}

fn run<N: Multiply, G: Gemm + ?Sized>(gemm: &G, part: Part<'_>) -> Result<(), Fault> {
    let (is_last, units) = (part.check::<N>()?, 0..part.spec.units as usize);
    let layer = projection::<N, G>(gemm, part.spec, &part.constants, part.derived)?;
    let (sums, depth) = (sums(part.spec, part.carry)?, part.input.len() / N::BYTES);
    if part.position == 0 {
        layer.start::<N>(&units, sums);
    }
    let inputs = Inputs { bytes: part.input, rows: 1, depth, stride: depth };
    layer.accumulate::<N>(inputs, &units, part.position, sums)?;
    if is_last {
        layer.finish::<N>(&units, sums, Unaligned::slice_mut(part.output), units.end);
    }
    Ok(())
}

macro_rules! entry_points {
    ($($name:ident: $number:ty),*) => {$(
        /// Takes in one part of a layer of this type.
        ///
        /// # Errors
        /// [`Fault::Shape`] if the operands do not match the layer.
        pub fn $name<G: Gemm + ?Sized>(gemm: &G, part: Part<'_>) -> Result<(), Fault> {
            run::<$number, G>(gemm, part)
        }
    )*};
}
entry_points!(int8: Int8, int16: Int16, float: Float);
