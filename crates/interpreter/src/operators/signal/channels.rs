//! From a spectrum to features: energy, the filter bank, and the stages that work on its channels.

use arenite_audio::stages::{self, GAIN_TABLE_LEN, NoiseFilter};
use arenite_kernels::ops::elementwise::{self, values};
use arenite_kernels::ops::walk;
use arenite_kernels::{Fault, Unaligned};
use arenite_model::TensorType::{Int16, Int32, Uint32, Uint64};
use bytemuck::{Pod, Zeroable};

use super::operands::{ANY, FLAG, POSITIVE, SHIFT, WIDE_SHIFT, option, require_elements, typed};
use crate::compile::{Lowered, Lowering, MISMATCH};
use crate::kernel::Band;
use crate::operators::declare::kernels;

/// A [`NoiseFilter`], as programs store it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Noise {
    weights: [[u32; 2]; 2],
    floor: u32,
    weight_bits: u8,
    estimate_bits: u8,
    clamps: u8,
}

impl Noise {
    fn filter(&self) -> NoiseFilter {
        NoiseFilter {
            weights: self.weights,
            floor: self.floor,
            weight_bits: self.weight_bits.into(),
            estimate_bits: self.estimate_bits.into(),
            clamps: self.clamps != 0,
        }
    }
}

kernels! {
    /// Its parameters are the first bin and the number of bins.
    Energy = 213, [Uint32], |bins: [u32; 2], band| {
        // A bin and its energy are equally wide.
        let [start, len] = bins.map(|count| (count as usize).saturating_mul(size_of::<u32>()));
        let output = band.output.row(0)?;
        output.fill(0);
        let spectrum = walk::part(band.inputs.whole(0)?, start, len)?;
        elementwise::map(spectrum, walk::part_mut(output, start, len)?, stages::energy)
    };
    FilterBank = 214, [Uint64], |_: (), band| filter_bank(band);
    /// The square root of its first input, shifted right by its second.
    Amplitude = 215, [Uint32], |_: (), band| {
        let shift = values::<u32>(band.inputs.whole(1)?).next().ok_or(Fault::Shape)?;
        let shift = SHIFT.contains(&shift).then_some(shift).ok_or(Fault::Domain)?;
        let amplitude = |energy| stages::amplitude(energy) >> shift;
        elementwise::map(band.inputs.whole(0)?, band.output.row(0)?, amplitude)
    };
    /// Updates the estimates in its state, and writes a copy.
    FollowNoise = 216, [Uint32], |noise: Noise, band| {
        let (filter, estimates) = (noise.filter(), Unaligned::<u32>::slice_mut(band.states[0]));
        let channels = estimates.iter_mut().zip(values(band.inputs.whole(0)?));
        for (channel, (estimate, level)) in channels.enumerate() {
            estimate.set(filter.follow(channel, level, estimate.get()));
        }
        walk::assign(band.states[0], band.output.row(0)?)
    };
    SubtractNoise = 217, [Uint32], |noise: Noise, band| {
        let (filter, inputs) = (noise.filter(), [band.inputs.whole(0)?, band.inputs.whole(1)?]);
        elementwise::zip(inputs, band.output.row(0)?, |level, noise| filter.subtract(level, noise))
    };
    /// Its parameter is the shift after the gain.
    Normalize = 218, [Uint32], |shift: u8, band| {
        let [levels, noise, gains] = band.inputs.three_from(0)?;
        let gains = Unaligned::<i16>::slice(gains);
        let gain = |index: usize| gains.get(index).map_or(0, Unaligned::get);
        let normalize = |level, noise| stages::normalize(level, noise, (*shift).into(), gain);
        elementwise::zip([levels, noise], band.output.row(0)?, normalize)
    };
    /// Its parameters are the shift before and the scale after.
    Logarithm = 219, [Int16], |params: [u32; 2], band| {
        let [shift, scale] = *params;
        elementwise::map(band.inputs.whole(0)?, band.output.row(0)?, |level: u32| {
            i16::try_from(stages::logarithm(level.wrapping_shl(shift), scale)).unwrap_or(i16::MAX)
        })
    };
}

/// The spectrum is cut into one more band than there are channels. A channel's filter rises over one
/// band and falls over the next.
fn filter_bank(band: &mut Band<'_>) -> Result<(), Fault> {
    let [energies, falling, rising] = band.inputs.three_from(0)?;
    let [first_bins, first_weights, widths] = band.inputs.three_from(3)?.map(values::<i16>);
    let mut channels = Unaligned::<u64>::slice_mut(band.output.row(0)?).iter_mut();
    let mut risen = None;
    for ((first_bin, first_weight), width) in first_bins.zip(first_weights).zip(widths) {
        let sum = |weights| weigh(energies, first_bin, weights, first_weight, width);
        if let Some(risen) = risen.replace(sum(rising)?) {
            channels.next().ok_or(Fault::Shape)?.set(sum(falling)?.wrapping_add(risen));
        }
    }
    Ok(())
}

