//! Depthwise convolution, read in place through a list of the taps that are not padding.

use core::mem::MaybeUninit;

use super::operands::{Strip, Tap};
use super::scaling::{Copies, Scaling};
use super::window::{self, Finder, alike, source};
use super::{Core, conv};
use crate::cortex_m::plan::TAPS;
use crate::fault::{Fault, require};
use crate::number::Int16;
use crate::portable::{self, derived::Channels};
use crate::{ConvJob, ConvSpec, Layer, Precision, Unaligned};

#[inline(always)]
pub(in crate::cortex_m) fn int8<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(1)?;
    require(job.spec.groups == job.spec.input_channels)?;
    if !C::TRAITS.is_direct(job.spec) {
        return conv::grouped::<C>(&mut job, true);
    }
    direct::<C, i8>(&mut job)?;
    conv::clamp_band::<C>(&mut job)
}

#[inline(always)]
pub(in crate::cortex_m) fn int16<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(2)?;
    let (spec, layer) = (job.spec, Layer::Depthwise(job.spec));
    require(spec.groups == spec.input_channels)?;
    if !(C::TRAITS.fills_lanes(spec) && fits_words(&job)?) {
        return portable::depthwise::depthwise::<Int16>(job);
    }
    job.derived = job.derived.get(..portable::derived::size(layer)).ok_or(Fault::Shape)?;
    direct::<C, i16>(&mut job)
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
    /// Most layers have no more taps, and a multiplier for each channel. They should not pay in
    /// stack for the others.
    const FEW: usize = 15;
    /// Room for sixteen channels.
    const COPIES: usize = 5;

    #[inline(never)]
    fn with_room<C: Core, T, const LIST: usize, const COPIES: usize>(
        job: &mut ConvJob<'_>,
    ) -> Result<(), Fault> {
        in_strips::<C, T>(job, &mut [MaybeUninit::uninit(); LIST], &mut [Copies::uninit(); COPIES])
    }

    match job.spec.y.filter() * job.spec.x.filter() {
        ..=FEW if job.spec.arithmetic.per_channel() => with_room::<C, T, FEW, 0>(job),
        ..=FEW => with_room::<C, T, FEW, COPIES>(job),
        _ => with_room::<C, T, TAPS, COPIES>(job),
    }
}

#[inline(never)]
fn in_strips<C: Core, T>(
    job: &mut ConvJob<'_>,
    list: &mut [MaybeUninit<Tap>],
    copies: &mut [Copies],
) -> Result<(), Fault> {
    let ConvSpec { y: rows, x: across, arithmetic, .. } = job.spec;
    let (channels, width, lanes) = (job.spec.output_channels(), across.output(), C::TRAITS.lanes);
    let (pixel, whole) = (channels * size_of::<T>(), channels - channels % lanes);
    let mut finder = Finder::new(&job.input);
    let mut strip = Strip {
        scaling: MaybeUninit::uninit(),
        taps: list.as_ptr().cast(),
        tap_count: 0,
        channels: [0, whole],
        offset: 0,
        input_step: across.stride().wrapping_mul(pixel),
        output: core::ptr::null_mut(),
        output_step: pixel,
        pixels: 0,
    };
    strip.offset = Scaling::write::<C>(
        &mut strip.scaling,
        arithmetic,
        channels,
        &job.constants,
        job.derived,
        copies,
    )?;
    for row in job.output.range() {
        let (output, (image, y)) = (job.output.row(row)?, rows.locate(row));
        let (taps_y, mut x) = (window::taps(rows, y), 0);
        while x < width {
            let (taps_x, pixels) = alike(across, x, width);
            let (start, mut count) = (source(across, x, taps_x.start).wrapping_mul(pixel), 0);
            let (taps, spacing) =
                (taps_x.end - taps_x.start, across.dilation().wrapping_mul(pixel));
            for tap_y in taps_y.clone() {
                let input = finder.find(image.wrapping_add(source(rows, y, tap_y)))?;
                let first = (tap_y * across.filter() + taps_x.start) * channels;
                let mut input = input.as_ptr().wrapping_add(start);
                let mut weights = job.constants.weights.as_ptr().wrapping_add(first);
                for tap in list.get_mut(count..count + taps).ok_or(Fault::Shape)? {
                    tap.write(Tap { input, weights });
                    (input, weights) =
                        (input.wrapping_add(spacing), weights.wrapping_add(channels));
                }
                count += taps;
            }
            (strip.taps, strip.tap_count, strip.pixels) = (list.as_ptr().cast(), count, pixels);
            strip.output = output.as_mut_ptr().wrapping_add(x * pixel);
            // SAFETY: the job's check has matched rows and constants with the layer, and no listed
            // tap reads padding for any of these pixels.
            unsafe { C::depthwise::<T>(&strip) };
            if whole < channels {
                // Channels that are left over take lanes that overlap those before them.
                strip.channels = [channels - lanes, channels];
                // SAFETY: as above, and the scaling has been written.
                unsafe {
                    strip.scaling.assume_init_mut().skip(channels - lanes);
                    C::depthwise::<T>(&strip);
                    strip.scaling.assume_init_mut().skip(lanes.wrapping_sub(channels));
                }
                strip.channels = [0, whole];
            }
            x += pixels;
        }
    }
    Ok(())
}
