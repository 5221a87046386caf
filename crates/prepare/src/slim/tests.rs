use arenite::TensorType::Int8;
use arenite::kernels::CortexMDsp;
use arenite::model::slot;
use arenite::{Builtin, Model};
use arenite_testkit::{Graph, Operator, Tensor};

use super::{graph, strip, unpacked, write};
use crate::{Error, Preparation};

/// The indices of the weights in [`two_layers`].
const WEIGHTS: [usize; 2] = [1, 3];

/// Two dense layers. The last four of the eight channels between them are always zero.
fn two_layers() -> Graph {
    let mut graph = Graph::new();
    let mut last = graph.input(Tensor::new(Int8, &[1, 4]).quantized(1.0, 0).named("in"));
    for filters in [8, 4] {
        let values: Vec<_> =
            (0..32).map(|at| if at < 16 || filters == 4 { at } else { 0i8 }).collect();
        let weights = Tensor::constant(&[filters, 32 / filters], &values).quantized(0.01, 0);
        let weights = graph.tensor(weights.named("weights"));
        let output = graph.tensor(Tensor::new(Int8, &[1, filters]).quantized(1.0, 0).named("out"));
        graph.operator(Operator::new(Builtin::FULLY_CONNECTED, &[last, weights], &[output]));
        last = output;
    }
    graph.mark_output(last);
    graph
}

fn weights(file: &[u8]) -> [(Vec<u32>, Vec<u8>); 2] {
    WEIGHTS.map(|index| {
        let tensor = Model::new(file).unwrap().main().tensor(index).unwrap();
        (tensor.shape().iter().collect(), tensor.data().unwrap().bytes().into())
    })
}

#[test]
fn stripping_leaves_the_chosen_names_and_no_unused_tensor() {
    let mut graph = two_layers();
    graph.tensor(Tensor::list(&[1, 2, 3]));
    let file = graph.build();
    let mut graphs = graph::Graph::all_of(Model::new(&file).unwrap());
    strip::strip(&mut graphs[0], &[0, 4].into());
    let slim = write::file(&graphs);
    let names = Model::new(&slim).unwrap().main().tensors().map(|it| it.name().to_string());
    assert_eq!(Vec::from_iter(names), ["in", "", "", "", "out"]);
    assert_eq!(weights(&slim), weights(&file));
}

#[test]
fn unpacking_gives_the_weights_back() {
    let file = two_layers().build();
    let plain = Preparation::new(&file).slim().prepare().unwrap();
    let packed = Preparation::new(&file).backend(&CortexMDsp).slim().prepare().unwrap();
    assert_ne!(weights(packed.bytes()), weights(plain.bytes()));
    assert_eq!(weights(&unpacked(packed.bytes()).unwrap()), weights(plain.bytes()));
}

#[test]
fn weights_that_are_kept_lose_no_channel() {
    let file = two_layers().build();
    let slim = || Preparation::new(&file).slim();
    assert_eq!(weights(slim().prepare().unwrap().bytes()).map(|it| it.0), [[4, 4]; 2]);
    for index in WEIGHTS {
        assert_eq!(weights(slim().keep(index).prepare().unwrap().bytes()), weights(&file));
    }
}

#[test]
fn a_small_file_that_stands_for_gigabytes_is_refused() {
    const BYTES: i32 = 1 << 20;
    let mut graph = Graph::new();
    graph.output(Tensor::constant(&[BYTES], &vec![1i8; BYTES as usize]));
    for less in 0..2100 {
        // Each has another length of the first one's buffer.
        let part = Tensor::new(Int8, &[BYTES - less]);
        let [from, to] =
            [part.clone().field(slot::tensor::BUFFER, 1), part].map(|it| graph.tensor(it));
        graph.operator(Operator::new(Builtin::SQUEEZE, &[from], &[to]));
    }
    assert!(matches!(Preparation::new(&graph.build()).slim().prepare(), Err(Error::NotSlim)));
}
