//! The checker accepts whatever the compiler makes.

use arenite::kernels::{CortexMDsp, CortexMMve, Portable};
use arenite::{Backend, Error, Goal, Hint, Interpreter, Io, Model, Tier};
use arenite_check::{Fault, Site, check_loaded, check_stored};
use arenite_prepare::Preparation;
use arenite_testkit::catalog;
use fastrand::Rng;

use crate::records::program_of;
use crate::subject::{PLENTY, Subject, with_memories};

const IOS: [Io; 3] = [Io::Arena, Io::Caller, Io::Rows];

#[test]
fn every_operator_is_accepted_under_every_goal_and_io() {
    let backends: [&dyn Backend; 3] = [&Portable, &CortexMDsp, &CortexMMve];
    for (case, turn) in catalog::cases().iter().chain(&catalog::exported()).zip(0..) {
        for (goal, io) in IOS.into_iter().flat_map(|io| [(Goal::Speed, io), (Goal::Ram, io)]) {
            let builder = Interpreter::builder(Model::new(&case.model).unwrap());
            let builder = builder.backend(backends[(turn + io as usize) % 3]).goal(goal).io(io);
            with_memories([PLENTY], |arena| {
                let loaded = builder.clone().build(arena).unwrap();
                assert_eq!(
                    check_loaded(&builder, &loaded),
                    Ok(()),
                    "{} {goal:?} {io:?}",
                    case.name
                );
            });
        }
    }
}

#[test]
fn random_networks_are_accepted_under_random_budgets_and_hints() {
    let mut loads = 0;
    for seed in crate::seeds(90) {
        let (random, mut subject) = (&mut Rng::with_seed(seed), Subject::new(seed));
        let (least, mut answers) = (subject.least_bytes(), Vec::new());
        for io in IOS {
            subject.io = io;
            let main = Model::new(&subject.file).unwrap().main();
            let hints = Vec::from_iter((0..random.u8(..3)).map(|_| match random.bool() {
                true => {
                    Hint::tensor(random.usize(..main.tensor_count()), Tier::new(random.u8(..3)))
                }
                false => Hint::operator(random.usize(..main.operator_count()), Tier::new(2)),
            }));
            let builder = subject.builder().hints(&hints);
            let sizes = [random.usize(..=2 * least), random.usize(..=least), PLENTY];
            with_memories(sizes, |arena| match builder.clone().build(arena) {
                Ok(mut loaded) => {
                    assert_eq!(check_loaded(&builder, &loaded), Ok(()), "seed {seed}, {io:?}");
                    answers.push(subject.answers(&mut loaded).unwrap());
                }
                Err(error) => {
                    let is_hinted = matches!(error, Error::Hint { .. } | Error::TooSmall { .. });
                    assert!(is_hinted && !hints.is_empty(), "seed {seed}, {io:?}: {error}");
                }
            });
        }
        assert!(answers.windows(2).all(|pair| pair[0] == pair[1]), "seed {seed}");
        loads += answers.len();
    }
    assert!(loads > 150, "only {loads} loaded");
}

#[test]
fn a_program_is_refused_for_other_options_or_when_cut_short() {
    let file = Subject::new(1).file;
    let mut prepared = Preparation::new(&file).prepare().unwrap().bytes().to_vec();
    let (builder, program) =
        (Interpreter::builder(Model::new(&file).unwrap()), program_of(&mut prepared));
    assert_eq!(check_stored(&builder, program), Ok(()));
    assert_eq!(
        check_stored(&builder.clone().keep(&[0]), program).unwrap_err().to_string(),
        "the program: its number of kept tensors is 0, where the model has 1"
    );
    let error = check_stored(&builder.clone().keep(&[9999]), program).unwrap_err();
    assert!(matches!(error.fault, Fault::Lowering(Error::NoSuchTensor { index: 9999, .. })));
    for len in 0..program.len() {
        let error = check_stored(&builder, &program[..len]).unwrap_err();
        assert_eq!((error.site, error.fault), (Site::Header, Fault::Malformed("it is cut short")));
    }
}
