//! The hybrid forms of UNIDIRECTIONAL_SEQUENCE_LSTM and SVDF.

use bytemuck::{Pod, Zeroable};

use super::hybrid::{fit, quantize};
use crate::ops::lstm::{self, Unit};
use crate::ops::matvec::Factor;
use crate::ops::number::{Affine, Bounds};
use crate::ops::{svdf, walk};
use crate::{Fault, Gemm, Unaligned};

/// Units that are computed at a time. Their gates lie on the stack.
const BLOCK: usize = 16;

/// What a hybrid layer adds to the sizes of its float form.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Recurrence<S> {
    /// The scale of each matrix, in the file's order.
    pub scales: S,
    /// Those of an LSTM's cell state, or of an SVDF's output.
    pub bounds: Bounds<f32>,
    pub is_asymmetric: u32,
}

/// Floats that have been quantized.
struct Vector<'a> {
    stored: &'a [Unaligned<i8>],
    affine: Affine,
}

impl<'a> Vector<'a> {
    /// Takes a byte of `scratch` for each.
    fn new(floats: &[u8], asymmetric: u32, scratch: &mut &'a mut [u8]) -> Result<Self, Fault> {
        let stored = scratch.split_off_mut(..floats.len() / 4).ok_or(Fault::Shape)?;
        let affine = fit(floats, asymmetric != 0);
        quantize(floats, affine, stored)?;
        Ok(Self { stored: Unaligned::slice(stored), affine })
    }

    /// Adds its products with the rows of a matrix, from the `first` on, to at most a block of `totals`.
    fn add_products(
        &self,
        gemm: &impl Gemm,
        (matrix, scale): (&[u8], f32),
        first: usize,
        totals: &mut [f32],
    ) -> Result<(), Fault> {
        let (depth, mut sums) = (self.stored.len(), [0; BLOCK]);
        let rows = matrix.get(first.saturating_mul(depth)..).ok_or(Fault::Shape)?;
        let sums = walk::part_mut(&mut sums, 0, totals.len())?;
        i8::add_products(
            gemm,
            (self.stored, self.affine.zero as i16),
            Unaligned::slice(rows),
            sums,
        )?;
        let step = self.affine.scale * scale;
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += *sum as f32 * step);
        Ok(())
    }
}

/// An LSTM. `scratch` has a byte for each input of a frame, and for each unit.
pub fn lstm(
    gemm: &impl Gemm,
    (sizes, layer): (lstm::Sizes, Recurrence<[[f32; 4]; 2]>),
    tensors: lstm::Tensors<'_>,
    scratch: &mut [u8],
) -> Result<(), Fault> {
    let Recurrence { scales, bounds, is_asymmetric } = layer;
    let [frame, state] = [sizes.depth, sizes.units].map(|len| (len as usize).saturating_mul(4));
    let frames = walk::lines((tensors.input, frame), (tensors.output, state))?;
    for (index, (frame, output)) in frames.enumerate() {
        let batch = index as u32 / sizes.frames_in_a_row.max(1) % sizes.batches.max(1);
        let start = (batch as usize).saturating_mul(state);
        let hidden = walk::part_mut(tensors.hidden, start, state)?;
        let cells = Unaligned::<f32>::slice_mut(walk::part_mut(tensors.cell, start, state)?);
        let room = &mut &mut *scratch;
        let (frame, before) =
            (Vector::new(frame, is_asymmetric, room)?, Vector::new(hidden, is_asymmetric, room)?);

        let outputs = Unaligned::<f32>::slice_mut(output).chunks_mut(BLOCK);
        for (block, (cells, outputs)) in cells.chunks_mut(BLOCK).zip(outputs).enumerate() {
            let (first, mut gates) = (block * BLOCK, [[0.0; BLOCK]; 4]);
            for (gate, totals) in gates.iter_mut().enumerate() {
                let (totals, biases) = (&mut totals[..cells.len()], tensors.biases[gate]);
                let biases = walk::part(Unaligned::<f32>::slice(biases), first, totals.len())?;
                totals.iter_mut().zip(biases).for_each(|(total, bias)| *total = bias.get());
                frame.add_products(
                    gemm,
                    (tensors.from_input[gate], scales[0][gate]),
                    first,
                    totals,
                )?;
                before.add_products(
                    gemm,
                    (tensors.from_hidden[gate], scales[1][gate]),
                    first,
                    totals,
                )?;
            }
            for (unit, (cell, output)) in cells.iter_mut().zip(outputs).enumerate() {
                let next =
                    bounds.update(gates.each_ref().map(|gate| gate[unit % BLOCK]), cell.get());
                cell.set(next.0);
                output.set(next.1);
            }
        }
        walk::assign(output, hidden)?;
    }
    Ok(())
}

/// An SVDF. `scratch` has a byte for each input of a frame.
pub fn svdf(
    gemm: &impl Gemm,
    (sizes, layer): (svdf::Sizes, Recurrence<[f32; 2]>),
    tensors: svdf::Tensors<'_>,
    scratch: &mut [u8],
) -> Result<(), Fault> {
    let Recurrence { scales: [feature_scale, time_scale], bounds, is_asymmetric } = layer;
    let [frame, units] = [sizes.depth, sizes.units].map(|len| (len as usize).saturating_mul(4));
    let (memory, biases) = (sizes.memory.max(1) as usize, Unaligned::<f32>::slice(tensors.bias));
    let mut histories = Unaligned::<f32>::slice_mut(tensors.state).chunks_exact_mut(memory);
    for (frame, output) in walk::lines((tensors.input, frame), (tensors.output, units))? {
        let frame = Vector::new(frame, is_asymmetric, &mut &mut *scratch)?;
        let mut filters = tensors.time_weights.chunks_exact(memory).enumerate();
        for (unit, output) in Unaligned::<f32>::slice_mut(output).iter_mut().enumerate() {
            let mut total = 0.0;
            for _ in 0..sizes.rank {
                let ((filter, weights), history) =
                    filters.next().zip(histories.next()).ok_or(Fault::Shape)?;
                let mut feature = [0.0];
                frame.add_products(
                    gemm,
                    (tensors.feature_weights, feature_scale),
                    filter,
                    &mut feature,
                )?;
                history.copy_within(1.., 0);
                history[memory - 1].set(feature[0]);
                let terms = history.iter().zip(weights).map(|(x, &w)| x.get() * f32::from(w as i8));
                total += terms.sum::<f32>() * time_scale;
            }
            output.set(bounds.clamp(total + biases.get(unit).map_or(0.0, Unaligned::get)));
        }
    }
    Ok(())
}
