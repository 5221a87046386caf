//! Windows over a stream.

use arenite::{
    Error, Feedback, Goal, Input, Interpreter, Io, Model, Output, Progress, Single, Slot, Tier,
};
use arenite_prepare::Preparation;
use arenite_testkit::Network;
use fastrand::Rng;

use crate::support::*;

/// Runs on the window that has been pushed, and on the other inputs as they are given.
fn infer_pushed(loaded: &mut Interpreter<'_, '_>, inputs: &Tensors, work: u64) -> Tensors {
    let mut given = Vec::from_iter(inputs.iter().map(|bytes| Input::bytes(bytes)));
    given[0] = Input::none();
    let room = |index| vec![0xa5; loaded.output_info(index).unwrap().bytes()];
    let mut results = Tensors::from_iter((0..loaded.output_count()).map(room));
    let mut outputs = Vec::from_iter(results.iter_mut().map(|bytes| Output::bytes(bytes)));
    let mut inference = loaded.start(&given, &mut outputs).unwrap();
    while inference.step(work).unwrap() != Progress::Done {}
    results
}

/// Moves `window` on by so many random values, and pushes them in two parts.
fn push(loaded: &mut Interpreter<'_, '_>, window: &mut Vec<u8>, count: usize, random: &mut Rng) {
    let new = Vec::from_iter((0..count).map(|_| random.u8(..)));
    let (first, second) = new.split_at(random.usize(..=count));
    [first, second].into_iter().for_each(|part| loaded.slide(Input::bytes(part)).unwrap());
    window.extend(&new);
    window.drain(..count);
}

#[test]
fn every_answer_is_that_of_a_fresh_inference() {
    let mut savings = 0;
    for seed in seeds(120) {
        let random = &mut Rng::with_seed(seed);
        let layers = random.usize(1..8);
        let file = match seed % 3 {
            0 => Network::random(seed, layers),
            _ => Network::listener(seed, layers).0,
        };
        let model = Model::new(&file).unwrap();
        let mut inputs = noise(model, seed);
        let shape =
            model.main().tensor(model.main().inputs().get(0).unwrap() as usize).unwrap().shape();
        let row = shape.iter().skip(2).product::<u32>() as usize;
        let hop = if seed % 8 == 0 {
            random.usize(1..2 * inputs[0].len())
        } else {
            row * random.usize(1..=4)
        };
        let io = [Io::Arena, Io::Caller, Io::Rows, Io::Streams][random.usize(..4)];
        let goal = if random.bool() { Goal::Ram } else { Goal::Speed };
        let builder = Interpreter::builder(model).io(io).goal(goal).slide(hop);
        let fast = random.usize(..=needs(&builder).activations(Tier::FASTEST));
        with_memories(&[fast, 1 << 20], |arena| {
            let mut loaded = builder.build_checked(arena).unwrap();
            let sliding = loaded.audit().sliding().unwrap();
            savings += u32::from(2 * sliding.redone < sliding.fresh);
            let mut count = inputs[0].len();
            for turn in 0..12 {
                push(&mut loaded, &mut inputs[0], count, random);
                let work = [u64::MAX, 200][random.usize(..2)];
                let answers = infer_pushed(&mut loaded, &inputs, work);
                assert_eq!(answers, expected(model, &inputs), "seed {seed}, window {turn}");
                count = [0, 2 * hop, 1].get(random.usize(..20)).copied().unwrap_or(hop);
            }
        });
    }
    assert!(savings > 30, "only {savings} saved half of the work");
}

#[test]
fn only_new_rows_are_computed_and_only_those_that_are_read_again_are_kept() {
    // Sixteen rows of 16 bytes go through a 1 × 1 and then a 3 × 3 convolution, and meet a skip.
    let file = Network::residual(1);
    let builder = Interpreter::builder(Model::new(&file).unwrap()).slide(16);
    let sliding =
        with_memories(&[PLENTY], |it| builder.build_checked(it).unwrap().audit().sliding());
    let (sliding, [pointwise, square, sum]) = (sliding.unwrap(), [4 * 8 * 4, 4 * 4 * 72, 16]);
    assert_eq!(sliding.fresh, 16 * (pointwise + square + sum));
    // Padding reaches the first row and the last, and the one above that is new too.
    assert_eq!(sliding.redone, pointwise + 3 * (square + sum));
    // The window, the stream, 15 rows of the first layer, none of the second and 13 of the output.
    assert_eq!(sliding.state_bytes, 256 + 12 + 15 * 32 + 13 * 16);
}

#[test]
fn a_window_that_is_set_or_reset_starts_a_new_stream() {
    let (file, random) = (Network::residual(2), &mut Rng::with_seed(0));
    let prepared = Preparation::new(&file).slide(16).prepare().unwrap();
    let (original, model) = (Model::new(&file).unwrap(), Model::new(prepared.bytes()).unwrap());
    with_memories(&[PLENTY], |arena| {
        let mut loaded = Interpreter::builder(model).build_prepared(arena).unwrap();
        // The byte that stands for zero.
        let mut inputs = vec![vec![-3i8 as u8; 256]];
        for turn in 0..12 {
            if turn == 4 {
                inputs = noise(original, 1);
                loaded.input_bytes_mut(0).unwrap().copy_from_slice(&inputs[0]);
                let activations = loaded.detach();
                let _none = loaded.attach(activations);
            } else if turn == 8 {
                loaded.reset();
                inputs[0].fill(-3i8 as u8);
            }
            push(&mut loaded, &mut inputs[0], 16, random);
            assert_eq!(infer_pushed(&mut loaded, &inputs, u64::MAX), expected(original, &inputs));
        }
    });
}

#[test]
fn a_model_slides_in_a_slot() {
    let (mut file, mut memory) = (Network::residual(1), vec![0; 16_384]);
    let (inputs, original) = (noise(Model::new(&file).unwrap(), 0), file.clone());
    let mut slot = Slot::new(&mut file, Single::from_bytes(&mut memory));
    slot.load(|file| Ok(Interpreter::builder(Model::new(file)?).slide(16))).unwrap();
    for row in inputs[0].chunks(16) {
        slot.slide(Input::bytes(row)).and_then(|()| slot.invoke()).unwrap();
    }
    let answer = slot.interpreter().unwrap().output_bytes(0).unwrap();
    assert_eq!(answer, expected(Model::new(&original).unwrap(), &inputs)[0]);
}

#[test]
fn what_cannot_slide_is_refused() {
    let file = Network::residual(1);
    let builder = Interpreter::builder(Model::new(&file).unwrap());
    let prepared = Preparation::new(&file).slide(16).prepare().unwrap();
    with_memories(&[PLENTY], |arena| {
        let feedback = [Feedback::new(0, 0)];
        let fed_back = builder.clone().feedback(&feedback).slide(16).build(arena);
        assert_eq!(fed_back.err(), Some(Error::CannotSlide));
        let other = Interpreter::builder(Model::new(prepared.bytes()).unwrap()).slide(32);
        assert_eq!(other.build(arena).err(), Some(Error::Conflict("slide")));

        let mut plain = builder.clone().build(arena).unwrap();
        assert_eq!(plain.slide(Input::new(&[0i8])), Err(Error::NotSliding));
        let mut loaded = builder.slide(16).build(arena).unwrap();
        assert!(matches!(loaded.slide(Input::new(&[0f32])), Err(Error::WrongType { .. })));
        assert_eq!(loaded.start(&[], &mut []).unwrap().step(1), Ok(Progress::Paused));
        assert_eq!(loaded.slide(Input::new(&[0i8])), Err(Error::StillRunning));
    });
}
