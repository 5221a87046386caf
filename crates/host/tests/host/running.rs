//! Inferences, alone and in sequences.

use std::num::NonZeroUsize;
use std::{io, thread};

use arenite_host::{Error, Frame, Io, LoadedModel, Options};

use crate::sample::{self, answer, input};

fn each_io() -> impl Iterator<Item = LoadedModel> {
    Io::ALL
        .iter()
        .map(|&(_, io)| sample::load(&Options { io: Some(io), ..Options::default() }).unwrap())
}

#[test]
fn a_model_outlives_its_file_and_answers_as_tflm_on_another_thread() {
    for mut model in each_io() {
        let run = move || {
            let mut frame = Frame { inputs: vec![input(3)], outputs: vec![vec![0; 5]] };
            model.run(&mut frame).map(|()| frame.outputs)
        };
        assert_eq!(thread::spawn(run).join().unwrap().unwrap(), [answer(3)]);
    }
}

#[test]
fn a_frame_that_does_not_fit_is_refused() {
    for mut model in each_io() {
        let right = Frame::new(model.interface()).unwrap();
        for inputs in [vec![vec![0; sample::PIXELS - 1]], vec![vec![0; sample::PIXELS + 1]], vec![]]
        {
            let outcome = model.run(&mut Frame { inputs, ..right.clone() });
            assert!(
                matches!(outcome, Err(Error::FrameSizes { role: "inputs", .. })),
                "{outcome:?}"
            );
        }
        for outputs in [vec![vec![0; 4]], vec![]] {
            let outcome = model.run(&mut Frame { outputs, ..right.clone() });
            assert!(
                matches!(outcome, Err(Error::FrameSizes { role: "outputs", .. })),
                "{outcome:?}"
            );
        }
        model.run(&mut right.clone()).unwrap();
    }
}

#[test]
fn a_sequence_keeps_its_order_on_any_number_of_threads() {
    let (mut model, mut random) =
        (sample::load(&Options::default()).unwrap(), fastrand::Rng::with_seed(1));
    for (count, threads) in [(0, 2), (3, 2), (13, 1), (13, 3), (30, 4)] {
        let choices: Vec<_> = (0..count).map(|_| random.usize(..5)).collect();
        let (mut inputs, mut answers) = (choices.iter().copied().map(input), Vec::new());
        let read = |frame: &mut Frame| {
            frame.inputs[0] = inputs.next().unwrap();
            Ok::<_, Error>(())
        };
        let write = |frame: &Frame| {
            answers.push(frame.outputs[0].clone());
            Ok(())
        };
        model.run_sequence(count, NonZeroUsize::new(threads), read, write).unwrap();
        assert_eq!(answers, Vec::from_iter(choices.into_iter().map(answer)));
    }
}

#[test]
fn the_callers_own_error_ends_a_sequence() {
    let mut model = sample::load(&Options::default()).unwrap();
    for threads in [1, 2].map(NonZeroUsize::new) {
        let write =
            |_: &Frame| Err::<(), Box<dyn std::error::Error>>(io::Error::other("full").into());
        let outcome = model.run_sequence(16, threads, |_| Ok(()), write);
        assert_eq!(outcome.unwrap_err().to_string(), "full");
    }
}

#[test]
fn a_kept_tensor_can_be_read() {
    let plain = sample::load(&Options::default()).unwrap();
    let last = plain.model().main().operators().last().unwrap();
    let [logits, scores] =
        [last.inputs(), last.outputs()].map(|list| list.get(0).unwrap() as usize);
    let mut model = LoadedModel::new(&plain.setup().keeping(vec![scores]).unwrap()).unwrap();
    model.run(&mut Frame { inputs: vec![input(1)], outputs: vec![vec![0; 5]] }).unwrap();
    assert_eq!(model.kept(scores).unwrap(), answer(1));
    assert!(matches!(model.kept(logits), Err(Error::Inference(_))));
}
