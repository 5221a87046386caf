//! The signal operators where the recorded answers do not reach: random proportions against their
//! definitions, what TFLM leaves unwritten, refusals, and linking.

use std::mem::MaybeUninit;

use arenite_arena::Single;
use arenite_interpreter::{Error, Goal, Interpreter, Io, OperatorSet, ProblemKind, operator_set};
use arenite_kernels::{Fault, Portable};
use arenite_model::{Builtin, Model};
use arenite_testkit::TensorType::{Bool, Int16, Uint32, Uint64};
use arenite_testkit::catalog::{Recipe, Spec, constant, custom, tensor};
use arenite_testkit::values_of;

const STEPS: usize = 8;

fn samples(shape: &[usize]) -> Spec {
    tensor(Int16, &Vec::from_iter(shape.iter().map(|&size| size as i32))).plain()
}

fn operator(name: &'static str, options: &[(&str, usize)], input: Spec, output: Spec) -> Recipe {
    let options = Vec::from_iter(options.iter().map(|&(key, value)| (key, value as f32)));
    custom(name, &options, [input], output).steps(STEPS)
}

/// All the samples of a sequence, and each output of each inference.
fn stream(recipe: Recipe) -> (Vec<i16>, Vec<Vec<u8>>) {
    let case = recipe.build();
    let input = case.steps.iter().flat_map(|step| values_of::<i16>(&step[0])).collect();
    (input, crate::run_with(&case, &Portable, Goal::Ram, Io::Arena).unwrap())
}

#[test]
fn a_delay_moves_the_stream() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let (line, delay) = (samples(&[rng.usize(1..9)]), rng.usize(..20));
        let (input, outputs) =
            stream(operator("SignalDelay", &[("delay_length", delay)], line.clone(), line));
        assert_eq!(
            values_of::<i16>(&outputs.concat()),
            [&vec![0; delay][..], &input].concat()[..input.len()]
        );
    }
}

#[test]
fn frames_are_windows_of_the_stream_or_zeros() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..100 {
        let (size, step, count) = (rng.usize(1..16), rng.usize(1..6), rng.usize(1..4));
        let prefill = usize::from(size >= step && rng.bool());
        let options = [("frame_size", size), ("frame_step", step), ("prefill", prefill)];
        let framer =
            operator("SignalFramer", &options, samples(&[count * step]), samples(&[count, size]));
        let (input, outputs) = stream(framer.also(tensor(Bool, &[])));

        let padded = [vec![0; prefill * size.saturating_sub(step)], input].concat();
        let late = if prefill == 1 { 0 } else { size.div_ceil(step) - 1 };
        for (inference, pair) in outputs.chunks(2).enumerate() {
            for (turn, frame) in (inference * count..).zip(values_of::<i16>(&pair[0]).chunks(size))
            {
                let window = turn.checked_sub(late).map(|index| &padded[index * step..][..size]);
                assert_eq!(frame, window.unwrap_or(&vec![0; size]));
            }
            assert_eq!(pair[1], [u8::from(inference * count >= late)]);
        }
    }
}

#[test]
fn a_stack_is_a_frame_with_its_context() {
    let mut rng = fastrand::Rng::with_seed(3);
    for _ in 0..100 {
        let (channels, left, right) = (rng.usize(1..4), rng.usize(..4), rng.usize(..4));
        let (len, step) = (channels * (left + 1 + right), rng.usize(1..=left + 1 + right));
        let options = [
            ("num_channels", channels),
            ("stacker_left_context", left),
            ("stacker_right_context", right),
            ("stacker_step", step),
        ];
        let stacker = operator("SignalStacker", &options, samples(&[channels]), samples(&[len]));
        let (input, outputs) = stream(stacker.also(tensor(Bool, &[])));

        let padded = [input[..channels].repeat(left), input].concat();
        for (inference, pair) in outputs.chunks(2).enumerate() {
            let middle = inference.checked_sub(right).filter(|middle| middle % step == 0);
            let stack = middle.map(|middle| &padded[middle * channels..][..len]);
            assert_eq!(values_of::<i16>(&pair[0]), stack.unwrap_or(&vec![0; len]));
            assert_eq!(pair[1], [u8::from(stack.is_some())]);
        }
    }
}

#[test]
fn energy_outside_the_range_is_zero() {
    let spectrum = constant(&[6], &[1i16, 2, i16::MIN, i16::MIN, 5, 6]);
    let options = [("start_index", 1.0), ("end_index", 2.0)];
    let energy = crate::run(custom("SignalEnergy", &options, [spectrum], tensor(Uint32, &[3])));
    assert_eq!(values_of::<u32>(&energy.unwrap()[0]), [0, 1 << 31, 0]);
}

#[test]
fn values_that_tflm_would_misuse_end_the_inference() {
    let fault = |recipe| match crate::run(recipe) {
        Err(Error::Kernel { fault, .. }) => fault,
        other => panic!("{other:?}"),
    };
    for shift in [-1, 32] {
        let inputs = [tensor(Uint64, &[2]), constant(&[], &[shift])];
        let root = custom("SignalFilterBankSquareRoot", &[], inputs, tensor(Uint32, &[2]));
        assert_eq!(fault(root), Fault::Domain);
    }
    for bands in [[[0i16, 2], [0, 0], [1, 1]], [[0, 0], [-1, 0], [1, 1]], [[0, 0], [0, 0], [1, 3]]]
    {
        let mut inputs = vec![tensor(Uint32, &[2]), samples(&[2]), samples(&[2])];
        inputs.extend(bands.map(|list| constant(&[2], &list)));
        let bank =
            custom("SignalFilterBank", &[("num_channels", 1.0)], inputs, tensor(Uint64, &[1]));
        assert_eq!(fault(bank), Fault::Index);
    }
}

#[test]
fn refusals_name_their_cause() {
    let transform =
        |len| operator("SignalRfft", &[("fft_length", len)], samples(&[2]), samples(&[len + 2]));
    let plain = |name| operator(name, &[], samples(&[2]), samples(&[2]));
    for (recipe, cause) in [
        (transform(14), "no prime factor above 5"),
        (transform(15), "must be even"),
        (plain("SignalDelay"), "options is missing"),
        (plain("TFLM_DECODE"), "DECODE is not supported"),
    ] {
        let message = crate::run(recipe).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_set_links_only_the_signal_operators_that_it_names() {
    fn problem<S: OperatorSet>(model: Model<'_>) -> Option<ProblemKind> {
        let (builder, mut first) = (Interpreter::builder(model).operators::<S>(), None);
        builder.problems(|problem| first = first.or(Some(problem.kind())));
        let mut memory = [MaybeUninit::uninit(); 4096];
        assert_eq!(builder.build(&mut Single::new(&mut memory[..])).is_ok(), first.is_none());
        first
    }
    operator_set!(Delay = [SIGNAL_DELAY: Int16]);
    operator_set!(Window = [CUSTOM: Int16, SIGNAL_WINDOW: Int16]);
    operator_set!(Custom = [CUSTOM: Int16]);

    let case =
        operator("SignalDelay", &[("delay_length", 1)], samples(&[2]), samples(&[2])).build();
    let model = Model::new(&case.model).unwrap();
    let listed = Vec::from_iter(model.operator_types());
    assert_eq!(listed, [(Builtin::CUSTOM, Int16), (Builtin::SIGNAL_DELAY, Int16)]);
    assert_eq!(problem::<Delay>(model), None);
    assert_eq!(problem::<Window>(model), Some(ProblemKind::NotLinked));
    assert_eq!(problem::<Custom>(model), Some(ProblemKind::Operator));
}
