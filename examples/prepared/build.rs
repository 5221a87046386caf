//! Compiles the model on the host, and tells the firmware how large its arena must be.

#[path = "src/median.rs"]
mod median;

use std::{env, error::Error, path::Path};

use arenite::{Builtin, Goal, TensorType::Int8};
use arenite_prepare::Preparation;
use arenite_testkit::{Graph, Operator, Tensor};

/// Stands for `std::fs::read("model.tflite")`: a running median of four channels, then RELU.
fn model() -> Vec<u8> {
    let (mut graph, samples) = (Graph::new(), || Tensor::new(Int8, &[1, 4]).quantized(1.0, 0));
    let (input, smooth, output) =
        (graph.input(samples()), graph.tensor(samples()), graph.output(samples()));
    graph.operator(Operator::custom("RunningMedian", &[3], &[input], &[smooth]));
    graph.operator(Operator::new(Builtin::RELU, &[smooth], &[output]));
    graph.build()
}

fn main() -> Result<(), Box<dyn Error>> {
    let prepared = Preparation::new(&model())
        .goal(Goal::Ram)
        .custom_operators(&[&median::RunningMedian])
        .prepare()?;
    prepared.write_module(Path::new(&env::var("OUT_DIR")?).join("filter.rs"))?;
    Ok(())
}
