//! The catalog against `answers.txt`, which `record.py` writes from TFLM, and against LiteRT's
//! answers in `exported.txt`.

use std::collections::BTreeMap;

use arenite_interpreter::{Goal, Io};
use arenite_kernels::{AnyBackend, Backend, Portable, Reference};
use arenite_model::{Model, TensorType};
use arenite_testkit::catalog::{self, Case};
use arenite_testkit::values_of;

fn answers(text: &str) -> BTreeMap<&str, Vec<Vec<u8>>> {
    let bytes = |hex: &str| {
        (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
            .collect()
    };
    let lines = text.lines().skip(1).map(|line| line.split_once(' ').unwrap());
    lines.map(|(name, outputs)| (name, outputs.split(' ').map(bytes).collect())).collect()
}

/// Integers must be equal, also where a table comes from `expf`.
fn agree(element: TensorType, got: &[u8], want: &[u8]) -> bool {
    let near = |(got, want): (f32, f32)| (got - want).abs() <= 2e-5 * (1.0 + want.abs());
    let floats_are_near = || values_of(got).into_iter().zip(values_of(want)).all(near);
    got == want || element == TensorType::Float32 && got.len() == want.len() && floats_are_near()
}

fn compare(backend: &dyn Backend, goal: Goal, io: Io) {
    compare_with(include_str!("answers.txt"), catalog::cases(), (backend, goal, io));
    compare_with(include_str!("exported.txt"), catalog::exported(), (backend, goal, io));
}

fn compare_with(text: &str, cases: Vec<Case>, (backend, goal, io): (&dyn Backend, Goal, Io)) {
    let answers = answers(text);
    assert_eq!(answers.len(), cases.len(), "the catalog has changed; run record.py");
    let mut wrong = Vec::new();
    for case in &cases {
        let graph = Model::new(&case.model).unwrap().main();
        let types = graph
            .outputs()
            .iter()
            .map(|index| graph.tensor(index as usize).unwrap().element_type());
        let (got, want) = (crate::run_with(case, backend, goal, io), &answers[case.name.as_str()]);
        let all_agree = |got: &Vec<Vec<u8>>| {
            got.len() == want.len()
                && got
                    .iter()
                    .zip(want)
                    .zip(types.cycle())
                    .all(|((got, want), t)| agree(t, got, want))
        };
        if !got.as_ref().is_ok_and(all_agree) {
            wrong.push(format!("{}: {got:02x?}\nrecorded: {want:02x?}", case.name));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_reference_backend_answers_as_tflm_does() {
    compare(&Reference, Goal::Speed, Io::Caller);
}

#[test]
fn the_fastest_backend_answers_as_tflm_does() {
    compare(&AnyBackend::fastest(), Goal::Speed, Io::Arena);
}

#[test]
fn outputs_that_overwrite_their_inputs_are_the_same() {
    compare(&Portable, Goal::Ram, Io::Arena);
}

#[test]
fn inputs_that_stream_through_rings_give_the_same() {
    compare(&Portable, Goal::Ram, Io::Rows);
}
