use std::mem::MaybeUninit;

use arenite::TensorType::{self, Bool, Float32, Int16, Int32, Uint8, Variant};
use arenite::model::{RawTable, slot};
use arenite::{Builtin as B, Goal, Input, Interpreter, Io, Model, Output, ProblemKind, Single};
use arenite_testkit::catalog::{self, constant, custom, list, op, tensor};
use arenite_testkit::{Element, File, Graph, Id, Operator, Tensor, Value, bytes_of, values_of};

use super::{Choices, InputName, fold, graph, infer, resolve, types};
use crate::Preparation;

/// A tensor as the converter writes one whose sizes of -1 are open.
fn open(element: TensorType, sizes: &[i32]) -> Tensor {
    let placeholders: Vec<_> = sizes.iter().map(|size| size.abs()).collect();
    Tensor::new(element, &placeholders).field(7, sizes).field(8, true)
}

fn apply(graph: &mut Graph, builtin: B, inputs: &[Id], output: Tensor) -> Id {
    let output = graph.tensor(output);
    graph.operator(Operator::new(builtin, inputs, &[output]));
    output
}

fn shaped(shape: &[u32]) -> Choices {
    Choices { shapes: vec![(InputName::Position(0), shape.into())], signature: None }
}

fn resolved(file: &[u8], choices: &Choices) -> Result<Vec<u8>, String> {
    let outcome = resolve(Model::new(file).unwrap(), choices).map_err(|error| error.to_string());
    let new = outcome?.expect("it needs a change");
    assert!(new.ends_with(file) && (new.len() - file.len()).is_multiple_of(64));
    assert!(resolve(Model::new(&new).unwrap(), &Choices::default()).unwrap().is_none());
    Ok(new)
}

/// The first output and the multiply-adds, once the checker has proved the program.
fn run<T: Element, R: Element>(file: &[u8], input: &[T]) -> (Vec<R>, u64) {
    let prepared = Preparation::new(file).goal(Goal::Ram).io(Io::Caller).prepare().unwrap();
    let mut memory = vec![MaybeUninit::new(0xa5); 1 << 16];
    let builder = Interpreter::builder(Model::new(prepared.bytes()).unwrap());
    let mut model = builder.build(&mut Single::new(&mut memory[..])).unwrap();
    let (input, mut output) = (bytes_of(input), vec![0; model.output_info(0).unwrap().bytes()]);
    let (inputs, mut outputs) = ([Input::bytes(&input)], [Output::bytes(&mut output)]);
    let (mut inference, mut work) = (model.start(&inputs, &mut outputs).unwrap(), 0);
    while inference.step(64).unwrap() != arenite::Progress::Done {
        work += 64;
    }
    drop(inference);
    (values_of(&output), work)
}

fn first_problem(file: &[u8]) -> ProblemKind {
    let mut kinds = Vec::new();
    Interpreter::builder(Model::new(file).unwrap()).problems(|problem| kinds.push(problem.kind()));
    kinds[0]
}

#[test]
fn every_operator_finds_the_shapes_that_the_catalog_states() {
    for case in catalog::cases().into_iter().chain(catalog::exported()) {
        let mut graphs = graph::Graph::all_of(Model::new(&case.model).unwrap());
        let (stated, operators) = (graphs[0].tensors.clone(), graphs[0].operators.clone());
        let is_computed = |it: &graph::Operator<'_>| {
            let is_sizes =
                |&input: &usize| stated[input].element == Int32 && stated[input].data.is_empty();
            let takes_sizes =
                matches!(it.builtin, B::FILL | B::BROADCAST_TO | B::RESHAPE | B::SLICE);
            matches!(it.builtin, B::CUSTOM | B::READ_VARIABLE)
                || takes_sizes && it.inputs.iter().flatten().any(is_sizes)
        };
        let outputs = operators.iter().filter(|it| !is_computed(it)).flat_map(|it| &it.outputs);
        for &output in outputs.clone() {
            let tensor = &mut graphs[0].tensors[output];
            tensor.open = vec![true; tensor.shape.len()];
            tensor.shape.fill(77);
        }
        infer::infer(&mut graphs);
        for &output in outputs {
            assert_eq!(graphs[0].tensors[output].shape, stated[output].shape, "{}", case.name);
        }
    }
}

