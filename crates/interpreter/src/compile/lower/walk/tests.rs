//! Lowering alone, with a few operators of its own and kernels that need nothing.

use std::vec::Vec;

use arenite_kernels::Shortcut;
use arenite_model::{Model, TensorType};
use arenite_testkit::{self as kit, File, Operator};

use super::*;
use crate::compile::carve::{Carver, leaked_block};
use crate::compile::graph::{Action, Condition, Constraint, Storage};
use crate::compile::ids::Id;
use crate::compile::job::KernelSet;
use crate::compile::lower::Call;
use crate::kernel::{Allowance, Duplicate, KernelNeeds};
use crate::options::{Io, Options};

struct Few;

impl Catalog for Few {
    fn lowering(&self, builtin: Builtin) -> Option<Lower> {
        Some(match builtin {
            Builtin::RESHAPE => |cx| cx.view(&cx.input(0)?, &cx.output(0)?),
            Builtin::WHILE => |cx| cx.call(Call::While),
            Builtin::RELU => {
                |cx| cx.table((&cx.input(0)?, &cx.output(0)?), &(), |it| it.map(|(), x| x.max(0)))
            }
            Builtin::MUL | Builtin::LESS => |cx| {
                let (a, b, output) = (&cx.input(0)?, &cx.input(1)?, &cx.output(0)?);
                if cx.table_of_pair(([a, b], output), &[], |it| {
                    it.zip(|(), a, b| a.wrapping_mul(b))
                })? {
                    return Ok(());
                }
                cx.step::<Duplicate>(&()).rows(output.rows()).in_place(a).in_place(b).writes(output)
            },
            _ => return None,
        })
    }

    fn is_known(&self, builtin: Builtin) -> bool {
        builtin == Builtin::ADD
    }
}

impl KernelSet for Few {
    fn packing(&self) -> Option<arenite_kernels::Packing> {
        None
    }

    fn is_listed(&self, _: (Builtin, TensorType), _: u8) -> bool {
        true
    }

    fn allows(&self, _: Shortcut) -> bool {
        true
    }

    fn needs(&self, _: u8, _: &[u8], _: Allowance) -> Option<Result<KernelNeeds, u32>> {
        Some(Ok(KernelNeeds::default()))
    }
}

