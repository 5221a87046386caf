//! A dense layer that takes its one row of input a part at a time. Not a promised interface.

use bytemuck::Pod;

use crate::fault::require;
use crate::number::{Float, Int8, Int16};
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

fn run<N: Multiply, G: Gemm + ?Sized>(gemm: &G, part: Part<'_>) -> Result<(), Fault> {
    let (spec, units) = (part.spec, 0..part.spec.units as usize);
    let precision = spec.arithmetic.precision();
    require(precision.value_bytes() == N::BYTES)?;
    part.constants.check(precision, units.end, spec.depth as usize)?;
    let layer = projection::<N, G>(gemm, spec, &part.constants, part.derived)?;
    let sums = aligned::<N::Sum>(part.carry.get_mut(..carry_bytes(spec)))?;
    let depth = part.input.len() / N::BYTES;
    let end = part.position.saturating_add(depth);
    require(depth > 0 && end <= layer.depth)?;
    if part.position == 0 {
        layer.start::<N>(&units, sums);
    }
    let inputs = Inputs { bytes: part.input, rows: 1, depth, stride: depth };
    layer.accumulate::<N>(inputs, &units, part.position, sums)?;
    if end == layer.depth {
        let output = Unaligned::slice_mut(part.output);
        require(output.len() == units.end)?;
        layer.finish::<N>(&units, sums, output, units.end);
    }
    Ok(())
}

fn aligned<T: Pod>(bytes: Option<&mut [u8]>) -> Result<&mut [T], Fault> {
    bytes.and_then(|bytes| bytemuck::try_cast_slice_mut(bytes).ok()).ok_or(Fault::Shape)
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
