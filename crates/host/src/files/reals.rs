//! Real values as a tensor stores them.

use std::path::Path;

use arenite::model::Tensor;
use arenite::{Quantizer, TensorType};

use crate::error::{FileError, require};
use crate::values;

/// Quantizes the values of one file, and says so once if any is out of range. A wrong scaling
/// would otherwise give wrong answers without a sign.
pub(super) struct Reals {
    element: TensorType,
    quantizer: Option<Quantizer>,
    /// Until the message is given.
    file: Option<String>,
    notify: fn(&str),
}

impl Reals {
    pub(super) fn new(path: &Path, tensor: Tensor<'_>, notify: fn(&str)) -> Self {
        let file = Some(path.display().to_string());
        Self { element: tensor.element_type(), quantizer: Quantizer::of(&tensor), file, notify }
    }

    /// Appends the stored number that is nearest to `real`.
    pub(super) fn encode(&mut self, real: f64, bytes: &mut Vec<u8>) -> Result<(), FileError> {
        let Some(map) = self.quantizer else { return values::encode(self.element, real, bytes) };
        require!(!real.is_nan(), "NaN cannot be quantized; replace it");
        let real = real as f32;
        let [low, high] = [f32::MIN, f32::MAX].map(|end| map.dequantize(map.quantize(end)));
        // A range such as -1 to 1 often lacks its last step.
        let slack = 1.5 * map.scale();
        if let Some(file) = self.file.take_if(|_| !(low - slack..=high + slack).contains(&real)) {
            (self.notify)(&format!(
                "warning: {file}: values such as {real} are clipped, because the input holds \
                 {low} to {high}; scale them as in training"
            ));
        }
        values::encode(self.element, map.quantize(real).into(), bytes)
    }
}
