//! Puts conversions around an operator that has no kernel for its types.

use std::collections::BTreeMap;

use arenite::TensorType::{self, Float32, Int8, Int16, Int64, Uint8};
use arenite::model::Vector;
use arenite::{Builtin as B, Problem, ProblemKind};

use super::graph::{Graph, Operator, Tensor};
use super::rules::DETECTION;

/// Those that compute on real numbers and have no weights, so that floats can stand in for any type.
#[rustfmt::skip]
const ON_REALS: &[B] = &[
    B::ADD_N, B::ARG_MAX, B::ARG_MIN, B::CEIL, B::COS, B::CUMSUM, B::DIV, B::ELU, B::FLOOR,
    B::HARD_SWISH, B::L2_NORMALIZATION, B::L2_POOL_2D, B::LOG_SOFTMAX, B::NEG, B::POW, B::PRELU,
    B::REDUCE_PROD, B::RESIZE_BILINEAR, B::ROUND, B::SIGN, B::SIN, B::SQRT, B::SQUARE,
];

/// Replaces the operators whose problems have a cure, while there is `room` for the bytes of their
/// converted constants. Returns whether there was one.
pub(super) fn adapt(graphs: &mut [Graph<'_>], problems: &[Problem], room: &mut usize) -> bool {
    let kinds = problems.iter().filter_map(|it| Some(((it.subgraph(), it.operator()?), it.kind())));
    let (kinds, mut has_any) = (BTreeMap::from_iter(kinds), false);
    for (subgraph, graph) in graphs.iter_mut().enumerate() {
        for (index, operator) in std::mem::take(&mut graph.operators).into_iter().enumerate() {
            let replacement = kinds.get(&(subgraph, index)).and_then(|&kind| {
                // No conversion makes a constant more than four times as large.
                let inputs = operator.inputs.iter().flatten();
                let mut bytes = inputs.map(|&input| 4 * graph.tensors[input].data.len());
                let left = bytes.try_fold(*room, usize::checked_sub)?;
                adapted(graph, &operator, kind).inspect(|_| *room = left)
            });
            has_any |= replacement.is_some();
            graph.operators.extend(replacement.unwrap_or(vec![operator]));
        }
    }
    has_any
}

/// The operators that replace one which was refused for this `kind` of problem.
fn adapted<'a>(
    graph: &mut Graph<'a>,
    operator: &Operator<'a>,
    kind: ProblemKind,
) -> Option<Vec<Operator<'a>>> {
    let is_detection = operator.custom_code() == DETECTION;
    let has_unsigned = graph.input(operator, 0).is_some_and(|input| input.element == Uint8);
    match (kind, operator.builtin) {
        (ProblemKind::Types, B::TRANSPOSE_CONV) => with_wide_bias(graph, operator),
        (ProblemKind::Quantization, B::CONCATENATION | B::SELECT | B::SELECT_V2) => {
            let output = &graph.tensors[*operator.outputs.first()?];
            let (element, affine) = (output.element, output.affine.filter(is_usable)?);
            let wanted = |(own, _)| (own == element).then_some((element, Some(affine)));
            let operators = converted(graph, operator, wanted)?;
            Some(operators.into_iter().flat_map(|it| rescaled_in_floats(graph, it)).collect())
        }
        // Flipping the top bit, with the zero point, changes no real value.
        (ProblemKind::Types, _) if has_unsigned && !is_detection => {
            converted(graph, operator, |(element, (scale, zero))| {
                (element == Uint8).then_some((Int8, Some((scale, zero - 128))))
            })
        }
        (ProblemKind::Types, builtin) if is_detection || ON_REALS.contains(&builtin) => {
            converted(graph, operator, |_| Some((Float32, None)))
        }
        _ => None,
    }
}

fn is_usable(&(scale, zero): &(f32, i64)) -> bool {
    scale > 0.0 && scale.is_finite() && i16::try_from(zero).is_ok()
}