#[test]
fn a_model_that_loads_stays_as_it_is() {
    for case in catalog::cases().into_iter().chain(catalog::exported()) {
        let outcome = resolve(Model::new(&case.model).unwrap(), &Choices::default());
        assert!(outcome.unwrap().is_none(), "{}", case.name);
    }
}

/// Flattens its input by arithmetic on its shape, and sums pairs.
fn flattener() -> Vec<u8> {
    let mut graph = Graph::new();
    let x = graph.input(open(Float32, &[-1, -1, 3]).named("x"));
    let [axis, pair] = [0, 2].map(|number| graph.tensor(Tensor::list(&[number])));
    let shape = apply(&mut graph, B::SHAPE, &[x], Tensor::new(Int32, &[3]));
    let count = apply(&mut graph, B::REDUCE_PROD, &[shape, axis], Tensor::new(Int32, &[]));
    let pairs = apply(&mut graph, B::FLOOR_DIV, &[count, pair], Tensor::new(Int32, &[1]));
    let sizes = apply(&mut graph, B::CONCATENATION, &[pairs, pair], Tensor::new(Int32, &[2]));
    let rows = apply(&mut graph, B::RESHAPE, &[x, sizes], open(Float32, &[-1, 2]));
    let inner = graph.tensor(Tensor::list(&[1]));
    let sums = apply(&mut graph, B::SUM, &[rows, inner], open(Float32, &[-1]));
    graph.mark_output(sums);
    graph.build()
}

#[test]
fn arithmetic_on_shapes_becomes_constants() {
    let file = resolved(&flattener(), &shaped(&[1, 2, 3])).unwrap();
    let builtins = Model::new(&file).unwrap().main().operators().map(|it| it.builtin());
    assert!(builtins.eq([B::RESHAPE, B::SUM]));
    assert_eq!(run::<f32, f32>(&file, &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]).0, [3.0, 7.0, 11.0]);
    let named =
        Choices { shapes: vec![(InputName::Name("x".into()), vec![1, 2, 3])], signature: None };
    assert_eq!(resolved(&flattener(), &named), Ok(file));
}

#[test]
fn lists_of_sizes_fold_where_there_is_no_kernel() {
    let folded = |builtin, inputs: Vec<catalog::Spec>, output: catalog::Spec| {
        let file =
            resolved(&op(builtin, inputs, output).build().model, &Choices::default()).unwrap();
        let main = Model::new(&file).unwrap().main();
        main.tensor(main.outputs().get(0).unwrap() as usize)
            .unwrap()
            .data()
            .unwrap()
            .bytes()
            .to_vec()
    };
    let (sizes, pair) = (|| list(&[2, 3, 5]), || tensor(Int32, &[2]));
    let groups = vec![sizes(), list(&[1, 0, 1]), list(&[2])];
    assert_eq!(folded(B::UNSORTED_SEGMENT_PROD, groups, pair()), bytes_of(&[3, 10]));
    assert_eq!(folded(B::NEG, vec![list(&[2, -3])], pair()), bytes_of(&[-2, 3]));
    assert_eq!(folded(B::SUM, vec![sizes(), list(&[0])], tensor(Int32, &[])), bytes_of(&[10]));
    let wide = vec![constant(&[2], &[70_000i64, 3]), constant(&[], &[70_000i64])];
    let product = folded(B::MUL, wide, tensor(TensorType::Int64, &[2]));
    assert_eq!(product, bytes_of(&[4_900_000_000i64, 210_000]));
}

