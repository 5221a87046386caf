//! Numbers as a tensor stores them.

use arenite::{Quantizer, TensorType};

use super::conversion::Pixels;
use crate::error::{FileError, refuse, require};
use crate::{Port, values};

/// Stores numbers for one input, and notices those out of its range. A wrong scaling would
/// otherwise give wrong answers without a sign.
#[derive(Clone, Debug)]
pub(crate) struct Encoder {
    element: TensorType,
    /// If the numbers are real values, and the input is quantized.
    quantizer: Option<Quantizer>,
    /// If they are pixels: what 0 and 255 stand for.
    black_and_white: Option<(f64, f64)>,
    clipped: Option<f32>,
    has_warned: bool,
}

impl Encoder {
    /// For the numbers that the input stores.
    pub(crate) fn stored(port: &Port) -> Self {
        let element = port.element_type;
        Self { element, quantizer: None, black_and_white: None, clipped: None, has_warned: false }
    }

    /// For the real values that those stand for.
    pub(crate) fn real(port: &Port) -> Self {
        Self { quantizer: port.quantizer, ..Self::stored(port) }
    }

    /// For pixels from 0 to 255, which may have fractions.
    pub(super) fn pixels(port: &Port, pixels: Option<Pixels>) -> Result<Self, FileError> {
        let (encoder, range) = match (pixels.unwrap_or(Pixels::Stored), port.element_type) {
            (Pixels::Stored, TensorType::Int8) => (Self::stored(port), (-128.0, 127.0)),
            (Pixels::Stored, TensorType::Uint8) => (Self::stored(port), (0.0, 255.0)),
            (Pixels::Stored, element) => refuse!(
                "the input takes {element}, which leaves open what black and white are; pass \
                 --pixels 0..1, -1..1 or 0..255"
            ),
            (Pixels::Byte, _) => (Self::real(port), (0.0, 255.0)),
            (Pixels::Unit, _) => (Self::real(port), (0.0, 1.0)),
            (Pixels::Signed, _) => (Self::real(port), (-1.0, 1.0)),
        };
        Ok(Self { black_and_white: Some(range), ..encoder })
    }

    /// What black and white become, if it is for pixels.
    pub(super) fn describe(&self, port: &Port) -> Option<String> {
        let (black, white) = self.black_and_white?;
        Some(match port.quantizer.filter(|_| self.quantizer.is_none()) {
            Some(map) => {
                let [low, high] = [black, white].map(|end| map.dequantize(end as i32));
                format!(
                    "black to white is stored {black} to {white}, which stand for {low} to {high}"
                )
            }
            None => format!("black to white is {black} to {white}"),
        })
    }

    /// Appends the stored number for `number`.
    pub(crate) fn encode(&mut self, mut number: f64, bytes: &mut Vec<u8>) -> Result<(), FileError> {
        if let Some((black, white)) = self.black_and_white {
            number = black + number * (white - black) / 255.0;
            // Only a pixel of 16 bits falls between two stored values.
            if self.quantizer.is_none()
                && self.element != TensorType::Float32
                && white - black > 2.0
            {
                number = number.round();
            }
        }
        let Some(map) = self.quantizer else { return values::encode(self.element, number, bytes) };
        require!(!number.is_nan(), "NaN cannot be quantized; replace it");
        let (real, stored) = (number as f32, map.quantize(number as f32));
        // A range such as -1 to 1 often lacks its last step.
        let is_at_an_end = stored == map.quantize(f32::MIN) || stored == map.quantize(f32::MAX);
        if is_at_an_end && (real - map.dequantize(stored)).abs() > 1.5 * map.scale() {
            self.clipped.get_or_insert(real);
        }
        values::encode(self.element, stored.into(), bytes)
    }

    /// Says once that values have been clipped.
    pub(crate) fn take_warning(&mut self) -> Option<String> {
        let (map, real) = self.quantizer.zip(self.clipped).filter(|_| !self.has_warned)?;
        self.has_warned = true;
        let [low, high] = [f32::MIN, f32::MAX].map(|end| map.dequantize(map.quantize(end)));
        Some(format!(
            "warning: values such as {real} are clipped, because the input holds {low} to {high}; \
             scale them as in training"
        ))
    }
}