fn weigh(
    energies: &[u8],
    first_bin: i16,
    weights: &[u8],
    first_weight: i16,
    width: i16,
) -> Result<u64, Fault> {
    fn run<T: Pod>(bytes: &[u8], first: i16, width: i16) -> Option<&[Unaligned<T>]> {
        Unaligned::slice(bytes).get(usize::try_from(first).ok()?..)?.get(..width.try_into().ok()?)
    }
    let energies = run::<u32>(energies, first_bin, width).ok_or(Fault::Index)?;
    let weights = run::<i16>(weights, first_weight, width).ok_or(Fault::Index)?;
    // At most 2¹⁵ terms of 47 bits.
    let terms = energies.iter().zip(weights).map(|(e, w)| i64::from(e.get()) * i64::from(w.get()));
    Ok(terms.sum::<i64>().cast_unsigned())
}

pub(crate) fn lower_energy(cx: &mut Lowering<'_>) -> Lowered {
    let ([input], [output]) = &typed(cx, [Int16], [Uint32])?;
    let end = option(cx, "end_index", 0..=output.elements().min(input.elements() / 2))?;
    let start = option(cx, "start_index", ANY)?.min(end);
    cx.step::<Energy>(&[start, end - start]).whole(input).writes(output)
}

pub(crate) fn lower_filter_bank(cx: &mut Lowering<'_>) -> Lowered {
    let (inputs, [output]) = &typed(cx, [Uint32, Int16, Int16, Int16, Int16, Int16], [Uint64])?;
    let [_, falling, rising, bands @ ..] = inputs;
    let channels = option(cx, "num_channels", POSITIVE)?;
    require_elements(output, channels)?;
    bands.iter().try_for_each(|list| require_elements(list, channels + 1))?;
    let work = u64::from(falling.elements()) + u64::from(rising.elements());
    let step = cx.step::<FilterBank>(&()).work(work);
    inputs.iter().fold(step, |step, input| step.whole(input)).writes(output)
}

pub(crate) fn lower_square_root(cx: &mut Lowering<'_>) -> Lowered {
    let ([input, shift], [output]) = &typed(cx, [Uint64, Int32], [Uint32])?;
    require_elements(shift, 1u32)?;
    require_elements(output, input.elements())?;
    cx.step::<Amplitude>(&()).whole(input).whole(shift).writes(output)
}

pub(crate) fn lower_subtraction(cx: &mut Lowering<'_>) -> Lowered {
    let ([input], [output, estimates]) = &typed(cx, [Uint32], [Uint32; 2])?;
    let channels = option(cx, "num_channels", POSITIVE)?;
    [input, output, estimates].iter().try_for_each(|tensor| require_elements(tensor, channels))?;
    let weight = |key| option(cx, key, ANY);
    let noise = Noise {
        weights: [
            [weight("smoothing")?, weight("one_minus_smoothing")?],
            [weight("alternate_smoothing")?, weight("alternate_one_minus_smoothing")?],
        ],
        floor: weight("min_signal_remaining")?,
        weight_bits: option(cx, "spectral_subtraction_bits", WIDE_SHIFT)? as u8,
        estimate_bits: option(cx, "smoothing_bits", SHIFT)? as u8,
        clamps: option(cx, "clamping", FLAG)? as u8,
    };
    let state = cx.variable(estimates.bytes(), 0);
    cx.step::<FollowNoise>(&noise).whole(input).state(state).writes(estimates)?;
    cx.step::<SubtractNoise>(&noise).whole(input).whole(estimates).writes(output)
}

pub(crate) fn lower_pcan(cx: &mut Lowering<'_>) -> Lowered {
    let ([input, noise, gains], [output]) = &typed(cx, [Uint32, Uint32, Int16], [Uint32])?;
    [noise, output].iter().try_for_each(|tensor| require_elements(tensor, input.elements()))?;
    gains.damaged(MISMATCH).unless(gains.elements() as usize >= GAIN_TABLE_LEN)?;
    let shift = option(cx, "snr_shift", WIDE_SHIFT)? as u8;
    cx.step::<Normalize>(&shift).whole(input).whole(noise).whole(gains).writes(output)
}

pub(crate) fn lower_log(cx: &mut Lowering<'_>) -> Lowered {
    let ([input], [output]) = &typed(cx, [Uint32], [Int16])?;
    require_elements(output, input.elements())?;
    let params = [option(cx, "input_correction_bits", SHIFT)?, option(cx, "output_scale", ANY)?];
    cx.step::<Logarithm>(&params).whole(input).writes(output)
}
