//! Operators on frames of samples: the window, scaling for the transform, and overlap-add.

use arenite_audio::stages;
use arenite_kernels::ops::{elementwise, walk};
use arenite_kernels::{Fault, Unaligned};
use arenite_model::TensorType::{Float32, Int16, Int32};
use bytemuck::Pod;

use super::operands::{SHIFT, lines, option, require_elements, typed};
use crate::compile::{Lowered, Lowering, MISMATCH};
use crate::kernel::Band;
use crate::operators::declare::kernels;

kernels! {
    /// Its parameter is the fractional bits of the weights.
    Taper = 202, [Int16], |shift: u8, band| {
        let (input, weights) = (band.inputs.whole(0)?, band.inputs.whole(1)?);
        let taper = |sample, weight| stages::taper(sample, weight, (*shift).into());
        walk::lines((input, weights.len()), (band.output.row(0)?, weights.len()))?
            .try_for_each(|(frame, output)| elementwise::zip([frame, weights], output, taper))
    };
    Headroom = 203, [Int16], |_: (), band| {
        // As in TFLM, the magnitude of -32,768 wraps, and the samples before it are then forgotten.
        let louder = |peak: i16, sample: i16| match sample {
            _ if sample > peak => sample,
            _ if -i32::from(sample) > peak.into() => sample.wrapping_neg(),
            _ => peak,
        };
        let peak = elementwise::values(band.inputs.whole(0)?).fold(0, louder);
        walk::assign(&stages::headroom(peak).to_le_bytes(), band.output.row(0)?)
    };
    /// Shifts its first input left by its second.
    Amplify = 204, [Int16], |_: (), band| {
        let shift = elementwise::values::<u32>(band.inputs.whole(1)?).next().ok_or(Fault::Shape)?;
        let amplify = |sample: i16| sample.wrapping_shl(shift);
        elementwise::map(band.inputs.whole(0)?, band.output.row(0)?, amplify)
    };
    /// Its parameters are the samples in a frame and in a step.
    OverlapInt16 = 205, [Int16], |lens: [u32; 2], band| overlap_add(*lens, band, i16::saturating_add);
    OverlapFloat = 206, [Float32], |lens: [u32; 2], band| overlap_add(*lens, band, |a: f32, b| a + b);
}

/// The state holds, for each lane, the sums of a frame's length that are not yet complete.
fn overlap_add<T: Pod>(
    lens: [u32; 2],
    band: &mut Band<'_>,
    add: impl Fn(T, T) -> T,
) -> Result<(), Fault> {
    let [frame, step] = lens.map(|len| (len as usize).saturating_mul(size_of::<T>()).max(1));
    let kept = frame.checked_sub(step).ok_or(Fault::Shape)?;
    let mut frames = walk::lines((band.inputs.whole(0)?, frame), (band.output.row(0)?, step))?;
    let count = band.inputs.whole(0)?.len().checked_div(band.states[0].len()).unwrap_or(0);
    for sums in band.states[0].chunks_exact_mut(frame) {
        for (input, output) in frames.by_ref().take(count) {
            let terms = Unaligned::<T>::slice_mut(sums).iter_mut().zip(elementwise::values(input));
            terms.for_each(|(sum, sample)| sum.set(add(sum.get(), sample)));
            walk::assign(walk::part(sums, 0, step)?, output)?;
            sums.copy_within(step.., 0);
            walk::part_mut(sums, kept, step)?.fill(0);
        }
    }
    Ok(())
}

pub(crate) fn lower_window(cx: &mut Lowering<'_>) -> Lowered {
    let ([input, weights], [output]) = &typed(cx, [Int16; 2], [Int16])?;
    require_elements(output, input.elements())?;
    weights.damaged(MISMATCH).unless(input.elements().is_multiple_of(weights.elements()))?;
    let shift = option(cx, "shift", SHIFT)? as u8;
    cx.step::<Taper>(&shift).whole(input).whole(weights).writes(output)
}

pub(crate) fn lower_auto_scale(cx: &mut Lowering<'_>) -> Lowered {
    let ([input], [output, shift]) = &typed(cx, [Int16], [Int16, Int32])?;
    require_elements(output, input.elements())?;
    require_elements(shift, 1u32)?;
    cx.step::<Headroom>(&()).work(input.elements().into()).whole(input).writes(shift)?;
    cx.step::<Amplify>(&()).whole(input).whole(shift).writes(output)
}

pub(crate) fn lower_overlap_add(cx: &mut Lowering<'_>) -> Lowered {
    let element = if cx.input(0)?.element() == Float32 { Float32 } else { Int16 };
    let ([input], [output]) = &typed(cx, [element], [element])?;
    let (frames, frame) = lines(input)?;
    let [.., frames_in_lane, _] = *input.shape() else {
        return Err(input.form("it needs an axis of frames and an axis of samples"));
    };
    let step = option(cx, "frame_step", 1..=frame)?;
    require_elements(output, frames * step)?;
    let sums = cx.variable(input.bytes() / frames_in_lane.max(1), 0);
    let step = match element {
        Float32 => cx.step::<OverlapFloat>(&[frame, step]),
        _ => cx.step::<OverlapInt16>(&[frame, step]),
    };
    step.whole(input).state(sums).writes(output)
}
