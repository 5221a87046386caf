//! Layers whose filters are [`Packing::Padded`].
//!
//! The portable drivers cannot read those. So where the usual loop lacks scratch, they go one patch at
//! a time here.

use core::ops::Range;

use super::dots::dots;
use super::lines::Pie;
use super::operands::rescale;
use crate::fault::{Fault, require};
use crate::job::element;
use crate::mcu::patches;
use crate::number::Int8;
use crate::portable::derived::Channels;
use crate::{Constants, ConvJob, DenseJob, Layer, Matrix, Packing};

pub(super) fn conv(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(1)?;
    let layer = Layer::Conv(job.spec);
    check(layer, &job.constants)?;
    if super::conv::conv(&mut job, layer, true)? { Ok(()) } else { conv_by_patches(&mut job) }
}

pub(super) fn dense(mut job: DenseJob<'_>) -> Result<(), Fault> {
    let rows = job.check(1)?;
    check(Layer::Dense(job.spec), &job.constants)?;
    if super::conv::dense(&mut job, rows, true)? { Ok(()) } else { dense_by_rows(&mut job) }
}

fn check(layer: Layer<'_>, constants: &Constants<'_>) -> Result<(), Fault> {
    let bytes = Packing::Padded.bytes(layer.channels(), layer.depth());
    require(Packing::Padded.fits(layer) && constants.weights.len() >= bytes)
}

#[inline(never)]
fn conv_by_patches(job: &mut ConvJob<'_>) -> Result<(), Fault> {
    let (layer, constants) = (Layer::Conv(job.spec), job.constants);
    let channels = &Channels::new::<Int8>(layer, &constants, job.derived)?;
    patches::for_each::<Pie, i8>(job, |units, patches, pixels, output| {
        (0..pixels).try_for_each(|pixel| {
            let rest = patches.bytes.get(pixel * patches.step..);
            let patch = rest.and_then(|rest| rest.get(..layer.depth())).ok_or(Fault::Shape)?;
            let output = output.get_mut(pixel * layer.channels()..).ok_or(Fault::Shape)?;
            project(channels, constants.weights, patch, units.clone(), output)
        })
    })
}

#[inline(never)]
fn dense_by_rows(job: &mut DenseJob<'_>) -> Result<(), Fault> {
    let channels = &Channels::new::<Int8>(Layer::Dense(job.spec), &job.constants, job.derived)?;
    let mut rows = job.input.chunks(job.spec.depth()).zip(job.output.chunks_mut(job.units.len()));
    rows.try_for_each(|(row, output)| {
        project(channels, job.constants.weights, row, job.units.clone(), output)
    })
}

/// Computes `units` of one patch, into the start of `output`.
fn project(
    channels: &Channels<'_>,
    weights: &[u8],
    patch: &[u8],
    units: Range<usize>,
    output: &mut [u8],
) -> Result<(), Fault> {
    const BLOCK: usize = 32;
    let stride = Packing::Padded.bytes(1, patch.len());
    let output = output.get_mut(..units.len()).ok_or(Fault::Shape)?;
    for (first, outputs) in units.step_by(BLOCK).zip(output.chunks_mut(BLOCK)) {
        let sums = &mut [0; BLOCK][..outputs.len()];
        (first..).zip(&mut *sums).for_each(|(unit, sum)| *sum = element(channels.bias, unit));
        let filters = bytemuck::cast_slice(&weights[first * stride..]);
        let filters = Matrix::new(filters, sums.len(), patch.len(), stride)?;
        dots(bytemuck::cast_slice(patch), channels.input_offset, filters, sums);
        for ((unit, &sum), output) in (first..).zip(&*sums).zip(outputs) {
            *output = rescale(channels, unit, sum);
        }
    }
    Ok(())
}
