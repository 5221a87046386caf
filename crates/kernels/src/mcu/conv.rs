//! Convolution of `i8` values: some filters at a time meet every patch of the band.

use core::mem::MaybeUninit;

use super::Core;
use super::operands::Lines;
use super::patches::Patches;
use super::profile::{GROUP, MAX_STAGED, PACKED_GROUP, wide_bytes};
use super::project::{Filters, Projector, packed_stride, words};
use super::scaling::{Copied, Copies, limit};
use crate::portable::conv::patch_bytes;
use crate::{ConvJob, Fault, Layer, Precision, RowsMut};

#[inline(always)]
pub(crate) fn int8<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(1)?;
    grouped::<C, false>(&mut job, false)
}

#[inline(always)]
pub(crate) fn packed<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(1)?;
    grouped::<C, true>(&mut job, false)
}

/// Any `i8` layer that has passed its check, depthwise ones too.
///
/// Only a [`Pass`] lies on the stack under the loops. What sets it up has frames of its own.
#[inline(never)]
pub(super) fn grouped<C: Core, const PACKED: bool>(
    job: &mut ConvJob<'_>,
    is_depthwise: bool,
) -> Result<(), Fault> {
    let mut first = 0;
    while first < job.spec.output_channels() {
        let (place, derived) = (&mut MaybeUninit::uninit(), job.derived);
        let copies = &mut [Copied::uninit(); _];
        let pass = Pass::start::<C, PACKED>(place, job, is_depthwise, first)?;
        pass.scale::<C>(derived, copies)?;
        while pass.patches.row() < pass.output.range().end {
            pass.advance::<C>()?;
            // SAFETY: `start` has checked it, it has been scaled, and `advance` has aimed it.
            unsafe { pass.projector.run::<C, PACKED>(pass.wide) }?;
        }
        first = pass.projector.filters.units.end;
    }
    clamp_band::<C>(job)
}

/// One pass over the band, with a block of filters or with as many as are staged.
struct Pass<'a, 'job> {
    projector: Projector<'a>,
    patches: Patches<'a>,
    output: &'a mut RowsMut<'job>,
    /// The scratch for patches, and that for widened ones.
    room: &'a mut [u8],
    wide: &'a mut [u32],
}

impl<'a, 'job> Pass<'a, 'job> {
    /// Starts one in `place`, for the filters from the `first` on.
    #[inline(never)]
    fn start<'p, C: Core, const PACKED: bool>(
        place: &'p mut MaybeUninit<Self>,
        job: &'a mut ConvJob<'job>,
        is_depthwise: bool,
        first: usize,
    ) -> Result<&'p mut Self, Fault> {
        let (spec, arithmetic, constants) = (job.spec, &job.spec.arithmetic, &job.constants);
        let (depth, patch) = (spec.patch_len(), patch_bytes(spec));
        let group_outputs = spec.group_channels().1.max(1);
        let stages = !PACKED && (is_depthwise || arithmetic.precision() != Precision::Int8);
        let stride = if PACKED { packed_stride::<C>(Layer::Conv(spec))? } else { depth };

        let staged = (job.scratch.len() / 2 / depth.max(1)).min(group_outputs).min(MAX_STAGED);
        let staged = if stages { staged } else { 0 };
        let (scratch, stage) = job
            .scratch
            .split_at_mut_checked(job.scratch.len() - staged * depth)
            .ok_or(Fault::Shape)?;
        let wide = if C::PROFILE.widens { wide_bytes(depth) } else { 0 };
        let widened =
            (scratch.len() / (wide + patch).max(1)).min(if PACKED { PACKED_GROUP } else { GROUP });
        let (wide, room) = scratch
            .split_at_mut_checked(if patch == 0 { scratch.len() } else { wide * widened })
            .ok_or(Fault::Shape)?;
        let chunk = match room.len().checked_div(patch) {
            Some(fitting) => fitting - if C::PROFILE.widens { fitting % widened.max(1) } else { 0 },
            None => usize::MAX,
        };

        let (group, left) = (first / group_outputs, group_outputs - first % group_outputs);
        let units =
            first..first + left.min(if staged > 0 { staged } else { job.block.holding(depth) });
        let spacing = if is_depthwise { spec.output_channels } else { 0 };
        let rows = constants.weights.get(first * stride..).filter(|_| !stages);
        let mut filters =
            Filters { arithmetic, constants, units, depth, rows, spacing, is_asymmetric: false };
        if staged > 0 {
            stage_filters::<C>(&filters, stage)?;
            filters.rows = Some(stage);
        }
        let row = job.output.range().start;
        let patches = Patches::new::<i8>(spec, &job.input, (row, group), patch, chunk);
        let (projector, output) =
            (Projector::new(filters, spec.output_channels()), &mut job.output);
        if PACKED {
            projector.check_packed::<C>()?;
        }
        Ok(place.write(Self { projector, patches, output, room, wide: words(wide) }))
    }

    #[inline(never)]
    fn scale<C: Core>(&mut self, derived: &'a [u8], copies: &'a mut Copies) -> Result<(), Fault> {
        self.projector.scale::<C>(self.patches.spec.output_channels(), derived, copies)
    }

    /// Aims the projector at the next patches.
    #[inline(never)]
    fn advance<C: Core>(&mut self) -> Result<(), Fault> {
        let (output, pixels) = self.patches.peek::<i8>(self.output)?;
        let bytes = output.get_mut(self.projector.filters.units.start..).unwrap_or_default();
        self.projector.write_to(bytes, pixels)?;
        self.projector.read_from(self.patches.take::<C>(pixels, self.room)?)
    }
}

/// Writes filters as rows of bytes.
#[inline(always)]
fn stage_filters<C: Core>(filters: &Filters<'_>, mut stage: &mut [u8]) -> Result<(), Fault> {
    for unit in filters.units.clone() {
        let row = stage.split_off_mut(..filters.depth).ok_or(Fault::Shape)?;
        if filters.arithmetic.precision() == Precision::Int8 {
            // Filters of bytes are staged only in a depthwise layer.
            let from = filters.constants.weights.get(unit..).unwrap_or_default();
            C::copy(&Lines::new((from, filters.spacing.into()), (row, 1), 1, filters.depth)?);
        } else {
            (0..).zip(row).for_each(|(at, weight)| *weight = filters.weight(unit, at) as u8);
        }
    }
    Ok(())
}

/// Applies the activation, if the loops have only saturated.
pub(super) fn clamp_band<C: Core>(job: &mut ConvJob<'_>) -> Result<(), Fault> {
    let clamp = job.spec.arithmetic.clamp;
    if C::PROFILE.clamps || clamp == crate::Clamp::INT8 {
        return Ok(());
    }
    job.output.range().try_for_each(|row| job.output.row(row).map(|row| limit::<i8>(row, clamp)))
}
