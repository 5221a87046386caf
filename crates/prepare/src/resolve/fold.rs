//! Turns arithmetic on shapes into constants. The interpreter does all that it has kernels for, so
//! each operator has one meaning.

use std::mem::MaybeUninit;

use arenite::TensorType::{Bool, Float32, Int8, Int16, Int32, Int64};
use arenite::{Builtin as B, Interpreter, Model, Output, Single};

use super::graph::{Graph, Operator, Tensor};
use super::write;

/// A larger result is left to the device, where it takes no flash.
const MOST_ELEMENTS: usize = 64;
const MOST_OPERANDS: usize = 64;

/// Those that shapes go through. They have no effect, and only numbers for options.
#[rustfmt::skip]
const FOLDED: &[B] = &[
    B::ABS, B::ADD, B::BROADCAST_ARGS, B::BROADCAST_TO, B::CAST, B::CEIL, B::CONCATENATION, B::DIV,
    B::EQUAL, B::EXPAND_DIMS, B::FILL, B::FLOOR, B::FLOOR_DIV, B::FLOOR_MOD, B::GATHER, B::GREATER,
    B::GREATER_EQUAL, B::LESS, B::LESS_EQUAL, B::LOGICAL_AND, B::LOGICAL_NOT, B::LOGICAL_OR,
    B::MAXIMUM, B::MINIMUM, B::MUL, B::NOT_EQUAL, B::PACK, B::PAD, B::RANGE, B::REDUCE_ALL,
    B::REDUCE_ANY, B::REDUCE_PROD, B::RESHAPE, B::REVERSE_V2, B::ROUND, B::RSQRT, B::SELECT,
    B::SELECT_V2, B::SLICE, B::SPLIT, B::SPLIT_V, B::SQRT, B::SQUEEZE, B::STRIDED_SLICE, B::SUB,
    B::TILE, B::TRANSPOSE, B::UNPACK, B::ZEROS_LIKE,
];

fn is_small(tensor: &Tensor<'_>) -> bool {
    matches!(tensor.element, Int32 | Int64 | Float32 | Bool)
        && tensor.affine.is_none_or(|(scale, _)| scale == 0.0)
        && tensor.open.is_empty()
        && tensor.elements() <= MOST_ELEMENTS
}

/// Makes the outputs of `operator` constants, if they are known and there is `room` for their
/// bytes. Returns whether it did.
pub(super) fn fold(graph: &mut Graph<'_>, operator: &Operator<'_>, room: &mut usize) -> bool {
    let is_free = |index: &usize| {
        let tensor = &graph.tensors[*index];
        is_small(tensor) && tensor.data.is_empty() && !tensor.is_variable()
    };
    let computed = || operator.outputs.iter().all(is_free).then(|| results(graph, operator))?;
    let zeros = unscaled_zeros(graph, operator).map(|zeros| vec![zeros]);
    let Some(results) = zeros.or_else(computed) else { return false };
    let Some(left) = room.checked_sub(results.iter().map(Vec::len).sum()) else { return false };
    *room = left;
    for (&output, data) in operator.outputs.iter().zip(results) {
        graph.tensors[output].data = data.into();
    }
    true
}

/// The converter gives a FILL of zeros the scale 0, which only a constant may have.
fn unscaled_zeros(graph: &Graph<'_>, operator: &Operator<'_>) -> Option<Vec<u8>> {
    let (&[output], value) = (&operator.outputs[..], graph.input(operator, 1)?) else {
        return None;
    };
    let tensor = &graph.tensors[output];
    let is_zeros = operator.builtin == B::FILL
        && (tensor.affine == Some((0.0, 0)) && matches!(tensor.element, Int8 | Int16))
        && (tensor.open.is_empty() && tensor.data.is_empty() && tensor.elements() <= 1 << 12)
        && (value.is_constant() && value.data.iter().all(|&byte| byte == 0));
    is_zeros.then(|| vec![0; tensor.bytes()])
}

