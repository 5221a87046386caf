//! A model in a form that can be edited. It holds only what the interpreter reads.

use std::borrow::Cow;
use std::collections::BTreeMap;

use arenite::model::{self, Vector};
use arenite::{Builtin, Model, TensorType};

/// The index of an operand that is left out.
pub(super) const ABSENT: i32 = -1;

/// A subgraph. Operators and tensors keep their indices, by which options name them.
pub(super) struct Graph<'a> {
    pub tensors: Vec<Tensor<'a>>,
    pub operators: Vec<Operator<'a>>,
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
}

/// Lists that can be long stay as the file has them, until they change.
#[derive(Clone)]
pub(super) struct Tensor<'a> {
    pub name: &'a [u8],
    pub element: TensorType,
    pub shape: Vec<u32>,
    pub data: Cow<'a, [u8]>,
    pub is_variable: bool,
    /// Of `f32`.
    pub scales: Cow<'a, [u8]>,
    /// Of `i64`.
    pub zero_points: &'a [u8],
    /// The axis along which several scales run.
    pub axis: i32,
}

pub(super) struct Operator<'a> {
    pub builtin: Builtin,
    pub custom_code: &'a [u8],
    pub custom_options: Cow<'a, [u8]>,
    pub inputs: Vec<i32>,
    pub outputs: Vec<i32>,
    /// Which of the schema's tables the options are.
    pub options_tag: u8,
    /// By their slots.
    pub options: BTreeMap<u8, Setting<'a>>,
}

/// One of an operator's options.
pub(super) enum Setting<'a> {
    /// A narrower number lies in its low bytes, so this needs no schema.
    Scalar(u32),
    /// Of `i32`.
    List(Cow<'a, [u8]>),
    Text(&'a [u8]),
}

impl<'a> Graph<'a> {
    pub(super) fn all_of(model: Model<'a>) -> Vec<Self> {
        let read = |graph: model::Subgraph<'a>| Self {
            tensors: graph.tensors().map(Tensor::read).collect(),
            operators: graph.operators().map(Operator::read).collect(),
            inputs: graph.inputs().iter().collect(),
            outputs: graph.outputs().iter().collect(),
        };
        model.subgraphs().map(read).collect()
    }

    /// For each tensor, the operators that read it, and as which of their inputs.
    pub(super) fn readers(&self) -> Vec<Vec<(usize, usize)>> {
        let mut readers = vec![Vec::new(); self.tensors.len()];
        for (index, operator) in self.operators.iter().enumerate() {
            for position in 0..operator.inputs.len() {
                if let Some(tensor) = operator.input(position) {
                    readers[tensor].push((index, position));
                }
            }
        }
        readers
    }

    /// Its inputs and its outputs.
    pub(super) fn ports(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().chain(&self.outputs).map(|&tensor| tensor as usize)
    }

    /// Adds a tensor, and makes it an input of an operator.
    pub(super) fn attach(&mut self, operator: usize, position: usize, tensor: Tensor<'a>) {
        let inputs = &mut self.operators[operator].inputs;
        inputs.resize(inputs.len().max(position + 1), ABSENT);
        inputs[position] = self.tensors.len() as i32;
        self.tensors.push(tensor);
    }
}

impl<'a> Tensor<'a> {
    /// One with no data and no quantization.
    pub(super) fn new(element: TensorType, shape: Vec<u32>) -> Self {
        let (data, scales) = Default::default();
        Self {
            name: &[],
            element,
            shape,
            data,
            is_variable: false,
            scales,
            zero_points: &[],
            axis: 0,
        }
    }

    fn read(tensor: model::Tensor<'a>) -> Self {
        let quantization = tensor.quantization();
        Self {
            name: tensor.name().bytes(),
            element: tensor.element_type(),
            shape: tensor.shape().iter().collect(),
            data: tensor.data().unwrap_or_default().bytes().into(),
            is_variable: tensor.is_variable(),
            scales: quantization.scales().bytes().into(),
            zero_points: quantization.zero_points().bytes(),
            axis: quantization.dimension(),
        }
    }

    /// The length of its last axis.
    pub(super) fn channels(&self) -> usize {
        self.shape.last().map_or(1, |&length| length as usize)
    }

    pub(super) fn zero_point(&self) -> i64 {
        Vector::new(self.zero_points).get(0).unwrap_or(0)
    }

    pub(super) fn is_constant(&self) -> bool {
        !self.data.is_empty() && !self.is_variable
    }

    /// Whether it holds `int8` values that come from one operator, or from the caller.
    pub(super) fn is_int8_activation(&self) -> bool {
        self.element == TensorType::Int8 && self.data.is_empty() && !self.is_variable
    }
}

impl<'a> Operator<'a> {
    fn read(operator: model::Operator<'a>) -> Self {
        /// No table of options has more fields.
        const SLOTS: u8 = 16;
        let (builtin, options) = (operator.builtin(), operator.options());
        let slots = match builtin {
            Builtin::RESHAPE | Builtin::SQUEEZE => 1,
            Builtin::VAR_HANDLE => 2,
            _ => SLOTS,
        };
        // Only a field that is absent reads as whatever default is given.
        let is_stored = |&slot: &u8| options.get(slot, 0u8) == options.get(slot, 1u8);
        let setting = |slot| match builtin {
            Builtin::RESHAPE | Builtin::SQUEEZE => {
                Setting::List(options.vector::<i32>(slot).bytes().into())
            }
            Builtin::VAR_HANDLE => Setting::Text(options.text(slot).bytes()),
            _ => Setting::Scalar(options.get(slot, options.get(slot, 0u8).into())),
        };
        Self {
            builtin,
            custom_code: operator.custom_code().bytes(),
            custom_options: operator.custom_options().bytes().into(),
            inputs: operator.inputs().iter().collect(),
            outputs: operator.outputs().iter().collect(),
            options_tag: options.tag(),
            options: (0..slots).filter(is_stored).map(|slot| (slot, setting(slot))).collect(),
        }
    }

    pub(super) fn input(&self, position: usize) -> Option<usize> {
        usize::try_from(*self.inputs.get(position)?).ok()
    }

    /// Its first input and its only output.
    pub(super) fn ends(&self) -> Option<(usize, usize)> {
        let &[output] = &self.outputs[..] else { return None };
        Some((self.input(0)?, output as usize))
    }
}
