//! What loading takes from an arena, and gives back.

use arenite::arena::{Block, Cause, MemoryInfo, OutOfMemory, Request};
use arenite::{
    Activations, Arena, Buffer, Builtin, Category, Error, Goal, Interpreter, Model, ProblemKind,
    Recording, Single, Split, TensorType, Tier,
};
use arenite_testkit::{File, Graph, Network, Operator, Tensor, bytes_of};

use crate::support::*;

/// Treats its n-th request badly.
struct Faulty<'a, 'buf> {
    inner: &'a mut dyn Arena<'buf>,
    left: usize,
    lies: bool,
}

impl<'buf> Arena<'buf> for Faulty<'_, 'buf> {
    fn allocate(&mut self, request: Request) -> Result<Block<'buf>, OutOfMemory> {
        self.left = self.left.wrapping_sub(1);
        match self.left {
            0 if self.lies => Ok(Block::empty(request.layout())),
            0 => Err(OutOfMemory::new(request, Tier::FASTEST, 1)),
            _ => self.inner.allocate(request),
        }
    }
    fn release(&mut self, block: Block<'buf>) -> Result<(), Block<'buf>> {
        self.inner.release(block)
    }
    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        self.inner.memory(index)
    }
}

#[test]
fn any_refused_or_short_block_fails_the_load_cleanly() {
    let stateful = crate::control::running_total();
    let prepared = arenite_prepare::Preparation::new(&stateful).prepare().unwrap();
    for (file, least_requests) in [(SHAPES, 8), (&stateful, 6), (prepared.bytes(), 2)] {
        for (sizes, lies) in
            [(&[1 << 16][..], false), (&[1 << 16], true), (&[4096, 1 << 16], false)]
        {
            let requests = (1..).position(|left| {
                with_memories(sizes, |inner| {
                    let mut arena = Faulty { inner, left, lies };
                    let Err(error) =
                        Interpreter::builder(Model::new(file).unwrap()).build_checked(&mut arena)
                    else {
                        return true;
                    };
                    let cause = if lies { Cause::BadBlock } else { Cause::Full };
                    assert!(
                        matches!(error, Error::Arena(error) if error.cause() == cause),
                        "{error}"
                    );
                    assert_eq!(used(&arena), 0);
                    false
                })
            });
            assert!(requests >= Some(least_requests), "{requests:?}");
        }
    }
}

#[test]
fn the_recording_accounts_for_every_byte() {
    let mut buffer = Box::new(Buffer::<65536>::new());
    let mut arena = Recording::new(Single::new(&mut *buffer));
    let builder = Interpreter::builder(Model::new(SHAPES).unwrap());
    let (load, stated) = (builder.load_bytes().unwrap(), needs(&builder));
    let loaded = builder.build_checked(&mut arena).unwrap();
    assert_eq!(loaded.needs(), stated);
    assert_eq!(arena.total().live(), used(&arena));
    assert_eq!(
        arena.total().live(),
        stated.persistent(Tier::FASTEST) + stated.activations(Tier::FASTEST)
    );
    assert_eq!(
        (arena.category(Category::Other).count(), arena.category(Category::Planning).live()),
        (0, 0)
    );
    assert!(
        arena.category(Category::Planning).peak() <= load && arena.total().peak() <= stated.total()
    );
    loaded.release(&mut arena).unwrap();
    assert_eq!(used(&arena), 0);
}

#[test]
fn loading_never_holds_more_than_load_bytes() {
    for seed in seeds(60) {
        let file = Network::random(seed, 10);
        let builder = Interpreter::builder(Model::new(&file).unwrap()).goal(Goal::Ram).detached();
        with_memories(&[1 << 20], |arena| {
            let (load, mut arena) = (builder.load_bytes().unwrap(), Recording::new(arena));
            let persistent =
                builder.build_checked(&mut arena).unwrap().needs().persistent(Tier::FASTEST);
            assert!(arena.total().peak() <= load.max(persistent), "seed {seed}");
        });
    }
}

#[test]
fn a_split_arena_keeps_the_two_lifetimes_apart() {
    let (mut kept, mut work) = (Box::new(Buffer::<8192>::new()), Box::new(Buffer::<32768>::new()));
    let mut arena = Split::new(Single::new(&mut *kept), Single::new(&mut *work));
    let model = Model::new(SHAPES).unwrap();
    let mut loaded = Interpreter::builder(model).build_checked(&mut arena).unwrap();
    assert_eq!(
        (arena.persistent().info().temporary(), arena.temporary().info().persistent()),
        (0, 0)
    );
    assert_eq!(
        infer(&mut loaded, &noise(model, 0), u64::MAX).unwrap(),
        expected(model, &noise(model, 0))
    );
}

#[test]
fn two_models_share_activations_in_either_order_at_the_exact_size() {
    let other = Network::random(3, 6);
    let models = [SHAPES, &other].map(|file| Model::new(file).unwrap());
    let builder = |index: usize| Interpreter::builder(models[index]).goal(Goal::Ram).detached();
    let stated = [0, 1].map(|index| needs(&builder(index)));
    let size = stated.iter().map(|needs| needs.persistent(Tier::FASTEST)).sum::<usize>()
        + stated.iter().map(|needs| needs.activations(Tier::FASTEST)).max().unwrap();
    for (order, size, fits) in
        [([0, 1], size, true), ([1, 0], size, true), ([0, 1], size - 1, false)]
    {
        with_memories(&[size], |arena| {
            let mut loaded = order.map(|index| {
                with_memories(&[1 << 16], |planning| {
                    builder(index).build_checked_with_planning(arena, planning).unwrap()
                })
            });
            assert!(matches!(loaded[0].invoke(), Err(Error::NoActivations { .. })));
            let Ok(mut shared) = Activations::new(arena, &stated) else { return assert!(!fits) };
            assert!(fits);
            for (model, index) in loaded.iter_mut().zip(order) {
                let inputs = noise(models[index], 0);
                let _ = model.attach(shared);
                assert_eq!(
                    infer(model, &inputs, u64::MAX).unwrap(),
                    expected(models[index], &inputs)
                );
                shared = model.detach();
            }
            shared.release(arena).unwrap();
            let [first, second] = loaded;
            let first = first.release(arena).unwrap_err();
            second.release(arena).unwrap();
            first.release(arena).unwrap();
            assert_eq!(used(arena), 0);
        });
    }
}