/// The arithmetic on lists of sizes that the interpreter has no kernel for.
fn integers(operator: &Operator<'_>, inputs: &[&Tensor<'_>]) -> Option<Vec<i64>> {
    let is_exact = |values: &Vec<i64>| values.iter().all(|value| value.abs() < i32::MAX.into());
    let list =
        |at: usize| inputs.get(at).filter(|it| it.shape.len() <= 1)?.integers().filter(is_exact);
    let first = list(0)?;
    let pairs = |function: fn(i64, i64) -> i64| {
        let is_plain = inputs[0].element == Int64 && operator.option(0, 0u8) == 0;
        let second = list(1)
            .filter(|it| is_plain && (it.len() == first.len() || it.len().min(first.len()) == 1))?;
        let pairs = first.iter().cycle().zip(second.iter().cycle());
        Some(pairs.take(first.len().max(second.len())).map(|(&a, &b)| function(a, b)).collect())
    };
    match operator.builtin {
        B::NEG => Some(first.iter().map(|value| -value).collect()),
        B::ADD => pairs(|a, b| a + b),
        B::SUB => pairs(|a, b| a - b),
        B::MUL => pairs(|a, b| a * b),
        B::SUM if !list(1)?.is_empty() => Some(vec![first.iter().sum()]),
        B::REDUCE_MAX if !list(1)?.is_empty() => Some(vec![*first.iter().max()?]),
        B::REDUCE_MIN if !list(1)?.is_empty() => Some(vec![*first.iter().min()?]),
        // An einsum groups its axes so.
        B::UNSORTED_SEGMENT_PROD => {
            let (segments, count) = (list(1)?, *list(2)?.first()?);
            let product = |segment| {
                let mut own = first.iter().zip(&segments).filter(|(_, it)| **it == segment);
                own.try_fold(1i64, |product, (&size, _)| product.checked_mul(size))
            };
            (0..count.min(MOST_ELEMENTS as i64 + 1)).map(product).collect()
        }
        _ => None,
    }
}

/// The data of each output.
fn results(graph: &Graph<'_>, operator: &Operator<'_>) -> Option<Vec<Vec<u8>>> {
    let inputs: Vec<_> =
        (0..operator.inputs.len()).map(|at| graph.input(operator, at)).collect::<Option<_>>()?;
    let outputs: Vec<_> = operator.outputs.iter().map(|&index| &graph.tensors[index]).collect();
    if let (B::SHAPE | B::RANK, [input], [output]) = (operator.builtin, &inputs[..], &outputs[..]) {
        let rank = [input.shape.len() as u32];
        let numbers = if operator.builtin == B::RANK { &rank } else { &input.shape[..] };
        let width = output.element.bits() / 8;
        let bytes = |&number: &u32| u64::from(number).to_le_bytes().into_iter().take(width);
        let is_known = input.element.bits() != 0 && output.elements() == numbers.len();
        return (is_known && matches!(output.element, Int32 | Int64))
            .then(|| vec![numbers.iter().flat_map(bytes).collect()]);
    }
    let is_known = inputs.iter().all(|input| is_small(input) && input.is_constant());
    if let (Some(values), [output]) =
        (integers(operator, &inputs).filter(|_| is_known), &outputs[..])
    {
        let width = output.element.bits() / 8;
        let fits = output.element == inputs[0].element && output.elements() == values.len();
        return fits.then(|| {
            vec![values.iter().flat_map(|it| it.to_le_bytes().into_iter().take(width)).collect()]
        });
    }
    let is_short = inputs.len() + outputs.len() <= MOST_OPERANDS;
    (is_known && is_short && FOLDED.contains(&operator.builtin))
        .then(|| interpreted(operator, &inputs, &outputs))?
}

/// Runs a model that has only this operator.
fn interpreted(
    operator: &Operator<'_>,
    inputs: &[&Tensor<'_>],
    outputs: &[&Tensor<'_>],
) -> Option<Vec<Vec<u8>>> {
    let mut alone = Graph::default();
    let mut copy = |it: &&Tensor<'_>| {
        alone.add(Tensor {
            data: it.data.to_vec().into(),
            ..Tensor::new(it.element, it.shape.clone())
        })
    };
    let only = Operator {
        inputs: inputs.iter().map(&mut copy).map(Some).collect(),
        outputs: outputs.iter().map(&mut copy).collect(),
        ..operator.clone()
    };
    (alone.outputs, alone.operators) = (only.outputs.clone(), vec![only]);
    let (file, mut memory) = (write::alone(alone), vec![MaybeUninit::uninit(); 1 << 16]);
    let builder = Interpreter::builder(Model::new(&file).ok()?);
    let mut interpreter = builder.build(&mut Single::new(&mut memory[..])).ok()?;
    let mut results: Vec<_> = outputs.iter().map(|it| vec![0; it.bytes()]).collect();
    let mut buffers: Vec<_> = results.iter_mut().map(|bytes| Output::bytes(bytes)).collect();
    interpreter.start(&[], &mut buffers).ok()?.finish().ok()?;
    Some(results)
}
