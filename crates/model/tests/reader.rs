//! Reads files that the FlatBuffers library wrote.

use arenite_model::{Builtin, Error, Item, Model, TensorType, limits};
use arenite_testkit::{ABSENT, File, Graph, Operator, Tensor, Value};

fn sample() -> Vec<u8> {
    let mut graph = Graph::new();
    let x = graph.input(Tensor::new(TensorType::Int8, &[1, 2]).quantized(0.5, -3).named("x\x1b"));
    let w = graph.tensor(Tensor::constant(&[2], &[7i64, -8]).per_channel(&[1.0, 2.0], 3));
    let y = graph.output(Tensor::new(TensorType::Int4, &[3]).variable());
    graph.operator(Operator::new(Builtin::CUMSUM, &[x, w, ABSENT], &[y]).option(1, true));
    graph.operator(Operator::custom("Acme", b"gain", &[x], &[y]));
    File::new(graph).subgraph(Graph::new()).metadata("note", b"hello").build()
}

fn with_tensor(tensor: Tensor) -> Result<(), Error> {
    let mut graph = Graph::new();
    graph.tensor(tensor);
    Model::new(&graph.build()).map(drop)
}

#[test]
fn reads_every_field_at_every_address() {
    for shift in 0..8 {
        let shifted = [vec![0; shift], sample()].concat();
        let file = &shifted[shift..];
        let model = Model::new(file).unwrap();
        assert_eq!(model.subgraph_count(), 2);
        assert_eq!(&file[model.metadata("note").unwrap().range()], b"hello");
        assert!(model.metadata("other").is_none() && !model.is_compressed());

        let graph = model.main();
        let [x, w, y] = [0, 1, 2].map(|index| graph.tensor(index).unwrap());
        assert!(graph.tensor(ABSENT as usize).is_none() && x.data().is_none());
        assert_eq!(x.name().to_string(), "x\u{fffd}");
        assert_eq!(x.quantization().zero_points().get(0), Some(-3));
        assert!(w.data().unwrap().cast::<i64>().iter().eq([7, -8]));
        assert!(w.quantization().scales().iter().eq([1.0, 2.0]));
        assert_eq!(w.quantization().dimension(), 3);
        assert_eq!((y.element_count(), y.byte_count(), y.is_variable()), (3, 2, true));

        let [cumsum, custom] = [0, 1].map(|index| graph.operator(index).unwrap());
        assert_eq!(cumsum.builtin(), Builtin::CUMSUM);
        assert!(cumsum.inputs().iter().eq([0, 1, -1]));
        assert_eq!((cumsum.options().get(0, 9u8), cumsum.options().get(1, false)), (9, true));
        assert_eq!((custom.builtin(), custom.options().tag()), (Builtin::CUSTOM, 0));
        assert_eq!(custom.custom_code(), "Acme");
        assert_eq!(custom.custom_options().bytes(), b"gain");
    }
}

#[test]
fn names_follow_their_codes() {
    assert_eq!(Builtin::ADD.name(), Some("ADD"));
    assert_eq!(Builtin::STABLEHLO_CASE.name(), Some("STABLEHLO_CASE"));
    assert_eq!(Builtin::from_code(210).to_string(), "builtin operator 210");
}

#[test]
fn finds_data_that_follows_the_flatbuffer() {
    let mut graph = Graph::new();
    graph.tensor(Tensor::new(TensorType::Int8, &[2]).field(2, 1));
    let external = Value::Table(vec![(1, Value::Long(1000)), (2, Value::Long(2))]);
    let buffers = Value::Tables(vec![Value::Table(vec![]), external]);
    let mut file = File::new(graph).field(4, buffers).build();
    file.resize(1001, 5);
    assert!(matches!(Model::new(&file), Err(Error::Structure { .. })));
    file.push(6);
    assert_eq!(
        Model::new(&file).unwrap().main().tensor(0).unwrap().data().unwrap().bytes(),
        [5, 6]
    );
}

#[test]
fn says_what_a_file_is_instead() {
    let refusal = |file: &[u8]| Model::new(file).unwrap_err();
    assert!(matches!(refusal(b""), Error::TooShort { bytes: 0, .. }));
    assert_eq!(refusal(&[0xff; 64]), Error::Blank);
    assert_eq!(refusal(b"\n<html lang=en>"), Error::WebPage);
    assert_eq!(refusal(b"version https://git-lfs"), Error::LfsPointer);
    assert_eq!(refusal(b"PK\x03\x04 a zip file"), Error::Identifier);
    let with = |slot, value| refusal(&File::new(Graph::new()).field(slot, value).build());
    assert!(matches!(with(0, Value::Int(2)), Error::Version { version: 2, .. }));
    assert_eq!(with(2, Value::Tables(vec![])), Error::NoSubgraph);
}

