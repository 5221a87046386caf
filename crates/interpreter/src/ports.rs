//! A loaded model's inputs, outputs and kept tensors.

use arenite_model::{Tensor, TensorType, Vector};

use crate::blocks::bytes_of;
use crate::interpreter::Phase;
use crate::kernel::copy;
use crate::program::{Port, Region};
use crate::{Element, Error, Input, Interpreter, Output, Quantizer, TypedQuantizer};

/// An input, an output or a kept tensor.
#[derive(Clone, Copy, Debug)]
pub struct TensorInfo<'model> {
    tensor: Tensor<'model>,
    port: Port,
}

impl<'model> TensorInfo<'model> {
    /// Its index in the main subgraph.
    pub fn index(&self) -> usize {
        self.port.tensor as usize
    }

    /// Its name, type, shape and quantization.
    pub fn tensor(&self) -> Tensor<'model> {
        self.tensor
    }

    /// Its dimensions, outermost first.
    pub fn shape(&self) -> Vector<'model, u32> {
        self.tensor.shape()
    }

    /// The type of its values.
    pub fn element_type(&self) -> TensorType {
        self.tensor.element_type()
    }

    /// Its length in bytes.
    pub fn bytes(&self) -> usize {
        self.port.bytes as usize
    }

    /// The length of each row, for an input that can be pushed by rows.
    pub fn row_bytes(&self) -> Option<usize> {
        Some(self.port.row_bytes as usize).filter(|&bytes| bytes != 0)
    }

    /// Whether it is pushed by rows and the arena never holds all of them.
    pub fn streams(&self) -> bool {
        self.row_bytes().is_some() && self.port.detail != 0
    }

    /// Whether it is an output that can be taken in [pieces](crate::Piece).
    pub fn has_pieces(&self) -> bool {
        self.port.has_pieces()
    }

    /// The map between its integers and real numbers, if it has exactly one.
    pub fn quantizer(&self) -> Option<Quantizer> {
        Quantizer::of(&self.tensor)
    }

    /// The same map, which gives and takes values of the tensor's type.
    ///
    /// # Errors
    /// If the tensor has another type than `T`, or not exactly one map.
    pub fn quantizer_of<T: Element>(&self) -> Result<TypedQuantizer<T>, Error> {
        self.check(Some(T::TYPE), 0, 0)?;
        let quantizer = self.quantizer().ok_or(Error::NotQuantized { tensor: self.index() })?;
        Ok(TypedQuantizer::new(quantizer))
    }

    pub(crate) fn check(
        &self,
        element: Option<TensorType>,
        given: usize,
        expected: usize,
    ) -> Result<(), Error> {
        let (tensor, held) = (self.index(), self.tensor.element_type());
        match element {
            Some(given) if given != held => Err(Error::WrongType { tensor, expected: held, given }),
            _ if given != expected => Err(Error::WrongLength { tensor, expected, given }),
            _ => Ok(()),
        }
    }
}

impl Port {
    fn has_pieces(&self) -> bool {
        self.region.as_caller_output().is_some() && self.detail != 0
    }

    fn is_callers(&self) -> bool {
        self.region.as_caller_input().or(self.region.as_caller_output()).is_some()
    }
}

