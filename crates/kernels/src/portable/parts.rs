//! A dense layer that takes its one row of input a part at a time.

use bytemuck::Pod;

use super::dense::projection;
use super::project::{Inputs, Multiply};
use crate::{DensePart, DenseSpec, Fault, Gemm, Unaligned};

/// The sums of a layer in its carry.
#[inline(always)]
pub(crate) fn sums<'a, T: Pod>(
    spec: &DenseSpec,
    carry: &'a mut [u8],
) -> Result<&'a mut [T], Fault> {
    let bytes = carry.get_mut(..(spec.units as usize).saturating_mul(size_of::<T>()));
    bytes.and_then(|bytes| bytemuck::try_cast_slice_mut(bytes).ok()).ok_or(Fault::Shape)
}

pub(crate) fn dense<N: Multiply, G: Gemm + ?Sized>(
    gemm: &G,
    part: DensePart<'_>,
) -> Result<(), Fault> {
    let (is_last, units) = (part.check(N::BYTES)?, 0..part.spec.units as usize);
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
