//! The small compiler, which runs a model layer by layer.

use arenite::arena::Tier;
use arenite::kernels::CortexMDsp;
use arenite::{AllOperators, Error, Goal, Hint, Interpreter, Io, LayerByLayer, Model};
use arenite_testkit::{Network, catalog};

use crate::support::*;

type Small = LayerByLayer<AllOperators>;

#[test]
fn random_networks_answer_in_exactly_the_size_that_a_refusal_names() {
    for seed in seeds(60) {
        let file = Network::random(seed, 9);
        let (model, choice) = (Model::new(&file).unwrap(), seed as usize);
        let builder = Interpreter::builder(model).backend(CortexMDsp).operators::<Small>();
        let builder = builder.goal([Goal::Speed, Goal::Ram][choice % 2]);
        let builder = builder.io([Io::Arena, Io::Caller][choice / 2 % 2]);
        let inputs = noise(model, seed);
        let run = |bytes| {
            with_memories(&[bytes], |arena| {
                with_memories(&[builder.load_bytes()?], |planning| {
                    let mut loaded =
                        builder.clone().build_checked_with_planning(arena, planning)?;
                    infer(&mut loaded, &inputs, 1000)
                })
            })
        };
        let Err(Error::TooSmall { needed, .. }) = run(16) else { panic!("seed {seed}") };
        assert!(matches!(run(needed as usize - 1), Err(Error::TooSmall { .. })), "seed {seed}");
        for bytes in [needed as usize, 2 * needed as usize] {
            assert_eq!(run(bytes), Ok(expected(model, &inputs)), "seed {seed}");
        }
    }
}

#[test]
fn every_operator_answers_as_with_the_full_compiler() {
    for case in catalog::cases() {
        let full = Interpreter::builder(Model::new(&case.model).unwrap());
        let small = full.clone().operators::<Small>();
        let bytes = 2 * needs(&full).total();
        with_memories(&[bytes], |first| {
            with_memories(&[bytes], |second| {
                let mut loaded =
                    [full.build(first), small.build_checked(second)].map(Result::unwrap);
                for inputs in &case.steps {
                    let [wanted, got] = loaded.each_mut().map(|it| infer(it, inputs, u64::MAX));
                    assert_eq!(got, wanted, "{}", case.name);
                }
            })
        });
    }
}

#[test]
fn what_it_cannot_do_is_refused_by_name() {
    let (hints, long) = ([Hint::operator(0, Tier::new(0))], Network::skipping(1100, 9999));
    let small = |file| Interpreter::builder(Model::new(file).unwrap()).operators::<Small>();
    for (builder, what) in [
        (small(SHAPES).hints(&hints), "hints"),
        (small(SHAPES).planner(&arenite::plan::Linear), "a planner"),
        (small(SHAPES).io(Io::Rows), "rows or streams"),
        (small(SHAPES).slide(48), "a sliding input"),
        (small(&long), "more than 2,048 buffers"),
    ] {
        let error = with_memories(&[1 << 19], |arena| builder.build(arena).unwrap_err());
        assert_eq!(error, Error::NeedsFullCompiler(what));
    }
}
