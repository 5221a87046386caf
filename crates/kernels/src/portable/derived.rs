//! What the portable kernels work out from a layer's constants, ahead of time.
//!
//! A layer that is quantized per channel gets all its mantissas, and then a byte for each shift.
//! Folding zero points into biases would take the total past TFLM's eight bytes a channel.

use crate::fault::require;
use crate::multiplier::{Multiplier, Ratio};
use crate::number::Number;
use crate::{Arithmetic, Constants, Fault, Layer, Precision, Unaligned};

#[inline]
pub(crate) fn size(layer: Layer<'_>) -> usize {
    let arithmetic = layer.arithmetic();
    let scaled = arithmetic.per_channel() && arithmetic.precision() != Precision::Float32;
    if scaled { layer.channels().saturating_mul(5) } else { 0 }
}

pub(crate) fn derive(
    layer: Layer<'_>,
    constants: Constants<'_>,
    derived: &mut [u8],
) -> Result<(), Fault> {
    let derived = derived.get_mut(..size(layer)).ok_or(Fault::Shape)?;
    if derived.is_empty() {
        return Ok(());
    }
    let (arithmetic, channels) = (layer.arithmetic(), layer.channels());
    let scales = Unaligned::<f32>::slice(constants.scales).get(..channels).ok_or(Fault::Shape)?;
    let (mantissas, shifts) = derived.split_at_mut_checked(channels * 4).ok_or(Fault::Shape)?;
    let ratio = Ratio::new(arithmetic.input_scale, arithmetic.output_scale);
    for ((mantissa, shift), scale) in
        Unaligned::slice_mut(mantissas).iter_mut().zip(shifts).zip(scales)
    {
        let multiplier = ratio.times(scale.get());
        mantissa.set(multiplier.mantissa);
        *shift = multiplier.shift.min(31) as u8;
    }
    Ok(())
}

/// How each output channel's sum starts and ends.
pub(crate) struct Channels<'a> {
    pub(crate) arithmetic: &'a Arithmetic,
    /// The model's biases, unless a backend has folded the input's zero point into its own.
    pub(crate) bias: &'a [u8],
    /// What is still to be added to each input: zero once it is folded into the biases.
    pub(crate) input_offset: i16,
    /// Empty, as are the shifts, if all channels share `uniform`.
    pub(crate) mantissas: &'a [Unaligned<i32>],
    pub(crate) shifts: &'a [u8],
    pub(crate) uniform: Multiplier,
}

impl<'a> Channels<'a> {
    #[inline]
    pub(crate) fn new<N: Number>(
        layer: Layer<'a>,
        constants: &Constants<'a>,
        derived: &'a [u8],
    ) -> Result<Self, Fault> {
        let arithmetic = layer.arithmetic();
        let derived = derived.get(..size(layer)).ok_or(Fault::Shape)?;
        let (mantissas, shifts) =
            derived.split_at(if derived.is_empty() { 0 } else { layer.channels() * 4 });
        let mut uniform = Multiplier::default();
        if N::QUANTIZED && derived.is_empty() {
            require(constants.scales.len() >= 4)?;
            uniform = constants.multiplier(arithmetic, 0);
        }
        let (bias, input_offset) = (constants.bias, N::input_offset(arithmetic));
        let mantissas = Unaligned::slice(mantissas);
        Ok(Self { arithmetic, bias, input_offset, mantissas, shifts, uniform })
    }

    #[inline(always)]
    pub(crate) fn multiplier(&self, channel: usize) -> Multiplier {
        match (self.mantissas.get(channel), self.shifts.get(channel)) {
            (Some(mantissa), Some(&shift)) => {
                Multiplier { mantissa: mantissa.get(), shift: (shift as i8).into() }
            }
            _ => self.uniform,
        }
    }
}
