//! Programs that are stored in their model.

use arenite::internals::PROGRAM_METADATA;
use arenite::kernels::{Gemm, Portable, Reference};
use arenite::{Backend, Error, Goal, Interpreter, Io, Model, Stale, Tier};
use arenite_prepare::Preparation;
use arenite_testkit::{File, Graph, Network, Tensor, TensorType};

use crate::control::{Mirror, mirroring, running_total};
use crate::support::*;

fn open(file: &[u8]) -> Result<(), Error> {
    with_memories(&[1 << 16], |arena| {
        Interpreter::builder(Model::new(file)?).build_prepared(arena).map(drop)
    })
}

#[test]
fn prepared_programs_run_at_any_address_in_exactly_their_size() {
    for seed in seeds(40) {
        let file = Network::random(seed, 9);
        let (model, io) =
            (Model::new(&file).unwrap(), [Io::Arena, Io::Caller, Io::Rows][seed as usize % 3]);
        let mut preparation = Preparation::new(&file).goal(Goal::Ram).io(io);
        if seed % 2 == 0 {
            preparation = preparation
                .goal(Goal::Speed)
                .memory("fast", 1500, None)
                .memory("slow", PLENTY, None);
        }
        let prepared = preparation.prepare().unwrap();
        let shifted = [&[0; 7][..seed as usize % 8], prepared.bytes()].concat();
        let builder = Interpreter::builder(Model::new(&shifted[seed as usize % 8..]).unwrap());
        let mut sizes: Vec<_> = (0..prepared.needs().memories() as u8)
            .map(|memory| prepared.needs().memory(Tier::new(memory)))
            .collect();
        let inputs = noise(model, seed);
        let answers = with_memories(&sizes, |arena| {
            infer(&mut builder.clone().build_prepared(arena)?, &inputs, u64::MAX)
        });
        assert_eq!(answers, Ok(expected(model, &inputs)), "seed {seed}");
        if let Some(memory) = sizes.iter().position(|&size| size > 0) {
            let needed = sizes[memory] as u64;
            sizes[memory] -= 1;
            let error = with_memories(&sizes, |arena| builder.build_prepared(arena).unwrap_err());
            let Error::TooSmall { memory: named, needed: size, available, .. } = error else {
                panic!("{error}")
            };
            assert_eq!((named, size, available), (memory, needed, needed - 16));
        }
    }
}

#[test]
fn preparing_again_keeps_the_options_and_other_metadata() {
    let mut graph = Graph::new();
    let x = graph.input(Tensor::new(TensorType::Int8, &[4]));
    graph.mark_output(x);
    let file = File::new(graph).metadata("licence", b"ours").build();
    let once = Preparation::new(&file).io(Io::Caller).prepare().unwrap();
    assert_eq!(Preparation::new(once.bytes()).prepare().unwrap().bytes(), once.bytes());
    assert_eq!(Model::new(once.bytes()).unwrap().metadata("licence").unwrap().bytes(), b"ours");
    assert!(once.bytes().ends_with(&file));
}

/// The portable backend of some later release.
struct Revised;

impl Gemm for Revised {}

impl Backend for Revised {
    fn name(&self) -> &'static str {
        Portable.name()
    }
    fn revision(&self) -> u16 {
        Portable.revision() + 1
    }
}

#[test]
fn a_stale_program_is_refused_compiled_again_or_migrated() {
    let stale = Preparation::new(SHAPES).backend(&Revised).goal(Goal::Ram).prepare().unwrap();
    assert_eq!(open(stale.bytes()), Err(Error::Stale(Stale::Backend)));
    let model = Model::new(stale.bytes()).unwrap();
    let inputs = noise(model, 0);
    with_memories(&[1 << 16], |arena| {
        assert_eq!(
            Interpreter::builder(model).build(arena).unwrap_err(),
            Error::Stale(Stale::Backend)
        );
        let mut loaded = Interpreter::builder(model).recompile_if_stale().build(arena).unwrap();
        assert_eq!(
            infer(&mut loaded, &inputs, u64::MAX).unwrap(),
            expected(Model::new(SHAPES).unwrap(), &inputs)
        );
    });
    let migrated = Preparation::new(stale.bytes()).prepare().unwrap();
    assert_eq!(
        migrated.bytes(),
        Preparation::new(SHAPES).goal(Goal::Ram).prepare().unwrap().bytes()
    );
}

