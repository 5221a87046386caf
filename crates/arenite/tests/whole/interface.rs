//! Inputs, outputs and stepping, on the project's own model.

use arenite::{Error, Goal, Input, Interpreter, Io, Model, Output, Progress, TensorType};
use arenite_testkit::values_of;

use crate::support::*;

const PIXELS: usize = 48 * 48;

/// Five images, each with TFLM's answer. The arrays end their files.
fn cases() -> impl Iterator<Item = (Vec<i8>, Vec<i8>)> {
    let last = |file: &[u8], bytes: usize| {
        file[file.len() - 5 * bytes..].chunks(bytes).map(values_of).collect::<Vec<_>>()
    };
    let images = last(include_bytes!("../../../../models/shapes/input0.npy"), PIXELS);
    images.into_iter().zip(last(include_bytes!("../../../../models/shapes/output0.npy"), 5))
}

fn with_shapes(goal: Goal, io: Io, f: impl FnOnce(&mut Interpreter<'_, '_>)) {
    with_memories(&[1 << 16], |arena| {
        f(&mut Interpreter::builder(Model::new(SHAPES).unwrap())
            .goal(goal)
            .io(io)
            .build_checked(arena)
            .unwrap())
    });
}

#[test]
fn every_mode_gives_tflms_answers() {
    for goal in [Goal::Speed, Goal::Ram] {
        for io in [Io::Arena, Io::Caller, Io::Rows] {
            with_shapes(goal, io, |model| {
                for (image, answer) in cases() {
                    let mut scores = [0i8; 5];
                    model.run(&image, &mut scores).unwrap();
                    assert_eq!(scores[..], answer);
                }
            });
        }
    }
}

#[test]
fn an_overwritten_input_is_never_run_again() {
    with_shapes(Goal::Ram, Io::Arena, |model| {
        let (image, answer) = cases().next().unwrap();
        assert!(matches!(model.invoke(), Err(Error::InputNotSet { input: 0, .. })));
        model.input_mut(0).unwrap().copy_from_slice(&image);
        model.invoke().unwrap();
        assert_eq!(model.output::<i8>(0).unwrap(), answer);
        assert!(matches!(model.invoke(), Err(Error::InputNotSet { input: 0, .. })));
        model.input_mut::<i8>(0).unwrap();
        assert_eq!(model.output::<i8>(0), Err(Error::NoResult));
    });
}

#[test]
fn wrong_buffers_are_errors() {
    with_shapes(Goal::Speed, Io::Caller, |model| {
        let (image, mut scores) = ([0i8; PIXELS], [0i8; 5]);
        let tensor = model.input_info(0).unwrap().index();
        assert!(matches!(
            model.run(&[0f32; PIXELS], &mut scores),
            Err(Error::WrongType { tensor: named, expected: TensorType::Int8, given: TensorType::Float32, .. }) if named == tensor));
        assert!(matches!(
            model.run(&image[1..], &mut scores),
            Err(Error::WrongLength { tensor: named, expected: PIXELS, given, .. }) if named == tensor && given == PIXELS - 1));
        assert!(matches!(
            model.run(&image, &mut scores[1..]),
            Err(Error::WrongLength { expected: 5, given: 4, .. })
        ));
        assert!(matches!(model.invoke(), Err(Error::BufferCount { inputs: 1, outputs: 1, .. })));
        assert!(
            matches!(model.input_mut::<i8>(0), Err(Error::NotInArena { tensor: named, .. }) if named == tensor)
        );
        assert!(matches!(model.input_info(1).unwrap_err(), Error::NoSuchTensor { index: 1, .. }));
    });
}

#[test]
fn rows_are_pushed_exactly_once_each() {
    with_shapes(Goal::Ram, Io::Rows, |model| {
        let (info, (image, answer), mut scores) =
            (model.input_info(0).unwrap(), cases().next().unwrap(), [0i8; 5]);
        assert_eq!((info.row_bytes(), info.streams()), (Some(48), true));
        let outputs = &mut [Output::new(&mut scores)];
        assert!(matches!(
            model.start(&[], outputs).unwrap().finish(),
            Err(Error::NeedsRow { input: 0, .. })
        ));
        let mut inference = model.start(&[], outputs).unwrap();
        assert!(matches!(
            inference.push_row(0, Input::new(&image[..47])),
            Err(Error::WrongLength { expected: 48, .. })
        ));
        image.chunks(48).for_each(|row| inference.push_row(0, Input::new(row)).unwrap());
        assert!(matches!(
            inference.push_row(0, Input::new(&image[..48])),
            Err(Error::NoRowWanted { input: 0, .. })
        ));
        inference.finish().unwrap();
        assert_eq!(scores[..], answer);
    });
}

#[test]
fn stepping_yields_inside_operators_and_resumes() {
    with_shapes(Goal::Speed, Io::Arena, |model| {
        let (image, answer) = cases().next().unwrap();
        let (mut work, mut steps) = (0, 0);
        for segment in model.audit().segments() {
            work += segment.steps().map(|step| step.work()).sum::<u64>();
            steps += segment.steps().count() as u64;
        }
        let (allowed, mut pauses) = (work / (4 * steps), 0);
        assert_eq!(
            model.start(&[Input::new(&image)], &mut []).unwrap().step(allowed),
            Ok(Progress::Paused)
        );
        while model.resume(&[], &mut []).unwrap().step(allowed).unwrap() == Progress::Paused {
            assert_eq!(model.output::<i8>(0), Err(Error::NoResult));
            pauses += 1;
        }
        assert!(pauses >= 3 * steps, "{pauses} pauses");
        assert_eq!(model.output::<i8>(0).unwrap(), answer);
        assert_eq!(model.resume(&[], &mut []).unwrap_err(), Error::NotRunning);
    });
}

#[test]
fn a_kept_tensor_is_readable_under_any_schedule() {
    let model = Model::new(SHAPES).unwrap();
    let kept = [model.main().operator(1).unwrap().outputs().get(0).unwrap() as usize];
    let [whole, streamed] = [Goal::Speed, Goal::Ram].map(|goal| {
        with_memories(&[1 << 16], |arena| {
            let mut loaded =
                Interpreter::builder(model).goal(goal).keep(&kept).build_checked(arena).unwrap();
            loaded.run(&cases().next().unwrap().0, &mut [0i8; 5]).unwrap();
            assert!(matches!(loaded.kept_bytes(0), Err(Error::NoSuchTensor { index: 0, .. })));
            loaded.kept::<i8>(kept[0]).unwrap().to_vec()
        })
    });
    assert!(whole == streamed && whole.iter().any(|&value| value != whole[0]));
}

#[test]
fn a_quantizer_rounds_and_saturates() {
    with_shapes(Goal::Speed, Io::Arena, |model| {
        let probability = model.output_info(0).unwrap().quantizer().unwrap();
        assert_eq!(
            [0.5, 1.5 / 256.0, 7.0, -1.0].map(|real| probability.quantize(real)),
            [0, -126, 127, -128]
        );
        assert_eq!(probability.dequantize(-64i8), 0.25);
    });
}
