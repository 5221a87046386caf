//! What the portable kernels work out from a layer's constants, ahead of time.
//!
//! | Part | Bytes for each channel | Present |
//! |---|---|---|
//! | biases with the input's zero point folded in | 4 | in generous `i8` convolutions |
//! | mantissas | 4 | in layers quantized per channel |
//! | shifts | 1 | likewise |

use crate::fixed::Multiplier;
use crate::job::element;
use crate::number::{Int8, Number};
use crate::spec::require;
use crate::{Arithmetic, Budget, Constants, Fault, Layer, Precision, Unaligned};

/// The sizes of the folded biases, if the layer can have them, and of its multipliers.
#[inline]
fn parts(layer: Layer<'_>) -> (usize, usize) {
    let (arithmetic, channels) = (layer.arithmetic(), layer.channels());
    let folds = matches!(layer, Layer::Conv(_))
        && arithmetic.precision() == Precision::Int8
        && arithmetic.input_zero_point != 0;
    let scaled = arithmetic.per_channel() && arithmetic.precision() != Precision::Float32;
    (if folds { channels * 4 } else { 0 }, if scaled { channels.saturating_mul(5) } else { 0 })
}

pub(crate) fn size(layer: Layer<'_>, budget: Budget) -> usize {
    let (folded, multipliers) = parts(layer);
    if budget.is_frugal() { multipliers } else { folded + multipliers }
}

/// The sizes of the parts that `len` derived bytes hold.
#[inline]
fn parts_in(layer: Layer<'_>, len: usize) -> Result<(usize, usize), Fault> {
    let (folded, multipliers) = parts(layer);
    let spare = len.checked_sub(multipliers).ok_or(Fault::Shape)?;
    Ok((if spare >= folded { folded } else { 0 }, multipliers))
}

pub(crate) fn derive(
    layer: Layer<'_>,
    constants: Constants<'_>,
    derived: &mut [u8],
) -> Result<(), Fault> {
    let (arithmetic, channels) = (layer.arithmetic(), layer.channels());
    let (folded, multipliers) = parts_in(layer, derived.len())?;
    let (biases, rest) = derived.split_at_mut(folded);
    if folded > 0 {
        constants.check(Precision::Int8, channels, layer.depth())?;
        let filters = constants.weights.chunks(layer.depth());
        for (channel, (bias, filter)) in
            Unaligned::slice_mut(biases).iter_mut().zip(filters).enumerate()
        {
            let total = filter.iter().fold(0, |sum: i32, &w| sum.wrapping_add((w as i8).into()));
            let shift = total.wrapping_mul(Int8::input_offset(arithmetic).into());
            bias.set(shift.wrapping_add(element(constants.bias, channel)));
        }
    }
    if multipliers > 0 {
        require(constants.scales.len() / 4 >= channels)?;
        let (mantissas, shifts) = rest.split_at_mut(channels * 4);
        for (channel, (mantissa, shift)) in
            Unaligned::slice_mut(mantissas).iter_mut().zip(shifts).enumerate()
        {
            let multiplier = constants.multiplier(arithmetic, channel);
            mantissa.set(multiplier.mantissa);
            *shift = multiplier.shift.min(31) as u8;
        }
    }
    Ok(())
}

/// How each output channel's sum starts and ends.
pub(crate) struct Channels<'a> {
    pub(crate) arithmetic: &'a Arithmetic,
    /// The model's biases, or the folded ones.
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
        let (folded, multipliers) = parts_in(layer, derived.len())?;
        let (biases, rest) = derived.split_at(folded);
        let (mantissas, shifts) =
            rest[..multipliers].split_at(if multipliers > 0 { layer.channels() * 4 } else { 0 });
        let mut uniform = Multiplier::default();
        if N::QUANTIZED && multipliers == 0 {
            require(constants.scales.len() >= 4)?;
            uniform = constants.multiplier(arithmetic, 0);
        }
        let (bias, input_offset) =
            if folded > 0 { (biases, 0) } else { (constants.bias, N::input_offset(arithmetic)) };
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
