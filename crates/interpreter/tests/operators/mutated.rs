//! Seeded damage to every model of the catalog, and to the program that is made of it.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arenite_interpreter::internals::PROGRAM_METADATA;
use arenite_interpreter::{Goal, Io};
use arenite_kernels::{Backend, Portable};
use arenite_model::Model;
use arenite_prepare::Preparation;
use arenite_testkit::catalog;

use crate::exercise::{exercise, tuned_backends};

const MUTANTS_OF_EACH: usize = 200;

/// Words that sizes, indices, options and scales are often wrong by.
const WORDS: [u32; 12] =
    [0, 1, 2, 3, 4, 9, 0x100, 0x1_0000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 0x7f7f_ffff];

fn cases() -> Vec<catalog::Case> {
    [catalog::cases(), catalog::exported()].concat()
}

fn damage(file: &mut [u8], rng: &mut fastrand::Rng) {
    let at = rng.usize(..file.len());
    match rng.u8(..4) {
        0 => file[at] = rng.u8(..),
        1 => file[at] = file[at].wrapping_add_signed(rng.i8(-2..=2)),
        _ => {
            file[at / 4 * 4..][..4].copy_from_slice(&WORDS[rng.usize(..WORDS.len())].to_le_bytes())
        }
    }
}

#[test]
fn a_damaged_model_is_refused_or_runs() {
    let (mut rng, cases) = (fastrand::Rng::with_seed(4), cases());
    let (mut ran, mut failed) = (0, Vec::new());
    for case in &cases {
        for index in 0..MUTANTS_OF_EACH {
            let mut file = case.model.clone();
            (0..rng.u8(1..=2)).for_each(|_| damage(&mut file, &mut rng));
            match catch_unwind(|| exercise(&file)) {
                Ok(finished) => ran += usize::from(finished),
                Err(_) => failed.push(format!("{} mutant {index}", case.name)),
            }
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
    assert!(ran > cases.len() * MUTANTS_OF_EACH / 10, "only {ran} mutants reached the kernels");
}

/// Each list of tensors in a file, with the number of tensors that it can name.
fn connections(model: Model<'_>) -> Vec<(Range<usize>, usize)> {
    let mut lists = Vec::new();
    for graph in model.subgraphs() {
        let operands = graph.operators().flat_map(|step| [step.inputs(), step.outputs()]);
        let all = operands.chain([graph.inputs(), graph.outputs()]);
        lists.extend(all.map(|list| (list.range(), graph.tensor_count())));
    }
    lists
}

#[test]
fn any_tensor_in_the_place_of_another_is_refused_or_runs() {
    let (mut ran, mut failed) = (0, Vec::new());
    for case in cases() {
        for (list, tensors) in connections(Model::new(&case.model).unwrap()) {
            for (at, tensor) in list.step_by(4).flat_map(|at| (0..tensors).map(move |n| (at, n))) {
                let mut file = case.model.clone();
                file[at..][..4].copy_from_slice(&(tensor as u32).to_le_bytes());
                match catch_unwind(|| exercise(&file)) {
                    Ok(finished) => ran += usize::from(finished),
                    Err(_) => failed.push(format!("{} with {tensor} at {at}", case.name)),
                }
            }
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
    assert!(ran > 1000, "only {ran} models reached the kernels");
}

#[test]
fn empty_and_enormous_sizes_are_refused_or_run() {
    let (mut ran, mut failed) = (0, Vec::new());
    for from in 1..=9 {
        for to in [0, 1, 2, 17, 215, 1290, 46_340, 70_000, 1 << 26, 1 << 28, i32::MAX] {
            for case in catalog::resized(from, to) {
                match catch_unwind(|| exercise(&case.model)) {
                    Ok(finished) => ran += usize::from(finished),
                    Err(_) => failed.push(format!("{} with {to} for {from}", case.name)),
                }
            }
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
    assert!(ran > 1000, "only {ran} models reached the kernels");
}

/// The checksum is made to fit, so that every kernel meets parameters that no lowering gives it.
#[test]
fn a_damaged_program_is_refused_or_runs() {
    damage_programs(&Portable, Goal::Ram, MUTANTS_OF_EACH);
}

#[test]
fn tuned_backends_survive_damaged_programs() {
    for backend in tuned_backends() {
        damage_programs(&backend, Goal::Speed, MUTANTS_OF_EACH / 4);
    }
}

fn damage_programs(backend: &dyn Backend, goal: Goal, mutants: usize) {
    let (mut rng, mut failed) = (fastrand::Rng::with_seed(5), Vec::new());
    for mut case in cases() {
        let file = Preparation::new(&case.model)
            .backend(backend)
            .goal(goal)
            .prepare()
            .unwrap()
            .bytes()
            .to_vec();
        let range = Model::new(&file).unwrap().metadata(PROGRAM_METADATA).unwrap().range();
        let run = |case: &catalog::Case| crate::run_with(case, backend, goal, Io::Arena);
        let answers = run(&case);
        case.model = file.clone();
        assert_eq!(run(&case), answers, "{}", case.name);
        for index in 0..mutants {
            case.model = file.clone();
            let program = &mut case.model[range.clone()];
            // Parameters lie at any offset, among the tables in the later half.
            let start = rng.usize(program.len() / 2..program.len() - 4);
            for _ in 0..rng.u8(1..=3) {
                let len = (program.len() - start).min(24) / 4 * 4;
                damage(&mut program[start..][..len], &mut rng);
            }
            let checksum = twox_hash::XxHash32::oneshot(0, &program[8..]);
            program[4..8].copy_from_slice(&checksum.to_le_bytes());
            if catch_unwind(AssertUnwindSafe(|| run(&case))).is_err() {
                failed.push(format!("{} mutant {index}", case.name));
            }
        }
    }
    assert!(failed.is_empty(), "{}: {failed:?}", backend.name());
}