#[test]
fn a_program_is_tied_to_its_model_and_options() {
    let prepared = Preparation::new(SHAPES).prepare().unwrap();
    let model = Model::new(prepared.bytes()).unwrap();
    let weights = model
        .main()
        .tensors()
        .find_map(|tensor| tensor.data().filter(|data| data.len() > 100))
        .unwrap()
        .range()
        .start;
    for (at, error) in [
        (weights, Error::Stale(Stale::Model)),
        (
            model.metadata(PROGRAM_METADATA).unwrap().range().start + 200,
            Error::Damaged("its checksum is wrong"),
        ),
    ] {
        let mut file = prepared.bytes().to_vec();
        file[at] ^= 1;
        assert_eq!(open(&file), Err(error));
    }
    assert_eq!(open(SHAPES), Err(Error::NotPrepared));
    let builder = Interpreter::builder(model);
    assert_eq!(builder.clone().io(Io::Rows).load_bytes(), Err(Error::Conflict("io")));
    assert_eq!(builder.clone().backend(Reference).load_bytes(), Err(Error::Stale(Stale::Backend)));
    arenite::operator_set!(Nothing = []);
    let error = with_memories(&[1 << 16], |arena| {
        builder.operators::<Nothing>().build_prepared(arena).unwrap_err()
    });
    assert!(matches!(error, Error::NotLinked { subgraph: 0, operator: 0, .. }));
}

#[test]
fn an_exact_set_runs_its_own_program_and_refuses_what_needs_more() {
    arenite::operator_set!(Exact = @Program { kernels: &[10, 13, 19, 28, 50, 135, 140], features: 0 });
    let plain = Preparation::new(SHAPES).prepare().unwrap();
    let (model, original) = (Model::new(plain.bytes()).unwrap(), Model::new(SHAPES).unwrap());
    let source = arenite_prepare::host::exact_set_source(model, "Exact").unwrap();
    assert!(source.contains("kernels: &[10, 13, 19, 28, 50, 135, 140], features: 0"), "{source}");

    let inputs = noise(model, 0);
    let run = |file: &[u8]| {
        let builder = Interpreter::builder(Model::new(file)?).operators::<Exact>();
        with_memories(&[1 << 16], |arena| infer(&mut builder.build(arena)?, &inputs, u64::MAX))
    };
    assert_eq!(run(plain.bytes()), Ok(expected(original, &inputs)));
    assert!(matches!(run(SHAPES), Err(Error::Unsupported { .. })));
    for other in [Preparation::new(SHAPES).goal(Goal::Ram), Preparation::new(SHAPES).io(Io::Rows)] {
        assert!(matches!(run(other.prepare().unwrap().bytes()), Err(Error::NotLinked { .. })));
    }
}

#[test]
fn custom_operators_are_prepared_and_checked() {
    let prepared =
        Preparation::new(&mirroring()).custom_operators(&[&Mirror(1)]).prepare().unwrap();
    let builder = Interpreter::builder(Model::new(prepared.bytes()).unwrap());
    with_memories(&[4096], |arena| {
        assert!(matches!(builder.clone().build_prepared(arena), Err(Error::NotLinked { .. })));
        assert_eq!(
            builder.clone().custom_operators(&[&Mirror(2)]).build_prepared(arena).unwrap_err(),
            Error::Stale(Stale::CustomOperator)
        );
        let mut loaded = builder.custom_operators(&[&Mirror(1)]).build_prepared(arena).unwrap();
        assert_eq!(
            infer(&mut loaded, &vec![vec![1, 2, 3, 4]], u64::MAX).unwrap(),
            [[4, 3, 2, 1], [254, 0, 0, 0]]
        );
    });
}

/// The checksum is made to fit, so that the verifier and the executor meet the damage.
#[test]
fn mutated_programs_never_crash_or_hang() {
    let (mut ran, mut refused) = (0, 0);
    for seed in seeds(24) {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = if seed % 8 == 0 { running_total() } else { Network::random(seed, 7) };
        let io = [Io::Arena, Io::Caller, Io::Rows, Io::Streams][seed as usize / 2 % 4];
        let prepared = Preparation::new(&file).goal(Goal::Ram).io(io).prepare().unwrap();
        let program =
            Model::new(prepared.bytes()).unwrap().metadata(PROGRAM_METADATA).unwrap().range();
        for _ in 0..250 {
            let mut mutant = prepared.bytes().to_vec();
            let bytes = &mut mutant[program.clone()];
            for _ in 0..random.u8(1..3) {
                let at = random.usize(8..bytes.len());
                bytes[at] =
                    [0, 0x7f, 0xff, bytes[at].wrapping_add(1), random.u8(..)][random.usize(..5)];
            }
            let checksum = twox_hash::XxHash32::oneshot(0, &bytes[8..]);
            bytes[4..8].copy_from_slice(&checksum.to_le_bytes());
            let model = Model::new(&mutant).unwrap();
            let outcome = with_memories(&[prepared.needs().total() + 256], |arena| {
                let mut loaded =
                    Interpreter::builder(model).loop_limit(50).build_prepared(arena)?;
                let _ = (loaded.audit().traffic(Tier::FASTEST), loaded.audit().model_traffic());
                infer(&mut loaded, &noise(model, 0), u64::MAX)
            });
            *(if outcome.is_ok() { &mut ran } else { &mut refused }) += 1;
        }
    }
    assert!(ran > 500 && refused > 500, "{ran} ran and {refused} were refused");
}