#[test]
fn a_shape_that_does_not_suit_is_no_damage() {
    assert_eq!(first_problem(&flattener()), ProblemKind::Unresolved);
    for (choices, words) in [
        (Choices::default(), "a RESHAPE does not fit input 0 with the shape [1, 1, 3]"),
        (shaped(&[1, 2, 4]), "has the shape [-1, -1, 3], not [1, 2, 4]"),
        (shaped(&[0, 2, 3]), "to 1 or more"),
        (shaped(&[1 << 30, 1 << 30, 3]), "tensor 0"),
        (Choices { signature: Some("other".into()), shapes: vec![] }, "no signature \"other\""),
    ] {
        let message = resolved(&flattener(), &choices).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn an_image_that_shrinks_to_nothing_is_blamed_on_its_shape() {
    let mut graph = Graph::new();
    let image = || open(Float32, &[1, -1, -1, 1]);
    let (x, y) = (graph.input(image()), graph.output(image()));
    // No padding, strides of 1, and a window of 2 by 2.
    let options = (0..).zip([1, 1, 1, 2, 2]);
    let pool = Operator::new(B::MAX_POOL_2D, &[x], &[y]);
    graph.operator(options.fold(pool, |pool, (slot, value)| pool.option(slot, value)));
    let message = resolved(&graph.build(), &Choices::default()).unwrap_err();
    assert!(message.starts_with("a MAX_POOL_2D does not fit input 0"), "{message}");
    let file = resolved(&graph.build(), &shaped(&[1, 2, 2, 1])).unwrap();
    assert_eq!(run::<f32, f32>(&file, &[1.0, 4.0, 3.0, 2.0]).0, [4.0]);
}

#[test]
fn a_closed_axis_that_contradicts_the_inputs_is_damage() {
    let mut graph = Graph::new();
    let x = graph.input(open(Float32, &[-1, 4]));
    let y = apply(&mut graph, B::NEG, &[x], open(Float32, &[-1, 5]));
    graph.mark_output(y);
    assert_eq!(
        first_problem(&resolved(&graph.build(), &<_>::default()).unwrap()),
        ProblemKind::Damaged
    );
}

#[test]
fn a_slice_whose_size_depends_on_values_is_refused() {
    let mut graph = Graph::new();
    let (size, rows) =
        (graph.input(Tensor::new(Int32, &[1])), graph.tensor(Tensor::list(&[1, 2, 3])));
    let start = graph.tensor(Tensor::list(&[0]));
    let part = apply(&mut graph, B::SLICE, &[rows, start, size], open(Int32, &[-1]));
    graph.mark_output(part);
    assert!(resolved(&graph.build(), &<_>::default()).unwrap_err().contains("depends on values"));
}

#[test]
fn other_sizes_that_the_inputs_decide_are_refused() {
    for builtin in [B::FILL, B::BROADCAST_TO, B::TILE] {
        let mut graph = Graph::new();
        let input = graph.input(Tensor::new(Int32, &[1]));
        let sizes = apply(&mut graph, B::ADD, &[input, input], Tensor::new(Int32, &[1]));
        let value = graph.tensor(Tensor::list(&[7.0f32]));
        let inputs = if builtin == B::FILL { [sizes, value] } else { [value, sizes] };
        let copies = apply(&mut graph, builtin, &inputs, open(Float32, &[-1]).named("copies"));
        graph.mark_output(copies);
        let message = resolved(&graph.build(), &<_>::default()).unwrap_err();
        assert!(message.contains(&format!("{builtin} \"copies\" depends on values")), "{message}");
    }
}

/// A loop that writes the square of each row of its input to a sequence, as Keras's layers do.
fn squaring_loop(turns: i32, has_lists: bool) -> Vec<u8> {
    let (number, whole) = (|| Tensor::new(Int32, &[]), || open(Float32, &[turns, -1, 2]));
    let sequence = || if has_lists { Tensor::new(Variant, &[]) } else { whole() };
    let flex = |graph: &mut Graph, name: &str, inputs: &[Id], output| {
        let output = graph.tensor(output);
        graph.operator(Operator::custom(&format!("FlexTensorList{name}"), &[], inputs, &[output]));
        output
    };
    let scalar = |graph: &mut Graph, value: i32| graph.tensor(Tensor::constant(&[], &[value]));
    let [mut main, mut test, mut body] = [(); 3].map(|()| Graph::new());
    let [[tested, ..], [turn, rows, source]] = [&mut test, &mut body]
        .map(|graph| [number(), sequence(), sequence()].map(|tensor| graph.input(tensor)));
    let limit = scalar(&mut test, turns);
    let more = apply(&mut test, B::LESS, &[tested, limit], Tensor::new(Bool, &[]));
    test.mark_output(more);

    let (body, one) = (&mut body, &[1]);
    let step = scalar(body, 1);
    let next = apply(body, B::ADD, &[turn, step], number());
    let row = match has_lists {
        true => flex(body, "GetItem", &[source, turn, step], open(Float32, &[-1, 2])),
        false => apply(body, B::GATHER, &[source, turn], open(Float32, &[-1, 2])),
    };
    let square = apply(body, B::SQUARE, &[row], open(Float32, &[-1, 2]));
    let written = if has_lists {
        flex(body, "SetItem", &[rows, turn, square], sequence())
    } else {
        let [zero, one, zeros, rest, origin, all] =
            [&[0][..], one, &[0, 0], &[-1, -1], &[0; 3], &[-1; 3]]
                .map(|values| body.tensor(Tensor::list(values)));
        let [sizes, starts] = [(turn, rest), (next, zeros)].map(|(head, tail)| {
            let head = apply(body, B::RESHAPE, &[head, one], Tensor::new(Int32, &[1]));
            apply(body, B::CONCATENATION, &[head, tail], Tensor::new(Int32, &[3]))
        });
        let parts = [
            apply(body, B::SLICE, &[rows, origin, sizes], open(Float32, &[-1; 3])),
            apply(body, B::EXPAND_DIMS, &[square, zero], open(Float32, &[1, -1, 2])),
            apply(body, B::SLICE, &[rows, starts, all], open(Float32, &[-1, -1, 2])),
        ];
        apply(body, B::CONCATENATION, &parts, whole())
    };
    [next, written, source].into_iter().for_each(|result| body.mark_output(result));

    let (x, [zero, len]) = (main.input(whole()), [0, turns].map(|it| scalar(&mut main, it)));
    let item = main.tensor(Tensor::list(&[-1, 2]));
    let arguments = match has_lists {
        true => [
            zero,
            flex(&mut main, "Reserve", &[item, len], sequence()),
            flex(&mut main, "FromTensor", &[x, item], sequence()),
        ],
        false => [zero, apply(&mut main, B::ZEROS_LIKE, &[x], whole()), x],
    };
    let results = [number(), sequence(), sequence()].map(|tensor| main.tensor(tensor));
    main.operator(Operator::new(B::WHILE, &arguments, &results).option(0, 1).option(1, 2));
    let output =
        if has_lists { flex(&mut main, "Stack", &[results[1], item], whole()) } else { results[1] };
    main.mark_output(output);
    File::new(main).subgraph(test).subgraph(body.clone()).build()
}

#[test]
fn a_loop_writes_its_rows_in_place() {
    for has_lists in [false, true] {
        assert_eq!(first_problem(&squaring_loop(3, has_lists)), ProblemKind::Unresolved);
        let [short, long] = [100, 400].map(|turns| {
            let file = resolved(&squaring_loop(turns, has_lists), &shaped(&[turns as u32, 2, 2]));
            let values: Vec<_> = (0..4 * turns).map(|value| value as f32).collect();
            let (squares, work) = run::<f32, f32>(&file.unwrap(), &values);
            assert!(squares.into_iter().eq(values.iter().map(|value| value * value)));
            work
        });
        // Copying the sequence in each turn would take 16 times as much.
        assert!(short > 0 && long < 5 * short, "{short} and {long}");
    }
}

/// Its first subgraph is a composite of the second, which negates. The third squares.
fn three_subgraphs() -> Vec<u8> {
    let values = || Tensor::new(Float32, &[2]);
    let [main, negating, squaring] = [B::STABLEHLO_COMPOSITE, B::NEG, B::SQUARE].map(|builtin| {
        let mut graph = Graph::new();
        let ends = [graph.input(values()), graph.output(values())];
        let operator = Operator::new(builtin, &ends[..1], &ends[1..]);
        graph.operator(operator.field(11, 21u8).field(12, Value::Table(vec![(1, 1.into())])));
        graph
    });
    let signature =
        |name: &str, graph: i32| Value::Table(vec![(2, name.into()), (4, graph.into())]);
    let signatures = Value::Tables(vec![signature("negate", 0), signature("square", 2)]);
    File::new(main).subgraph(negating).subgraph(squaring).field(7, signatures).build()
}

#[test]
fn a_composite_runs_its_decomposition() {
    assert_eq!(first_problem(&three_subgraphs()), ProblemKind::Unresolved);
    assert_eq!(run::<f32, f32>(&three_subgraphs(), &[2.0, -3.0]).0, [-2.0, 3.0]);
}

#[test]
fn a_signature_chooses_the_subgraph() {
    let choices = Choices { signature: Some("square".into()), shapes: vec![] };
    let file = resolved(&three_subgraphs(), &choices).unwrap();
    assert_eq!(run::<f32, f32>(&file, &[2.0, -3.0]).0, [4.0, 9.0]);
    let model = Model::new(&file).unwrap();
    assert!(
        model.signatures().map(|it| (it.name().bytes(), it.subgraph())).eq([(&b"square"[..], 0)])
    );
    assert!(model.operator_types().eq([(B::SQUARE, Float32)]));
}

#[test]
fn constants_reach_the_branches_of_any_signature() {
    let [first, second] = [7.0f32, 8.0].map(|value| {
        let mut graph = Graph::new();
        let sizes = graph.input(Tensor::new(Int32, &[1]));
        let value = graph.tensor(Tensor::constant(&[], &[value]));
        let copies = apply(&mut graph, B::FILL, &[sizes, value], open(Float32, &[-1]));
        graph.mark_output(copies);
        graph
    });
    let mut caller = Graph::new();
    let inputs = [caller.input(Tensor::new(Bool, &[1])), caller.tensor(Tensor::list(&[3]))];
    let output = caller.output(open(Float32, &[-1]));
    caller.operator(Operator::new(B::IF, &inputs, &[output]).option(0, 2).option(1, 3));
    let signatures = Value::Tables(vec![Value::Table(vec![(2, "fill".into()), (4, 1.into())])]);
    let file = File::new(Graph::new()).subgraph(caller).subgraph(first).subgraph(second);
    let choices = Choices { signature: Some("fill".into()), shapes: vec![] };
    let file = resolved(&file.field(7, signatures).build(), &choices).unwrap();
    assert_eq!(run::<u8, f32>(&file, &[1]).0, [7.0; 3]);
    assert_eq!(run::<u8, f32>(&file, &[0]).0, [8.0; 3]);
}

#[test]
fn new_constants_stop_at_their_limit() {
    let sum = op(B::ADD, [list(&[1, 2]), list(&[3, 4])], tensor(Int32, &[2])).build().model;
    let bytes = || tensor(Uint8, &[2]).quantized(1.0, 0);
    let offsets = constant(&[2], &[1u8, 2]).quantized(1.0, 0);
    let unsigned = op(B::ADD, [bytes(), offsets], bytes()).build().model;
    let (unsigned, mut problems) = (Model::new(&unsigned).unwrap(), Vec::new());
    Interpreter::builder(unsigned).problems(|problem| problems.push(problem));
    for (room, expected) in [(7, (false, 7)), (8, (true, 0))] {
        let (graph, mut left) = (&mut graph::Graph::all_of(Model::new(&sum).unwrap())[0], room);
        let operator = graph.operators[0].clone();
        assert_eq!((fold::fold(graph, &operator, &mut left), left), expected);
        let (mut graphs, mut left) = (graph::Graph::all_of(unsigned), room);
        assert_eq!((types::adapt(&mut graphs, &problems, &mut left), left), expected);
    }
}

#[test]
fn a_damaged_buffer_that_nothing_uses_moves_no_other() {
    let mut graph = Graph::new();
    graph.tensor(Tensor::list(&[0.0f32]).field(slot::tensor::BUFFER, 0));
    let inputs = [graph.input(open(Float32, &[-1])), graph.tensor(Tensor::list(&[2.0f32]))];
    let sum = apply(&mut graph, B::ADD, &inputs, open(Float32, &[-1]));
    graph.mark_output(sum);
    let mut file = graph.build();
    let buffers = RawTable::root(Model::new(&file).unwrap()).list::<u32>(slot::model::BUFFERS);
    let unused = buffers.range().start + 4;
    file[unused..unused + 4].fill(0x7f);
    assert!(resolved(&file, &shaped(&[2])).unwrap_err().contains("has a damaged buffer"));
}

#[test]
fn operators_get_the_types_that_they_have_kernels_for() {
    let bytes = |len, scale, zero| tensor(Uint8, &[len]).quantized(scale, zero);
    let offsets = || constant(&[2], &[130u8, 100]).quantized(1.0, 120);
    let sum = op(B::ADD, [bytes(2, 0.5, 10), offsets()], bytes(2, 1.0, 200)).build();
    assert_eq!(run::<u8, u8>(&sum.model, &[30, 0]).0, [220, 175]);

    let joined = op(B::CONCATENATION, [bytes(2, 0.5, 10), offsets()], bytes(4, 1.0, 100)).build();
    assert_eq!(run::<u8, u8>(&joined.model, &[30, 0]).0, [110, 95, 110, 80]);

    let root = op(B::SQRT, [bytes(2, 1.0, 0)], bytes(2, 0.5, 3)).build();
    assert_eq!(run::<u8, u8>(&root.model, &[225, 4]).0, [33, 7]);

    let wide = |shape: &[i32]| tensor(Int16, shape).quantized(1.0, 0);
    let filter = constant(&[1; 4], &[3i8]).quantized(1.0, 0);
    let inputs = [
        list(&[1, 1, 2, 1]),
        filter,
        wide(&[1, 1, 2, 1]),
        constant(&[1], &[-5i16]).quantized(1.0, 0),
    ];
    let layer =
        op(B::TRANSPOSE_CONV, inputs, wide(&[1, 1, 2, 1])).option(1, 1).option(2, 1).build();
    assert_eq!(run::<i16, i16>(&layer.model, &[100, -200]).0, [295, -605]);
}

#[test]
fn the_parts_of_a_uint8_concatenation_are_rounded_once() {
    let bytes = |len, scale, zero| tensor(Uint8, &[len]).quantized(scale, zero);
    let (all, last) = (Vec::from_iter(0..=255u8), constant(&[1], &[7u8]).quantized(0.1, 128));
    let joined = op(B::CONCATENATION, [bytes(256, 0.0371, 90), last], bytes(257, 0.1, 128)).build();
    let rescaled = all.iter().map(|&x| ((f64::from(x) - 90.0) * 0.371).round() + 128.0);
    let expected: Vec<_> = rescaled.map(|it| it as u8).chain([7]).collect();
    assert_eq!(run::<u8, u8>(&joined.model, &all).0, expected);
}

/// A dense layer with the weights `[[0, 0, 1, 2], [0; 4], [3, 4, 5, 6]]`, stored in blocks of two.
fn pruned(has_densify: bool, last_block: u8) -> Vec<u8> {
    let dense = |size: i32| Value::Table(vec![(1, size.into())]);
    let listed = Value::Table(vec![
        (0, 1u8.into()),
        (2, 1u8.into()),
        (3, Value::Table(vec![(0, (&[0, 1, 1, 3][..]).into())])),
        (4, 3u8.into()),
        (5, Value::Table(vec![(0, (&[1, 0, last_block][..]).into())])),
    ]);
    let sparsity = Value::Table(vec![
        (0, (&[0, 1, 2][..]).into()),
        (1, (&[1][..]).into()),
        (2, Value::Tables(vec![dense(3), listed, dense(2)])),
    ]);
    let mut graph = Graph::new();
    let x = graph.input(Tensor::new(Float32, &[1, 4]));
    let stored = Tensor::constant(&[6], &[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
    let mut weights = graph.tensor(stored.field(0, &[3, 4][..]).field(6, sparsity));
    if has_densify {
        weights = apply(&mut graph, B::DENSIFY, &[weights], Tensor::new(Float32, &[3, 4]));
    }
    let y = apply(&mut graph, B::FULLY_CONNECTED, &[x, weights], Tensor::new(Float32, &[1, 3]));
    graph.mark_output(y);
    graph.build()
}

#[test]
fn sparse_weights_are_expanded() {
    for has_densify in [false, true] {
        let sums = run::<f32, f32>(&pruned(has_densify, 1), &[1.0, 10.0, 100.0, 1000.0]).0;
        assert_eq!(sums, [2100.0, 0.0, 6543.0]);
        assert!(Preparation::new(&pruned(has_densify, 2)).prepare().is_err());
    }
}

#[test]
fn blocks_of_no_size_are_refused_at_once() {
    let levels = [-1, 0].map(|size: i32| Value::Table(vec![(1, size.into())]));
    let sparsity = Value::Table(vec![
        (0, (&[0, 1][..]).into()),
        (1, (&[0][..]).into()),
        (2, Value::Tables(levels.into())),
    ]);
    let mut graph = Graph::new();
    let stored = graph.tensor(Tensor::list(&[1.0f32, 2.0]).field(6, sparsity));
    let dense = apply(&mut graph, B::DENSIFY, &[stored], Tensor::new(Float32, &[2]));
    graph.mark_output(dense);
    assert!(Preparation::new(&graph.build()).prepare().is_err());
}

#[test]
fn a_float16_table_is_widened_after_its_rows_are_picked() {
    // Widened whole, it would not fit the memory that `run` gives. Its rows count from 1 to 2.
    const ROWS: u16 = 1024;
    let halves = (0..ROWS).flat_map(|row| [(0x3c00 + row).to_le_bytes(); 32]);
    let (halves, shape) = (Vec::from_iter(halves.flatten()), [ROWS.into(), 32]);
    let mut graph = Graph::new();
    let indices = graph.input(Tensor::new(Int32, &[2]));
    let stored = graph.tensor(Tensor::new(TensorType::Float16, &shape).data(&halves));
    let table = apply(&mut graph, B::DEQUANTIZE, &[stored], Tensor::new(Float32, &shape));
    let rows = apply(&mut graph, B::GATHER, &[table, indices], Tensor::new(Float32, &[2, 32]));
    graph.mark_output(rows);
    let file = resolved(&graph.build(), &Choices::default()).unwrap();
    assert_eq!(run::<i32, f32>(&file, &[512, 0]).0, [[1.5; 32], [1.0; 32]].concat());
}

#[test]
fn detections_get_their_shapes_from_the_options() {
    let options = [
        ("max_detections", 3.0),
        ("max_classes_per_detection", 1.0),
        ("nms_score_threshold", 0.5),
        ("nms_iou_threshold", 0.5),
        ("num_classes", 1.0),
    ];
    let options =
        [&options[..], &["y_scale", "x_scale", "h_scale", "w_scale"].map(|it| (it, 1.0))].concat();
    let inputs =
        [tensor(Uint8, &[1, 2, 4]), tensor(Uint8, &[1, 2, 1]), catalog::random(Uint8, &[2, 4])];
    let unshaped = || tensor(Float32, &[]);
    let boxes = custom("TFLite_Detection_PostProcess", &options, inputs, unshaped());
    let file = boxes.also(unshaped()).also(unshaped()).also(unshaped()).build().model;
    let prepared = Preparation::new(&file).prepare().unwrap();
    let main = Model::new(prepared.bytes()).unwrap().main();
    let shapes = main
        .outputs()
        .iter()
        .map(|it| Vec::from_iter(main.tensor(it as usize).unwrap().shape().iter()));
    assert!(shapes.eq([&[1, 3, 4][..], &[1, 3], &[1, 3], &[1]]));
}

#[test]
fn a_damaged_file_is_refused_or_resolves_to_a_sound_one() {
    const WORDS: [i32; 8] = [0, 1, 2, 3, -1, -2, i32::MAX, i32::MIN];
    let (mut rng, mut changed) = (fastrand::Rng::with_seed(17), 0);
    let files = [
        flattener(),
        squaring_loop(3, false),
        squaring_loop(3, true),
        three_subgraphs(),
        pruned(true, 1),
    ];
    for mut file in files.iter().cycle().take(1500).cloned() {
        for _ in 0..rng.u8(1..=3) {
            let at = rng.usize(2..file.len() / 4) * 4;
            file[at..at + 4].copy_from_slice(&WORDS[rng.usize(..WORDS.len())].to_le_bytes());
        }
        if let Ok(Ok(Some(new))) = Model::new(&file).map(|it| resolve(it, &Choices::default())) {
            changed += usize::from(Model::new(&new).is_ok());
        }
    }
    assert!(changed > 100, "{changed}");
}
