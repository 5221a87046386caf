//! A made-up wake word: a model that listens for a whistle, and sound that has one.

use std::f64::consts::TAU;

use crate::{Builtin, Graph, Operator, Tensor, TensorType};

/// It has a wake word's input and output, and sets the channels at 1 kHz against all others.
pub fn model() -> Vec<u8> {
    let weights: Vec<i8> =
        (0..120).map(|index| if (11..=12).contains(&(index % 40)) { 38 } else { -2 }).collect();
    let (scale, weight_scale) = (26.0 / 255.0, 1.0 / 256.0);
    let score = |element| Tensor::new(element, &[1, 1]);
    let mut graph = Graph::new();
    let dense = [
        graph.input(Tensor::new(TensorType::Int8, &[1, 3, 40]).quantized(scale, -128)),
        graph.tensor(Tensor::constant(&[1, 120], &weights).quantized(weight_scale, 0)),
        graph.tensor(Tensor::list(&[-12_000]).quantized(scale * weight_scale, 0)),
    ];
    let logit = graph.tensor(score(TensorType::Int8).quantized(0.1, 0));
    let signed = graph.tensor(score(TensorType::Int8).quantized(1.0 / 256.0, -128));
    let output = graph.output(score(TensorType::Uint8).quantized(1.0 / 256.0, 0));
    graph.operator(Operator::new(Builtin::FULLY_CONNECTED, &dense, &[logit]));
    graph.operator(Operator::new(Builtin::LOGISTIC, &[logit], &[signed]));
    graph.operator(Operator::new(Builtin::QUANTIZE, &[signed], &[output]));
    graph.build()
}

/// Three seconds, each of whose second half is a whistle. Only the middle one is at 1 kHz.
pub fn sound(rate: u32) -> Vec<i16> {
    let second = |hz: f64| {
        let tone = move |at| (9000.0 * (TAU * hz * f64::from(at) / f64::from(rate)).sin()) as i16;
        (0..rate).map(move |at| if at < rate / 2 { 0 } else { tone(at) })
    };
    [400.0, 1000.0, 2500.0].into_iter().flat_map(second).collect()
}