/// LiteRT rescales the parts of a `uint8` concatenation in floats. QUANTIZE would round twice, and
/// a step in a score changes which boxes a detector keeps.
fn rescaled_in_floats<'a>(graph: &mut Graph<'a>, operator: Operator<'a>) -> Vec<Operator<'a>> {
    match (operator.builtin, &operator.inputs[..], &operator.outputs[..]) {
        (B::QUANTIZE, &[Some(from)], &[to]) if graph.tensors[from].element == Uint8 => {
            let reals = graph.add(Tensor::new(Float32, graph.tensors[from].shape.clone()));
            vec![
                Operator::new(B::DEQUANTIZE, &[from], reals),
                Operator::new(B::QUANTIZE, &[reals], to),
            ]
        }
        _ => vec![operator],
    }
}

/// TFLM takes an `int16` bias in a 16x8 layer.
fn with_wide_bias<'a>(graph: &mut Graph<'a>, operator: &Operator<'a>) -> Option<Vec<Operator<'a>>> {
    let bias =
        graph.input(operator, 3).filter(|bias| bias.element == Int16 && bias.is_constant())?;
    let values = Vector::<i16>::new(&bias.data).iter();
    let data = values.flat_map(|value| i64::from(value).to_le_bytes()).collect();
    let (wide, mut operator) = (Tensor { element: Int64, data, ..bias.clone() }, operator.clone());
    operator.inputs[3] = Some(graph.add(wide));
    Some(vec![operator])
}

type Format = (TensorType, Option<(f32, i64)>);

/// `operator` on the formats that `wanted` gives for its quantized tensors, with the conversions.
fn converted<'a>(
    graph: &mut Graph<'a>,
    operator: &Operator<'a>,
    wanted: impl Fn((TensorType, (f32, i64))) -> Option<Format>,
) -> Option<Vec<Operator<'a>>> {
    let twin = |graph: &mut Graph<'a>, index: usize| {
        let tensor = &graph.tensors[index];
        let is_quantized = matches!(tensor.element, Int8 | Uint8 | Int16);
        let own = tensor.affine.filter(|affine| is_quantized && is_usable(affine))?;
        let (element, affine) =
            wanted((tensor.element, own)).filter(|&it| it != (tensor.element, Some(own)))?;
        let mut twin = Tensor { affine, ..Tensor::new(element, tensor.shape.clone()) };
        if tensor.is_constant() {
            twin.data = converted_data(tensor, element).into();
        }
        Some(graph.add(twin))
    };
    let (mut before, mut inner, mut after) = (Vec::new(), operator.clone(), Vec::new());
    for input in inner.inputs.iter_mut().flatten() {
        let Some(twin) = twin(graph, *input) else { continue };
        let Tensor { element, data, .. } = &graph.tensors[twin];
        if data.is_empty() {
            let builtin = if *element == Float32 { B::DEQUANTIZE } else { B::QUANTIZE };
            before.push(Operator::new(builtin, &[*input], twin));
        }
        *input = twin;
    }
    for output in &mut inner.outputs {
        let Some(twin) = twin(graph, *output) else { continue };
        after.push(Operator::new(B::QUANTIZE, &[twin], *output));
        *output = twin;
    }
    let is_new = (&inner.inputs, &inner.outputs) != (&operator.inputs, &operator.outputs);
    is_new.then(|| [before, vec![inner], after].concat())
}

/// The data of a constant in another type. Empty if it is only rescaled, which the device does.
fn converted_data(tensor: &Tensor<'_>, element: TensorType) -> Vec<u8> {
    let (data, (scale, zero)) = (&*tensor.data, tensor.affine.unwrap_or_default());
    let real = |stored: i64| ((stored - zero) as f32 * scale).to_le_bytes();
    match (tensor.element, element) {
        (Uint8, Int8) => data.iter().map(|byte| byte ^ 0x80).collect(),
        (Uint8, Float32) => data.iter().flat_map(|&byte| real(byte.into())).collect(),
        (Int8, Float32) => Vector::<i8>::new(data).iter().flat_map(|x| real(x.into())).collect(),
        (Int16, Float32) => Vector::<i16>::new(data).iter().flat_map(|x| real(x.into())).collect(),
        _ => Vec::new(),
    }
}
