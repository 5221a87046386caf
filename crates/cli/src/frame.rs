//! The inputs and outputs of one inference, as bytes.

use anyhow::{Context, Result};
use arenite::{Input, Observer, Output, Progress, TensorInfo, TensorType};

use crate::setup::Loaded;

/// The descriptions of a model's inputs and outputs.
#[derive(Clone, Debug)]
pub struct Interface<'a> {
    /// In the model's order.
    pub inputs: Vec<TensorInfo<'a>>,
    /// In the model's order.
    pub outputs: Vec<TensorInfo<'a>>,
}

impl<'a> Interface<'a> {
    /// That of a loaded model.
    pub fn of(model: &Loaded<'a>) -> Self {
        let inputs = (0..).map_while(|index| model.input_info(index).ok()).collect();
        Self { inputs, outputs: (0..).map_while(|index| model.output_info(index).ok()).collect() }
    }
}

/// A tensor's dimensions.
pub(crate) fn shape_of(tensor: arenite::model::Tensor<'_>) -> Vec<u64> {
    tensor.shape().iter().map(u64::from).collect()
}

/// One buffer for each input and each output.
#[derive(Debug)]
pub struct Frame {
    /// In the model's order.
    pub inputs: Vec<Vec<u8>>,
    /// In the model's order.
    pub outputs: Vec<Vec<u8>>,
}

impl Frame {
    /// Buffers full of zeros.
    ///
    /// # Errors
    /// If this computer has too little memory.
    pub fn new(interface: &Interface<'_>) -> Result<Self> {
        let buffer = |info: &TensorInfo<'_>| {
            let mut buffer = Vec::new();
            buffer
                .try_reserve_exact(info.bytes())
                .context("this computer cannot spare memory for the model's inputs and outputs")?;
            buffer.resize(info.bytes(), 0);
            Ok(buffer)
        };
        let buffers =
            |tensors: &[TensorInfo<'_>]| tensors.iter().map(buffer).collect::<Result<_>>();
        Ok(Self { inputs: buffers(&interface.inputs)?, outputs: buffers(&interface.outputs)? })
    }

    /// Fills the inputs with the same noise on every run: any integer of 8 or 16 bits, floats from
    /// -1 to 1, and zeros for wider integers, which are indices or counts.
    pub(crate) fn fill_with_noise(&mut self, interface: &Interface<'_>) {
        let mut random = fastrand::Rng::with_seed(0);
        for (bytes, info) in self.inputs.iter_mut().zip(&interface.inputs) {
            match info.tensor().element_type() {
                TensorType::Int8 | TensorType::Uint8 | TensorType::Int16 => random.fill(bytes),
                TensorType::Bool => bytes.fill_with(|| random.bool().into()),
                TensorType::Float32 => {
                    bytes.as_chunks_mut().0.fill_with(|| (2.0 * random.f32() - 1.0).to_le_bytes())
                }
                _ => bytes.fill(0),
            }
        }
    }

    /// Runs one inference. Inputs that can be pushed by rows are.
    ///
    /// # Errors
    /// If an operator fails.
    pub fn infer(
        &mut self,
        model: &mut Loaded<'_>,
        interface: &Interface<'_>,
        observer: Option<&mut dyn Observer>,
    ) -> Result<()> {
        let whole = self.inputs.iter().zip(&interface.inputs);
        let inputs: Vec<_> = whole
            .map(|(bytes, info)| info.row_bytes().map_or(Input::bytes(bytes), |_| Input::none()))
            .collect();
        let mut outputs: Vec<_> =
            self.outputs.iter_mut().map(|bytes| Output::bytes(bytes)).collect();
        let mut inference = model.start(&inputs, &mut outputs)?;
        if let Some(observer) = observer {
            inference = inference.observed_by(observer);
        }
        while let Progress::NeedsRow { input, row, .. } = inference.step(u64::MAX)? {
            let width = interface.inputs[input].row_bytes().unwrap_or(0);
            let bytes = self.inputs[input].get(row * width..(row + 1) * width);
            inference.push_row(input, Input::bytes(bytes.unwrap_or_default()))?;
        }
        Ok(inference.finish()?)
    }
}
