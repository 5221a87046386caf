//! Depthwise convolution, read in place through a list of the taps that are not padding.

use core::mem::MaybeUninit;

use super::profile::MAX_TAPS;
use super::scaling::{Copied, copies_for};
use super::strips::{FLOAT_LANES, Strips};
use super::{Core, conv};
use crate::fault::{Fault, require};
use crate::number::{Float, Int16};
use crate::portable::{self, derived::Channels};
use crate::{ConvJob, Layer, Precision, Unaligned};

/// Most layers have no more taps, and a multiplier for each channel. They should not pay in stack for
/// the others.
const FEW_TAPS: usize = 15;

#[inline(always)]
pub(crate) fn int8<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(1)?;
    require(job.spec.groups == job.spec.input_channels)?;
    if !C::PROFILE.is_direct(job.spec) {
        return conv::grouped::<C, false>(&mut job, true);
    }
    direct::<C, i8>(&mut job)?;
    conv::clamp_band::<C>(&mut job)
}

#[inline(always)]
pub(crate) fn int16<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(2)?;
    let (spec, layer) = (job.spec, Layer::Depthwise(job.spec));
    require(spec.groups == spec.input_channels)?;
    if !(C::PROFILE.fills_lanes(spec) && fits_words(&job)?) {
        return portable::depthwise::depthwise::<Int16>(job);
    }
    job.derived = job.derived.get(..portable::derived::size(layer)).ok_or(Fault::Shape)?;
    direct::<C, i16>(&mut job)
}

#[inline(always)]
pub(crate) fn float<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(size_of::<f32>())?;
    let (spec, taps) = (job.spec, job.spec.y.filter() * job.spec.x.filter());
    require(spec.groups == spec.input_channels)?;
    let fills_lanes =
        spec.input_channels == spec.output_channels && spec.output_channels() >= FLOAT_LANES;
    // Rows are whole floats, so the first is aligned only if all are.
    let starts = [job.input.start(), job.output.start(), job.constants.weights.as_ptr()];
    let is_aligned = |start: *const u8| start.cast::<f32>().is_aligned();
    let bias = job.constants.bias;
    if !(C::HAS_FLOATS
        && fills_lanes
        && taps <= MAX_TAPS
        && starts.into_iter().all(is_aligned)
        && (bias.is_empty() || is_aligned(bias.as_ptr())))
    {
        return portable_float(job);
    }
    if taps <= FEW_TAPS {
        in_strips::<C, f32, FEW_TAPS, 0>(&mut job)
    } else {
        in_strips::<C, f32, MAX_TAPS, 0>(&mut job)
    }
}

/// Its frame stays off the stack of the usual way.
#[inline(never)]
fn portable_float(job: ConvJob<'_>) -> Result<(), Fault> {
    portable::depthwise::depthwise::<Float>(job)
}

/// Whether a 16x8 layer can be computed in 32 bits: no sum overflows, and every multiplier leaves
/// only the upper word of its product.
#[inline(never)]
fn fits_words(job: &ConvJob<'_>) -> Result<bool, Fault> {
    let channels = Channels::new::<Int16>(Layer::Depthwise(job.spec), &job.constants, job.derived)?;
    let is_small = |mantissa: i32, shift: i32| (-31..=-2).contains(&shift) || mantissa == 0;
    let mut multipliers = channels.mantissas.iter().zip(channels.shifts);
    let mut biases = Unaligned::<i64>::slice(channels.bias).iter();
    Ok(job.spec.arithmetic.precision() == Precision::Int16
        && is_small(channels.uniform.mantissa, channels.uniform.shift)
        && multipliers.all(|(mantissa, &shift)| is_small(mantissa.get(), (shift as i8).into()))
        && biases.all(|bias| (-1 << 30..1 << 30).contains(&bias.get())))
}

#[inline(always)]
fn direct<C: Core, T>(job: &mut ConvJob<'_>) -> Result<(), Fault> {
    const COPIES_FOR_16_LANES: usize = copies_for(16);

    match job.spec.y.filter() * job.spec.x.filter() {
        ..=FEW_TAPS if job.spec.arithmetic.per_channel() => in_strips::<C, T, FEW_TAPS, 0>(job),
        ..=FEW_TAPS => in_strips::<C, T, FEW_TAPS, COPIES_FOR_16_LANES>(job),
        _ => in_strips::<C, T, MAX_TAPS, COPIES_FOR_16_LANES>(job),
    }
}

/// Only the state of the walk lies on the stack under the loops. What moves it has frames of its own.
#[inline(never)]
fn in_strips<C: Core, T, const LIST: usize, const COPIES: usize>(
    job: &mut ConvJob<'_>,
) -> Result<(), Fault> {
    let (list, copies) = (&mut [MaybeUninit::uninit(); LIST], &mut [Copied::uninit(); COPIES]);
    let place = &mut MaybeUninit::uninit();
    let walk = Strips::start::<C, T>(place, job, list, copies)?;
    while let Some(strip) = walk.next::<C, T>()? {
        // SAFETY: the job has passed its check, and floats are aligned.
        unsafe {
            if size_of::<T>() == size_of::<f32>() {
                C::depthwise_floats(strip)
            } else {
                C::depthwise::<T>(strip)
            }
        };
    }
    Ok(())
}
