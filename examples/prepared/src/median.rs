//! A custom operator with state, scratch and a reset.

use arenite::{CustomCall, CustomNeeds, CustomOperator, Signature, TensorType};

/// The median of each channel's last samples. Its one byte of options is their number.
pub(crate) struct RunningMedian;

impl CustomOperator for RunningMedian {
    fn name(&self) -> &str {
        "RunningMedian"
    }

    fn prepare(&self, signature: &Signature<'_>) -> Result<CustomNeeds, &'static str> {
        let &[window @ 1..=255] = signature.options() else {
            return Err("its window is not one positive byte");
        };
        let form =
            |tensor: arenite::model::Tensor<'_>| (tensor.element_type(), tensor.byte_count());
        match (signature.input(0).map(form), signature.output(0).map(form)) {
            (Some(input @ (TensorType::Int8, channels)), Some(output)) if input == output => {
                let window = usize::from(window);
                Ok(CustomNeeds::new()
                    .with_state(channels.saturating_mul(window))
                    .with_scratch(window))
            }
            _ => Err("it takes an int8 input and an output of the same size"),
        }
    }

    /// The history starts as silence, which is the input's zero point.
    fn reset(&self, signature: &Signature<'_>, state: &mut [u8]) {
        let zero_point =
            signature.input(0).and_then(|input| input.quantization().zero_points().get(0));
        state.fill(zero_point.unwrap_or(0) as u8);
    }

    fn run(&self, mut call: CustomCall<'_>) -> Result<(), &'static str> {
        let (samples, state, sorted) = (call.input(0), call.take_state(), call.take_scratch());
        let channels = samples.iter().zip(state.chunks_exact_mut(sorted.len()));
        for ((&sample, history), median) in channels.zip(call.output(0)) {
            history.rotate_right(1);
            history[0] = sample;
            sorted.copy_from_slice(history);
            sorted.sort_unstable_by_key(|&byte| byte as i8);
            *median = sorted[sorted.len() / 2];
        }
        Ok(())
    }
}