impl<'model, B> Interpreter<'model, '_, B> {
    /// The number of inputs.
    pub fn input_count(&self) -> usize {
        self.parts.image.header.inputs.into()
    }

    /// The number of outputs.
    pub fn output_count(&self) -> usize {
        self.parts.image.header.outputs.into()
    }

    /// Describes an input.
    ///
    /// # Errors
    /// If there is no such input.
    pub fn input_info(&self, index: usize) -> Result<TensorInfo<'model>, Error> {
        self.info(self.parts.image.program().inputs().get(index), index)
    }

    /// Describes an output.
    ///
    /// # Errors
    /// If there is no such output.
    pub fn output_info(&self, index: usize) -> Result<TensorInfo<'model>, Error> {
        self.info(self.parts.image.program().outputs().get(index), index)
    }

    /// An input in the arena, to be filled whole: an inference leaves junk in it.
    ///
    /// # Errors
    /// If there is no such input, it has another type, or it is not in the arena.
    pub fn input_mut<T: Element>(&mut self, index: usize) -> Result<&mut [T], Error> {
        self.input_info(index)?.check(Some(T::TYPE), 0, 0)?;
        Ok(bytemuck::try_cast_slice_mut(self.input_bytes_mut(index)?).unwrap_or_default())
    }

    /// The same for any type.
    ///
    /// # Errors
    /// If there is no such input, or it is not in the arena.
    pub fn input_bytes_mut(&mut self, index: usize) -> Result<&mut [u8], Error> {
        let info = self.input_info(index)?;
        self.require_memory()?;
        if info.port.is_callers() {
            return Err(Error::NotInArena { tensor: info.index() });
        }
        self.forget_results();
        self.inputs_set |= 1 << (index % 64);
        let region = match info.port.region.as_memory() {
            Some(memory) => {
                self.parts.activations.blocks.get_mut(memory).map(bytes_of).unwrap_or_default()
            }
            None => bytes_of(&mut self.parts.variables),
        };
        Ok(region.get_mut(info.port.range()).unwrap_or_default())
    }

    /// An output of the last inference, in the arena.
    ///
    /// # Errors
    /// If there is no such output, it has another type or is not in the arena, no activations are
    /// attached, or no inference has finished since an input was set.
    pub fn output<T: Element>(&self, index: usize) -> Result<&[T], Error> {
        self.typed(&self.output_info(index)?)
    }

    /// The same for any type.
    ///
    /// # Errors
    /// As [`output`](Self::output).
    pub fn output_bytes(&self, index: usize) -> Result<&[u8], Error> {
        self.result(&self.output_info(index)?)
    }

    /// A tensor that the builder was told to [`keep`](crate::Builder::keep), by its index in the model.
    ///
    /// # Errors
    /// As [`output`](Self::output).
    pub fn kept<T: Element>(&self, tensor: usize) -> Result<&[T], Error> {
        self.typed(&self.kept_info(tensor)?)
    }

    /// The same for any type.
    ///
    /// # Errors
    /// As [`output`](Self::output).
    pub fn kept_bytes(&self, tensor: usize) -> Result<&[u8], Error> {
        self.result(&self.kept_info(tensor)?)
    }

    /// Describes such a tensor.
    ///
    /// # Errors
    /// If it is not kept.
    pub fn kept_info(&self, tensor: usize) -> Result<TensorInfo<'model>, Error> {
        self.info(
            self.parts.image.program().kept().iter().find(|port| port.tensor as usize == tensor),
            tensor,
        )
    }

    fn info(&self, port: Option<&Port>, index: usize) -> Result<TensorInfo<'model>, Error> {
        let info = port.and_then(|&port| {
            Some(TensorInfo {
                tensor: self.parts.image.model.main().tensor(port.tensor as usize)?,
                port,
            })
        });
        info.ok_or(Error::NoSuchTensor { index })
    }

    fn typed<T: Element>(&self, info: &TensorInfo<'_>) -> Result<&[T], Error> {
        info.check(Some(T::TYPE), 0, 0)?;
        Ok(bytemuck::try_cast_slice(self.result(info)?).unwrap_or_default())
    }

    fn result(&self, info: &TensorInfo<'_>) -> Result<&[u8], Error> {
        let bytes = self.place_of(info)?;
        if let Phase::Finished = self.phase { Ok(bytes) } else { Err(Error::NoResult) }
    }

    /// The bytes in which an inference leaves an output or a kept tensor.
    pub(crate) fn place_of(&self, info: &TensorInfo<'_>) -> Result<&[u8], Error> {
        if info.port.is_callers() {
            return Err(Error::NotInArena { tensor: info.index() });
        }
        self.require_memory()?;
        let region =
            info.port.region.as_memory().map(|memory| self.parts.activations.bytes(memory));
        Ok(region.and_then(|region| region.get(info.port.range())).unwrap_or_default())
    }

    #[inline(never)]
    pub(crate) fn check_buffers(
        &self,
        inputs: &[Input<'_>],
        outputs: &[Output<'_>],
    ) -> Result<(), Error> {
        let wrong_count =
            || Error::BufferCount { inputs: self.input_count(), outputs: self.output_count() };
        let counts = |given: usize, count: usize| given == 0 || given == count;
        if !(counts(inputs.len(), self.input_count()) && counts(outputs.len(), self.output_count()))
        {
            return Err(wrong_count());
        }
        let program = self.parts.image.program();
        for (index, port) in program.inputs().iter().enumerate() {
            match inputs.get(index).filter(|input| input.given().is_some()) {
                Some(input) => self.check_buffer(port, index, input.element, input.data().len())?,
                None if port.is_callers() && port.row_bytes == 0 && port.bytes != 0 => {
                    return Err(wrong_count());
                }
                None => {}
            }
        }
        for (index, port) in program.outputs().iter().enumerate() {
            match outputs.get(index) {
                given if port.has_pieces() && given.is_none_or(|it| it.data().is_empty()) => {}
                Some(output) => {
                    self.check_buffer(port, index, output.element, output.data().len())?
                }
                None if port.is_callers() => return Err(wrong_count()),
                None => {}
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn check_buffer(
        &self,
        port: &Port,
        index: usize,
        element: Option<TensorType>,
        bytes: usize,
    ) -> Result<(), Error> {
        self.info(Some(port), index)?.check(element, bytes, port.bytes as usize)
    }

    /// Brings in the inputs that lie in the arena, and makes sure that none holds junk.
    #[inline(never)]
    pub(crate) fn copy_inputs(&mut self, inputs: &[Input<'_>]) -> Result<(), Error> {
        for input in 0..self.input_count() {
            let given = inputs.get(input).and_then(Input::given);
            if given.is_none() && self.inputs_set >> (input % 64) & 1 == 1 {
                continue;
            }
            let port = *self
                .parts
                .image
                .program()
                .inputs()
                .get(input)
                .ok_or(Error::NoSuchTensor { index: input })?;
            if port.is_callers() || port.bytes == 0 {
                continue;
            } else if let Some(bytes) = given {
                let _ = copy(bytes, self.input_bytes_mut(input)?);
            } else if port.region != Region::VARIABLES {
                return Err(Error::InputNotSet { input });
            }
        }
        Ok(())
    }

    #[inline(never)]
    pub(crate) fn copy_outputs(&self, outputs: &mut [Output<'_>]) {
        for (index, output) in outputs.iter_mut().enumerate() {
            if let Ok(bytes) = self.output_bytes(index) {
                let _ = copy(bytes, output.data_mut());
            }
        }
    }
}