#[test]
fn refuses_impossible_tensors() {
    let shaped = |shape| with_tensor(Tensor::new(TensorType::Int32, shape));
    assert_eq!(shaped(&[1; limits::RANK]), Ok(()));
    assert!(matches!(
        shaped(&[1; 9]),
        Err(Error::TooMany { item: Item::Dimension, count: 9, limit: 8, .. })
    ));
    assert!(matches!(shaped(&[-1]), Err(Error::NegativeDimension { tensor: 0, .. })));
    assert_eq!(shaped(&[(1 << 29) - 1]), Ok(()));
    for shape in [&[1 << 29][..], &[1 << 16, 1 << 16], &[0, 1 << 16, 1 << 16]] {
        assert!(matches!(shaped(shape), Err(Error::TensorTooLarge { tensor: 0, .. })));
    }
    assert!(matches!(
        with_tensor(Tensor::new(TensorType::Int4, &[5]).data(&[1, 2])),
        Err(Error::DataTooShort { tensor: 0, bytes: 2, needed: 3, .. })
    ));
    assert!(matches!(
        with_tensor(Tensor::new(TensorType::Int8, &[1]).field(2, 4)),
        Err(Error::Index { item: Item::Buffer, index: 4, count: 1, .. })
    ));
}

#[test]
fn refuses_a_small_file_that_repeats_a_long_list() {
    let mut graph = Graph::new();
    let x = graph.input(Tensor::new(TensorType::Int8, &[1]));
    graph.operator(Operator::new(Builtin::ADD_N, &[x; 200], &[x]));
    (1..200).for_each(|_| graph.operator(Operator::new(Builtin::ADD_N, &[], &[x])));
    let mut file = graph.build();
    assert!(Model::new(&file).is_ok());

    // The list of operators is the first with 200 entries. Point them all at the first operator.
    let word = |file: &[u8], at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap());
    let list = (0..).step_by(4).find(|&at| word(&file, at) == 200 && word(&file, at + 4) > 800);
    let list = list.unwrap() + 4;
    for entry in 1..200 {
        let offset = word(&file, list) - 4 * entry as u32;
        file[list + 4 * entry..][..4].copy_from_slice(&offset.to_le_bytes());
    }
    assert_eq!(Model::new(&file).unwrap_err(), Error::Repetitive);
}

#[test]
fn an_accepted_mutant_keeps_the_promises_of_the_views() {
    let (original, mut rng, mut accepted) = (sample(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..50_000 {
        let mut file = original.clone();
        for _ in 0..rng.usize(1..4) {
            file[rng.usize(..original.len())] = rng.u8(..);
        }
        file.truncate(rng.usize(..8 * original.len()));
        let Ok(model) = Model::new(&file) else { continue };
        accepted += 1;
        for graph in model.subgraphs() {
            for tensor in graph.tensors().filter(|t| !t.is_sparse() && t.byte_count() > 0) {
                assert!(tensor.data().is_none_or(|data| data.len() == tensor.byte_count()));
            }
            for operator in graph.operators() {
                let present = operator.inputs().iter().filter(|&index| index != ABSENT);
                let mut operands = present.chain(operator.outputs().iter());
                assert!(operands.all(|index| graph.tensor(index as usize).is_some()));
                assert!(operator.custom_options().range().end <= file.len());
            }
        }
    }
    assert!(accepted > 1000, "{accepted}");
}

#[test]
fn the_length_of_a_file_is_found_from_its_start() {
    let cases = arenite_testkit::catalog::cases().into_iter().map(|case| case.model);
    for file in cases.chain([include_bytes!("../shapes.tflite").to_vec()]) {
        let length = Model::length(&|at| file[at]);
        // Only padding, or the zero that ends a string, may be left.
        assert!(file[length..].len() < 16 && file[length..].iter().all(|&byte| byte == 0));
        assert!(Model::new(&file[..length]).is_ok());
    }
    assert_eq!(Model::length(&|at| b"<html></html>"[at]), 8);
}

#[test]
fn options_of_another_operator_count_as_absent() {
    for (tag, expected) in [(21u8, (21, 1)), (11, (0, 0))] {
        let mut graph = Graph::new();
        graph.operator(Operator::new(Builtin::MUL, &[], &[]).option(0, 1u8).field(3, tag));
        let file = graph.build();
        let options = Model::new(&file).unwrap().main().operator(0).unwrap().options();
        assert_eq!((options.tag(), options.get(0, 0u8)), expected);
    }
}
