//! A model in a form that can be edited. What has not changed is still found in the old file.

use std::borrow::Cow;

use arenite::model::{self, RawTable, Vector, slot};
use arenite::{Builtin, Model, TensorType};

#[derive(Clone, Default)]
pub(super) struct Graph<'a> {
    pub source: Option<RawTable<'a>>,
    pub tensors: Vec<Tensor<'a>>,
    pub operators: Vec<Operator<'a>>,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
}

#[derive(Clone)]
pub(super) struct Tensor<'a> {
    /// It has the name, the storage, and any quantization that is not `affine`.
    pub source: Option<(RawTable<'a>, model::Tensor<'a>)>,
    pub element: TensorType,
    pub shape: Vec<u32>,
    /// Which axes have only a placeholder for their size. Empty if none has.
    pub open: Vec<bool>,
    /// Without a rank, an empty shape may be a scalar's or none at all.
    pub has_rank: bool,
    /// Borrowed from the source, or new.
    pub data: Cow<'a, [u8]>,
    /// Its scale and zero point, if it has exactly one.
    pub affine: Option<(f32, i64)>,
}

#[derive(Clone)]
pub(super) struct Operator<'a> {
    /// Its table, and its view for the code and the options. A new one has no options.
    pub source: Option<(RawTable<'a>, model::Operator<'a>)>,
    pub builtin: Builtin,
    /// `None` for one that is left out.
    pub inputs: Vec<Option<usize>>,
    pub outputs: Vec<usize>,
}

impl<'a> Graph<'a> {
    pub(super) fn all_of(model: Model<'a>) -> Vec<Self> {
        let read = |(table, graph): (RawTable<'a>, model::Subgraph<'a>)| Self {
            source: Some(table),
            tensors: table
                .tables(slot::subgraph::TENSORS)
                .zip(graph.tensors())
                .map(Tensor::read)
                .collect(),
            operators: table
                .tables(slot::subgraph::OPERATORS)
                .zip(graph.operators())
                .map(Operator::read)
                .collect(),
            inputs: indices(graph.inputs()).flatten().collect(),
            outputs: indices(graph.outputs()).flatten().collect(),
        };
        RawTable::root(model)
            .tables(slot::model::SUBGRAPHS)
            .zip(model.subgraphs())
            .map(read)
            .collect()
    }

    pub(super) fn add(&mut self, tensor: Tensor<'a>) -> usize {
        self.tensors.push(tensor);
        self.tensors.len() - 1
    }

    /// Adds a constant of `int32`.
    pub(super) fn add_integers(&mut self, shape: &[u32], values: &[u32]) -> usize {
        let data = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        self.add(Tensor { data, ..Tensor::new(TensorType::Int32, shape.into()) })
    }

    /// A RESHAPE to the shape that `output` has.
    pub(super) fn reshape(&mut self, input: usize, output: usize) -> Operator<'a> {
        let shape = self.tensors[output].shape.clone();
        let shape = self.add_integers(&[shape.len() as u32], &shape);
        Operator::new(Builtin::RESHAPE, &[input, shape], output)
    }

    pub(super) fn input(&self, operator: &Operator<'_>, position: usize) -> Option<&Tensor<'a>> {
        Some(&self.tensors[operator.input(position)?])
    }

    pub(super) fn has_fixed_inputs(&self, operator: &Operator<'_>) -> bool {
        operator.inputs.iter().flatten().all(|&input| self.tensors[input].open.is_empty())
    }

    /// Drops the operators that have no effect and whose outputs nothing reads.
    pub(super) fn drop_dead(&mut self) {
        let mut is_needed = vec![false; self.tensors.len()];
        self.outputs.iter().for_each(|&output| is_needed[output] = true);
        let mut operators = std::mem::take(&mut self.operators);
        operators.reverse();
        operators.retain(|operator| {
            let inputs = || operator.inputs.iter().flatten();
            let is_live = operator.outputs.is_empty()
                || matches!(operator.builtin, Builtin::CUSTOM | Builtin::IF | Builtin::WHILE)
                || inputs().any(|&input| self.tensors[input].is_variable())
                || operator.outputs.iter().any(|&output| is_needed[output]);
            inputs().for_each(|&input| is_needed[input] |= is_live);
            is_live
        });
        operators.reverse();
        self.operators = operators;
    }
}

fn indices(list: Vector<'_, i32>) -> impl Iterator<Item = Option<usize>> {
    list.iter().map(|index| index.try_into().ok())
}

