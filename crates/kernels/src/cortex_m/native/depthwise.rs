//! Depthwise convolution, read in place through a list of the taps that are not padding.

use core::mem::MaybeUninit;

use super::operands::{Copies, Quantization, Strip, Tap};
use super::window::{Finder, alike, source};
use super::{Core, conv};
use crate::cortex_m::plan::TAPS;
use crate::fault::require;
use crate::{ConvJob, ConvSpec, Fault, Layer};

#[inline(always)]
pub(in crate::cortex_m) fn int8<C: Core>(mut job: ConvJob<'_>) -> Result<(), Fault> {
    /// Most layers have no more taps, and should not pay in stack for those that do.
    const FEW: usize = 15;

    #[inline(never)]
    fn with_list<C: Core, const N: usize>(job: &mut ConvJob<'_>) -> Result<(), Fault> {
        direct::<C>(job, &mut [MaybeUninit::uninit(); N])
    }

    job.check(1)?;
    let spec = job.spec;
    require(spec.groups == spec.input_channels)?;
    match C::TRAITS.is_direct(spec) {
        true if spec.patch_len() <= FEW => with_list::<C, FEW>(&mut job),
        true => with_list::<C, TAPS>(&mut job),
        false => conv::grouped::<C>(&mut job, Layer::Depthwise(spec)),
    }
}

#[inline(never)]
fn direct<C: Core>(job: &mut ConvJob<'_>, list: &mut [MaybeUninit<Tap>]) -> Result<(), Fault> {
    let ConvSpec { y: rows, x: across, .. } = job.spec;
    let mut copies = MaybeUninit::<Copies<16>>::uninit();
    let quantization = Quantization::new::<C, _>(
        Layer::Depthwise(job.spec),
        &job.constants,
        job.derived,
        &mut copies,
    )?;
    let (channels, width) = (usize::from(job.spec.output_channels), across.output as usize);
    let (lanes, whole) = (C::TRAITS.lanes, channels - channels % C::TRAITS.lanes);
    let (line, spacing) =
        (usize::from(across.filter) * channels, usize::from(across.dilation) * channels);
    let mut finder = Finder::new(&job.input);
    let mut strip = Strip {
        scaling: quantization.scaling,
        taps: list.as_ptr().cast(),
        tap_count: 0,
        channels: (0..whole).into(),
        offset: quantization.offset.into(),
        input_step: usize::from(across.stride) * channels,
        output: core::ptr::null_mut(),
        output_step: channels,
        pixels: 0,
    };
    for row in job.output.range() {
        let (output, (image, y)) = (job.output.row(row)?, rows.locate(row));
        let (taps_y, mut x) = (rows.taps(y), 0);
        while x < width {
            let (taps_x, pixels) = alike(across, x, width);
            let (start, mut count) = (source(across, x, taps_x.start).wrapping_mul(channels), 0);
            for tap_y in taps_y.clone() {
                let input = finder.find(image.wrapping_add(source(rows, y, tap_y)))?;
                let first = tap_y * line + taps_x.start * channels;
                let mut input = input.as_ptr().wrapping_add(start);
                let mut weights = job.constants.weights.as_ptr().wrapping_add(first);
                for tap in list.get_mut(count..count + taps_x.len()).ok_or(Fault::Shape)? {
                    tap.write(Tap { input, weights });
                    (input, weights) =
                        (input.wrapping_add(spacing), weights.wrapping_add(channels));
                }
                count += taps_x.len();
            }
            (strip.taps, strip.tap_count, strip.pixels) = (list.as_ptr().cast(), count, pixels);
            strip.output = output.as_mut_ptr().wrapping_add(x * channels);
            // Channels that are left over take lanes that overlap those before them.
            for is_rest in (0..1 + usize::from(whole < channels)).map(|part| part == 1) {
                if whole < channels {
                    let part = if is_rest { channels - lanes..channels } else { 0..whole };
                    (strip.scaling, strip.channels) =
                        (quantization.scaling.skip(part.start), part.into());
                }
                // SAFETY: the job's check has matched rows and constants with the layer, and no
                // listed tap reads padding for any of these pixels.
                unsafe { C::depthwise(&strip) };
            }
            x += pixels;
        }
    }
    conv::clamp_band::<C>(job)
}