fn with_job<R>(file: &[u8], io: Io, f: impl FnOnce(&Job<'_>) -> R) -> R {
    let (model, options) =
        (Model::new(file).unwrap(), &Options { io: Some(io), ..Options::DEFAULT });
    f(&Job { model, options, custom_operators: &[], kernels: &Few, is_stored: false, slide: None })
}

fn lowered(file: &[u8], io: Io) -> (Graph<'static>, KernelData<'static>, Capacity) {
    with_job(file, io, |job| {
        let mut capacity = Capacity::default();
        dry_run(job, &Few, &mut |problem| panic!("{problem}"), &mut capacity);
        let carver = &mut Carver::new(leaked_block(1 << 16));
        let (mut data, (nodes, details)) = (capacity.kernel_data(carver), capacity.nodes(carver));
        let (mut graph, memories) = (capacity.graph(carver, nodes, details), Memories::default());
        lower(job, &Few, &memories, &mut graph, &mut data, capacity.names(carver)).unwrap();
        (graph, data, capacity)
    })
}

fn image() -> kit::Tensor {
    kit::Tensor::new(TensorType::Int8, &[1, 4, 4, 2])
}

fn apply(graph: &mut kit::Graph, builtin: Builtin, inputs: &[kit::Id]) -> kit::Id {
    let output = graph.tensor(image());
    graph.operator(Operator::new(builtin, inputs, &[output]));
    output
}

#[test]
fn a_reshape_is_a_view_unless_the_caller_needs_a_copy() {
    let mut graph = kit::Graph::new();
    let x = graph.input(image());
    let y = apply(&mut graph, Builtin::RESHAPE, &[x]);
    graph.mark_output(y);
    let (viewed, ..) = lowered(&graph.build(), Io::Arena);
    assert_eq!((viewed.nodes.len(), viewed.values.len()), (0, 1));
    let (copied, ..) = lowered(&graph.build(), Io::Caller);
    let storage: Vec<_> = copied.values.iter().map(|value| value.storage).collect();
    assert_eq!(
        (copied.nodes.len(), &*storage),
        (1, &[Storage::CallerInput(0), Storage::CallerOutput(0)][..])
    );
}

#[test]
fn functions_of_one_tensor_compose_into_a_table_of_it() {
    let mut graph = kit::Graph::new();
    let [x, other] = [(); 2].map(|()| graph.input(image()));
    let gate = apply(&mut graph, Builtin::RELU, &[x]);
    let gated = apply(&mut graph, Builtin::MUL, &[x, gate]);
    let y = apply(&mut graph, Builtin::MUL, &[gated, other]);
    graph.mark_output(y);
    let (graph, mut data, capacity) = lowered(&graph.build(), Io::Arena);
    let reads = |node: usize| {
        graph.inputs_of(&graph.nodes[node]).iter().map(|it| it.value().unwrap().index())
    };
    assert!(reads(1).eq([0]) && reads(2).eq([3, 1]));
    assert_eq!((capacity.lookups, capacity.windows, graph.windows.len()), (2, 1, 1));

    let mut table = [0; 256];
    data.lookups.filled_mut()[graph.nodes[1].lookup.unwrap()].slot = Some(Id::new(0));
    data.write_lookups(&mut table);
    assert_eq!([table[5], table[251]], [25, 0]);
}

#[test]
fn a_loop_copies_only_the_variables_that_it_permutes() {
    let variables = |graph: &mut kit::Graph| [(); 3].map(|()| graph.input(image()));
    let (mut main, mut condition, mut body) =
        (kit::Graph::new(), kit::Graph::new(), kit::Graph::new());
    let (inputs, outputs) = (variables(&mut main), [(); 3].map(|()| main.output(image())));
    main.operator(Operator::new(Builtin::WHILE, &inputs, &outputs).option(0, 1i32).option(1, 2i32));
    variables(&mut condition);
    condition.output(kit::Tensor::new(TensorType::Bool, &[1]).data(&[0]));
    let [a, b, c] = variables(&mut body);
    let product = apply(&mut body, Builtin::MUL, &[a, b]);
    [product, a, c].into_iter().for_each(|output| body.mark_output(output));

    let (graph, _, capacity) =
        lowered(&File::new(main).subgraph(condition).subgraph(body).build(), Io::Arena);
    let shape = graph.nodes.iter().map(|node| match node.action {
        Action::Jump { condition: Condition::Unless, target } => (target.index(), "exit"),
        Action::Jump { target, .. } => (target.index(), "repeat"),
        _ if node.constraint() == Constraint::Effect => (node.output.unwrap().index(), "assign"),
        _ => (node.output.unwrap().index(), "compute"),
    });
    let before = [(3, "assign"), (4, "assign"), (5, "assign"), (9, "exit")];
    let turn = [(6, "compute"), (7, "compute"), (3, "assign"), (4, "assign"), (3, "repeat")];
    assert_eq!(shape.collect::<Vec<_>>(), [&before[..], &turn].concat());
    assert_eq!(capacity.nodes, graph.nodes.len());
}

#[test]
fn a_dry_run_reports_every_problem() {
    let mut graph = kit::Graph::new();
    let x = graph.input(image());
    let unlinked = apply(&mut graph, Builtin::ADD, &[x, x]);
    let unknown = apply(&mut graph, Builtin::TILE, &[unlinked]);
    graph.mark_output(unknown);
    let mut kinds = Vec::new();
    with_job(&graph.build(), Io::Arena, |job| {
        dry_run(job, &Few, &mut |problem| kinds.push(problem.kind()), &mut Capacity::default());
    });
    assert_eq!(kinds, [ProblemKind::NotLinked, ProblemKind::Operator]);
}