impl<'a> Tensor<'a> {
    pub(super) fn new(element: TensorType, shape: Vec<u32>) -> Self {
        let (open, data) = Default::default();
        Self { source: None, element, shape, open, has_rank: true, data, affine: None }
    }

    pub(super) fn read((table, tensor): (RawTable<'a>, model::Tensor<'a>)) -> Self {
        let (quantization, signature) = (tensor.quantization(), tensor.shape_signature());
        let is_open =
            signature.len() == tensor.shape().len() && signature.iter().any(|size| size < 0);
        let scale = quantization.scales().get(0).filter(|_| quantization.scales().len() == 1);
        Self {
            source: Some((table, tensor)),
            element: tensor.element_type(),
            shape: tensor.shape().iter().collect(),
            open: if is_open { signature.iter().map(|size| size < 0).collect() } else { vec![] },
            has_rank: table.get(slot::tensor::HAS_RANK) || !tensor.shape().is_empty(),
            data: tensor.data().unwrap_or_default().bytes().into(),
            affine: scale.map(|scale| (scale, quantization.zero_points().get(0).unwrap_or(0))),
        }
    }

    /// A new one of the same type and quantization.
    pub(super) fn alike(&self, shape: Vec<u32>) -> Self {
        Self { affine: self.affine, ..Self::new(self.element, shape) }
    }

    pub(super) fn is_variable(&self) -> bool {
        self.source.is_some_and(|(_, tensor)| tensor.is_variable())
    }

    /// New data are dense.
    pub(super) fn is_sparse(&self) -> bool {
        matches!(self.data, Cow::Borrowed(_)) && self.source.is_some_and(|(_, it)| it.is_sparse())
    }

    pub(super) fn elements(&self) -> usize {
        self.shape.iter().fold(1, |count, &size| count.saturating_mul(size as usize))
    }

    /// Those of its elements, if none is narrower than a byte.
    pub(super) fn bytes(&self) -> usize {
        self.elements().saturating_mul(self.element.bits() / 8)
    }

    /// Whether its data are its values.
    pub(super) fn is_constant(&self) -> bool {
        let is_plain = !self.is_variable() && !self.is_sparse();
        is_plain && self.element.bits() >= 8 && self.data.len() == self.bytes()
    }

    /// The values of a short constant of integers, limited to the range of an `i32`.
    pub(super) fn integers(&self) -> Option<Vec<i64>> {
        let data = Some(&*self.data).filter(|data| self.is_constant() && data.len() <= 1 << 12)?;
        let limit = |value: i64| value.clamp(i32::MIN.into(), i32::MAX.into());
        match self.element {
            TensorType::Int32 => Some(Vector::<i32>::new(data).iter().map(i64::from).collect()),
            TensorType::Int64 => Some(Vector::<i64>::new(data).iter().map(limit).collect()),
            _ => None,
        }
    }
}

impl<'a> Operator<'a> {
    pub(super) fn new(builtin: Builtin, inputs: &[usize], output: usize) -> Self {
        let inputs = inputs.iter().copied().map(Some).collect();
        Self { source: None, builtin, inputs, outputs: vec![output] }
    }

    fn read((table, operator): (RawTable<'a>, model::Operator<'a>)) -> Self {
        Self {
            source: Some((table, operator)),
            builtin: operator.builtin(),
            inputs: indices(operator.inputs()).collect(),
            outputs: indices(operator.outputs()).flatten().collect(),
        }
    }

    pub(super) fn input(&self, position: usize) -> Option<usize> {
        *self.inputs.get(position)?
    }

    /// What the file has of it, or an operator with no options.
    pub(super) fn stored(&self) -> model::Operator<'a> {
        self.source.map(|(_, operator)| operator).unwrap_or_default()
    }

    pub(super) fn option<T: model::Scalar>(&self, slot: u8, default: T) -> T {
        self.stored().options().get(slot, default)
    }

    /// The name of a custom operator.
    pub(super) fn custom_code(&self) -> &'a [u8] {
        if self.builtin == Builtin::CUSTOM { self.stored().custom_code().bytes() } else { &[] }
    }

    /// The subgraphs that it runs.
    pub(super) fn callees(&self) -> impl Iterator<Item = usize> {
        let count = match self.builtin {
            Builtin::IF | Builtin::WHILE => 2,
            Builtin::CALL_ONCE => 1,
            _ => 0,
        };
        (0..count).map(|slot| self.option(slot, 0u32) as usize)
    }
}