#[test]
fn a_budget_leaves_room_for_another_model() {
    let builder = Interpreter::builder(Model::new(SHAPES).unwrap());
    let least = needs(&builder.clone().goal(Goal::Ram));
    let budget = least.persistent(Tier::FASTEST) + least.activations(Tier::FASTEST) + 500;
    with_memories(&[1 << 16], |arena| {
        let _loaded = builder.budget(Tier::FASTEST, budget).build_checked(arena).unwrap();
        assert!(used(arena) <= budget);
    });
}

#[test]
fn static_memory_serves_one_model_after_another_on_any_thread() {
    let mut arena = Single::new(Box::leak(Box::new(Buffer::<32768>::new())));
    let model = Model::new(SHAPES).unwrap();
    for seed in 0..3 {
        let mut loaded = Interpreter::builder(model).build_checked(&mut arena).unwrap();
        let work = move || {
            assert_eq!(
                infer(&mut loaded, &noise(model, seed), u64::MAX).unwrap(),
                expected(model, &noise(model, seed))
            );
            loaded.release(&mut arena).unwrap();
            arena
        };
        arena = std::thread::spawn(work).join().unwrap();
        assert_eq!(arena.info().used(), 0);
    }
}

#[test]
fn a_refusal_lists_everything_unsupported_by_name() {
    let mut graph = Graph::new();
    let x = graph.input(Tensor::new(TensorType::Float32, &[4]));
    let y = graph.tensor(Tensor::new(TensorType::Float32, &[4]).named("beam"));
    let z = graph.output(Tensor::new(TensorType::Float32, &[4]).named("sorted"));
    graph.operator(Operator::custom("Steer", &[], &[x], &[y]));
    graph.operator(Operator::new(Builtin::STABLEHLO_SORT, &[y], &[z]));
    let file = graph.build();
    let model = Model::new(&file).unwrap();
    assert!(matches!(
        Interpreter::builder(model).load_bytes(),
        Err(Error::Unsupported { count: 2, .. })
    ));
    let mut messages = Vec::new();
    Interpreter::builder(model)
        .problems(|problem| messages.push(problem.explain(model).to_string()));
    assert!(
        messages[0]
            .starts_with("operator 0, CUSTOM \"Steer\" (float32 -> float32), tensor 1 \"beam\""),
        "{}",
        messages[0]
    );
    assert!(
        messages[1].contains("STABLEHLO_SORT")
            && messages[1].contains("\"sorted\"")
            && messages[1].contains("convert the model again")
    );
}

#[test]
fn an_operator_set_refuses_what_it_lacks() {
    arenite::operator_set!(DenseOnly = [FULLY_CONNECTED: Int8, CONV_2D: Float32]);
    let error = Interpreter::builder(Model::new(SHAPES).unwrap())
        .operators::<DenseOnly>()
        .load_bytes()
        .unwrap_err();
    assert!(
        matches!(error, Error::Unsupported { first, .. } if (first.kind(), first.operator()) == (ProblemKind::NotLinked, Some(0)))
    );
}

#[test]
fn an_offline_plan_is_checked() {
    let load = |offsets: [i32; 3]| {
        let mut graph = Graph::new();
        let x = graph.input(Tensor::new(TensorType::Float32, &[4]));
        let y = graph.tensor(Tensor::new(TensorType::Float32, &[4]));
        let z = graph.output(Tensor::new(TensorType::Float32, &[4]));
        graph.operator(Operator::new(Builtin::NEG, &[x], &[y]));
        graph.operator(Operator::new(Builtin::ADD, &[x, y], &[z]));
        let file = File::new(graph)
            .metadata("OfflineMemoryAllocation", &bytes_of(&[[0, 1, 3], offsets].concat()))
            .build();
        with_memories(&[4096], |arena| {
            Interpreter::builder(Model::new(&file).unwrap()).build_checked(arena).is_ok()
        })
    };
    assert_eq!([[0, 16, 32], [0, 16, 16], [-1, 0, -1]].map(load), [true; 3]);
    assert_eq!([[0, 0, 32], [0, 16, 24], [0, -2, 32]].map(load), [false; 3]);
}

#[test]
fn a_slot_is_filled_once_and_stays_empty_after_a_refusal() {
    let model = Model::new(SHAPES).unwrap();
    let (builder, inputs) = (Interpreter::builder(model), noise(model, 0));
    with_memories(&[1 << 16], |arena| {
        let mut slot = None;
        assert_eq!(
            builder.clone().build_prepared_into(&mut slot, arena).err(),
            Some(Error::NotPrepared)
        );
        assert!(slot.is_none());
        builder.clone().build_into(&mut slot, arena).unwrap();
        let held = used(arena);
        assert_eq!(builder.build_into(&mut slot, arena).err(), Some(Error::Occupied));
        assert_eq!(used(arena), held);
        assert_eq!(infer(slot.as_mut().unwrap(), &inputs, u64::MAX), Ok(expected(model, &inputs)));
        slot.unwrap().release(arena).unwrap();
        assert_eq!(used(arena), 0);
    });
}
