//! The inputs and outputs of one inference.

use arenite::model::{Tensor, Vector};
use arenite::{Backend, Interpreter, Model, Quantizer, TensorInfo, TensorType};

use crate::error::{Error, Result};
use crate::values;

/// One input or output of a model.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Port {
    /// The tensor's name in the model.
    pub name: String,
    /// The type of its elements.
    pub element_type: TensorType,
    /// Its dimensions.
    pub shape: Vec<u64>,
    /// Its size.
    pub bytes: usize,
    /// The map between stored and real values, if it is quantized.
    pub quantizer: Option<Quantizer>,
    /// The size of a row, if it is an input that is fed by rows.
    pub row_bytes: Option<usize>,
    /// Whether such an input is never held whole.
    pub streams: bool,
}

impl Port {
    fn of(info: TensorInfo<'_>) -> Self {
        let (bytes, row_bytes, streams) = (info.bytes(), info.row_bytes(), info.streams());
        Self { bytes, row_bytes, streams, ..Self::of_tensor(info.tensor()) }
    }

    fn of_tensor(tensor: Tensor<'_>) -> Self {
        Self {
            name: tensor.name().to_string(),
            element_type: tensor.element_type(),
            shape: values::shape_of(tensor),
            bytes: tensor.byte_count(),
            quantizer: Quantizer::of(&tensor),
            row_bytes: None,
            streams: false,
        }
    }

    /// The number of its elements.
    pub fn elements(&self) -> usize {
        self.shape.iter().fold(1, |count, &size| count.saturating_mul(size as usize))
    }

    /// The real values that its bytes stand for.
    pub fn reals(&self, bytes: &[u8]) -> Vec<f64> {
        let mut numbers = values::decode(self.element_type, bytes);
        if let Some(map) = self.quantizer {
            numbers.iter_mut().for_each(|number| *number = map.dequantize(*number as i32).into());
        }
        numbers
    }
}

/// The inputs and outputs of a model, each in the model's order.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interface {
    /// What an inference reads.
    pub inputs: Vec<Port>,
    /// What it writes.
    pub outputs: Vec<Port>,
}

impl Interface {
    /// That of a model which is not loaded yet, and so takes no input by rows.
    pub fn of_model(model: Model<'_>) -> Self {
        let main = model.main();
        let ports = |indices: Vector<'_, i32>| {
            indices
                .iter()
                .filter_map(|index| main.tensor(index as usize))
                .map(Port::of_tensor)
                .collect()
        };
        Self { inputs: ports(main.inputs()), outputs: ports(main.outputs()) }
    }

    pub(crate) fn of<B: Backend>(model: &Interpreter<'_, '_, B>) -> Self {
        let inputs = (0..).map_while(|index| model.input_info(index).ok());
        let outputs = (0..).map_while(|index| model.output_info(index).ok());
        Self { inputs: inputs.map(Port::of).collect(), outputs: outputs.map(Port::of).collect() }
    }
}

/// The bytes of each input and each output: little-endian, with the last axis fastest.
#[derive(Clone, Debug, PartialEq, Eq)]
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
    pub fn new(interface: &Interface) -> Result<Self> {
        let buffer = |port: &Port| {
            let mut buffer = Vec::new();
            buffer
                .try_reserve_exact(port.bytes)
                .map_err(|cause| Error::NoRoomForFrame { cause })?;
            buffer.resize(port.bytes, 0);
            Ok(buffer)
        };
        let buffers = |ports: &[Port]| ports.iter().map(buffer).collect::<Result<_>>();
        Ok(Self { inputs: buffers(&interface.inputs)?, outputs: buffers(&interface.outputs)? })
    }

    /// Refuses a frame that has other buffers than [`new`](Self::new) makes.
    pub(crate) fn check(&self, interface: &Interface) -> Result<()> {
        let check = |role, buffers: &[Vec<u8>], ports: &[Port]| {
            let (given, expected) =
                (buffers.iter().map(Vec::len), ports.iter().map(|port| port.bytes));
            if given.clone().eq(expected.clone()) {
                return Ok(());
            }
            Err(Error::FrameSizes { role, expected: expected.collect(), given: given.collect() })
        };
        check("inputs", &self.inputs, &interface.inputs)?;
        check("outputs", &self.outputs, &interface.outputs)
    }

    /// Fills the inputs with the same noise on every run: any integer of 8 or 16 bits, floats from
    /// -1 to 1, and zeros for wider integers, which are indices or counts.
    pub fn fill_with_noise(&mut self, interface: &Interface) {
        let mut random = fastrand::Rng::with_seed(0);
        for (bytes, port) in self.inputs.iter_mut().zip(&interface.inputs) {
            match port.element_type {
                TensorType::Int8 | TensorType::Uint8 | TensorType::Int16 => random.fill(bytes),
                TensorType::Bool => bytes.fill_with(|| random.bool().into()),
                TensorType::Float32 => {
                    bytes.as_chunks_mut().0.fill_with(|| (2.0 * random.f32() - 1.0).to_le_bytes())
                }
                _ => bytes.fill(0),
            }
        }
    }
}
