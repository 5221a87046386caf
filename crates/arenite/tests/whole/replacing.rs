//! Replacing a model while the firmware runs.

use arenite::{
    Activations, Buffer, Error, Input, Interpreter, Model, Observer, Output, Progress, Single,
    Slot, audit,
};
use arenite_prepare::Preparation;
use arenite_testkit::Network;

use crate::support::{SHAPES, expected, noise};

fn write<'buf>(slot: &mut Slot<'buf, &mut Single<'buf>>, file: &[u8]) -> Result<(), Error> {
    slot.file_mut()[..file.len()].copy_from_slice(file);
    slot.load(|buffer| Ok(Interpreter::builder(Model::new(&buffer[..file.len()])?)))
}

fn load<'buf>(slot: &mut Slot<'buf, Single<'buf>>) -> Result<(), Error> {
    slot.load_prepared(|file| Ok(Interpreter::builder(Model::new(file)?)))
}

#[test]
fn a_slot_gives_each_model_the_whole_arena() {
    let (mut file, mut memory) = (vec![0; 1 << 16], vec![0; 1 << 17]);
    let mut arena = Single::from_bytes(&mut memory);
    let mut slot = Slot::new(&mut file, &mut arena);
    for seed in 0..40 {
        let network = Network::random(seed, 6);
        let model = Model::new(&network).unwrap();
        write(&mut slot, &network).unwrap();
        let inputs = noise(model, seed);
        for (index, bytes) in inputs.iter().enumerate() {
            slot.input_bytes_mut(index).unwrap().copy_from_slice(bytes);
        }
        slot.invoke().unwrap();
        let output = slot.interpreter().unwrap().output_bytes(0).unwrap();
        assert_eq!(output, expected(model, &inputs)[0], "seed {seed}");

        assert!(matches!(write(&mut slot, &network[..network.len() / 2]), Err(Error::Model(_))));
        assert_eq!((slot.invoke(), slot.arena().info().used()), (Err(Error::EmptySlot), 0));
    }
    write(&mut slot, SHAPES).unwrap();
    drop(slot);
    assert_eq!(arena.info().used(), 0);
}

#[test]
fn with_two_buffers_a_refused_model_loses_nothing() {
    let mut good = Preparation::new(SHAPES).prepare().unwrap().bytes().to_vec();
    let (mut bad, mut buffer) = (good.clone(), Buffer::<16_384>::new());
    *bad.last_mut().unwrap() ^= 1;
    let mut slot = Slot::new(&mut good, Single::new(&mut buffer));
    let (image, mut before, mut after) = ([3i8; 48 * 48], [0i8; 5], [1i8; 5]);
    load(&mut slot).unwrap();
    slot.run(&image, &mut before).unwrap();

    let good = slot.swap_file(&mut bad);
    let message = load(&mut slot).unwrap_err().to_string();
    assert!(message.starts_with("the prepared file is damaged or edited"), "{message}");
    slot.swap_file(good);
    load(&mut slot).unwrap();
    slot.run(&image, &mut after).unwrap();
    assert_eq!(before, after);
}

#[test]
fn overwriting_a_model_ends_in_an_error_that_says_so() {
    let mut buffer = Buffer::<40_000>::new();
    let mut arena = Single::new(&mut buffer);
    let builder = Interpreter::builder(Model::new(SHAPES).unwrap());
    for _ in 0..100 {
        drop(builder.clone().build(&mut arena.scope()).unwrap());
    }
    let error = (0..100).find_map(|_| builder.clone().build(&mut arena).err()).unwrap();
    assert!(error.to_string().contains("overwritten without `release`"), "{error}");
}

#[test]
fn a_refused_release_is_an_error_for_the_question_mark() {
    let attempt = || -> Result<(), Error> {
        let mut buffer = Buffer::<40_000>::new();
        let mut arena = Single::new(&mut buffer);
        let builder = Interpreter::builder(Model::new(SHAPES)?);
        let older = builder.clone().build(&mut arena)?;
        Activations::new(&mut arena, &[older.needs()])?.release(&mut arena)?;
        let _newer = builder.build(&mut arena)?;
        Ok(older.release(&mut arena)?)
    };
    assert_eq!(attempt(), Err(Error::NotReleased));
}

#[test]
fn an_output_after_detach_asks_for_activations() {
    let mut bytes = [0; 16_384];
    let builder = Interpreter::builder(Model::new(SHAPES).unwrap());
    let mut model = builder.build(&mut Single::new(&mut bytes)).unwrap();
    model.run(&[0i8; 48 * 48], &mut [0i8; 5]).unwrap();
    let activations = model.detach();
    assert!(matches!(model.output::<i8>(0), Err(Error::NoActivations { memory: 0, .. })));
    drop(model.attach(activations));
    assert_eq!(model.output::<i8>(0), Err(Error::NoResult));
}

#[test]
fn an_inference_moves_to_another_thread_with_its_observer() {
    struct Count(usize);
    impl Observer for Count {
        fn end(&mut self, _: audit::Step<'_>) {
            self.0 += 1;
        }
    }
    let (mut buffer, model) = (Buffer::<16_384>::new(), Model::new(SHAPES).unwrap());
    let mut slot = Slot::new(&mut [], Single::new(&mut buffer));
    slot.load(|_| Ok(Interpreter::builder(Model::new(SHAPES)?))).unwrap();
    let (image, mut scores, mut bands) = (noise(model, 0), [0; 5], Count(0));
    let (inputs, mut outputs) = ([Input::bytes(&image[0])], [Output::bytes(&mut scores)]);
    let mut inference = slot.start_send(&inputs, &mut outputs).unwrap().observed_by(&mut bands);
    assert_eq!(inference.step(1000), Ok(Progress::Paused));
    std::thread::scope(|scope| scope.spawn(move || inference.finish()).join().unwrap()).unwrap();
    assert_eq!(scores[..], expected(model, &image)[0]);
    assert!(bands.0 > model.main().operator_count() / 2);
}
