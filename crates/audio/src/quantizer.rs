//! From features to a model's input.

use crate::{Error, FrontEnd};

/// Turns a feature into the `int8` that stands for its [real value](FrontEnd::FEATURE_UNIT).
///
/// ```
/// let quantizer = arenite_audio::Quantizer::new(26.0 / 255.0, -128)?;
/// assert_eq!([0, 334, 666, 1000].map(|feature| quantizer.quantize(feature)), [-128, 0, 127, 127]);
/// # Ok::<(), arenite_audio::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Quantizer {
    /// The input's steps for each of a feature's.
    multiplier: u64,
    zero_point: i8,
}

const FRACTION_BITS: u32 = 32;

impl Quantizer {
    /// Takes the quantization of the model's input. In a constant, it links no floating point.
    ///
    /// # Errors
    /// If `scale` is not a positive, finite number.
    pub const fn new(scale: f32, zero_point: i8) -> Result<Self, Error> {
        if !(scale > 0.0 && scale.is_finite()) {
            return Err(Error::Scale);
        }
        // From 256 on, every feature but 0 saturates.
        let ratio = (FrontEnd::FEATURE_UNIT as f64 / scale as f64).min(256.0);
        Ok(Self { multiplier: (ratio * (1u64 << FRACTION_BITS) as f64) as u64, zero_point })
    }

    /// The nearest stored value. Features beyond the input's range saturate.
    pub const fn quantize(&self, feature: u16) -> i8 {
        let half = 1 << (FRACTION_BITS - 1);
        let steps = (feature as u64 * self.multiplier + half) >> FRACTION_BITS;
        self.zero_point.saturating_add_unsigned(if steps > 255 { 255 } else { steps as u8 })
    }
}
