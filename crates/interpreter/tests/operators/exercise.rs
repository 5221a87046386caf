//! Loads and runs any bytes. The fuzz target shares this file.

use std::mem::MaybeUninit;

use arenite_arena::Single;
use arenite_interpreter::internals::PROGRAM_METADATA;
use arenite_interpreter::{Builder, Error, Goal, Input, Interpreter, Io, Output, Progress};
use arenite_kernels::{AnyBackend, Backend, Fault, Portable};
use arenite_model::{Model, TensorType};

/// These keep one file quick: the bytes of the arena and of all inputs and outputs, and the
/// multiply-adds of an inference.
const BYTES: usize = 1 << 16;
const WORK: u64 = 1 << 18;

/// The vector backends that this processor runs, and the drivers for microcontrollers.
pub(crate) fn tuned_backends() -> Vec<AnyBackend> {
    let is_tuned = |backend: &AnyBackend| match backend.name() {
        "reference" | "portable" => false,
        name => backend.is_native() || name.starts_with("cortex-m"),
    };
    AnyBackend::all().filter(is_tuned).collect()
}

/// Returns whether the file ran to its end.
///
/// # Panics
/// If arenite does, if the checker refuses a program, if a model is accepted whose buffers its
/// kernels then reject, or if integer answers depend on the schedule, the backend or sliding.
pub(crate) fn exercise(file: &[u8]) -> bool {
    let Ok(model) = Model::new(file) else { return false };
    // The file picks one, so a finding repeats, and a mutation soon reaches the others.
    let (tuned, pick) =
        (tuned_backends(), file.iter().map(|&byte| usize::from(byte)).sum::<usize>());
    let settings: [(&dyn Backend, _, _); 4] = [
        (&Portable, Goal::Speed, Io::Caller),
        (&Portable, Goal::Ram, Io::Arena),
        (&Portable, Goal::Ram, if pick % 2 == 0 { Io::Rows } else { Io::Streams }),
        (&tuned[pick % tuned.len()], Goal::Speed, Io::Arena),
    ];
    let mut answers = Vec::new();
    for (junk, (backend, goal, io)) in (0x70..).zip(settings) {
        match run(model, backend, goal, io, junk) {
            Ok(outputs) => answers.extend(outputs),
            Err(
                error @ (Error::Internal(_)
                | Error::Plan(_)
                | Error::Kernel { fault: Fault::Shape, .. }),
            ) => {
                panic!("{}, {goal:?}, {io:?}: {error}", backend.name())
            }
            Err(Error::Unsupported { first, .. }) => {
                assert!(
                    first.explain(model).to_string().contains("; "),
                    "a refusal names its cure"
                );
                return false;
            }
            Err(_) => {}
        }
    }
    // Floats may be summed in another order.
    let mut tensors = model.subgraphs().flat_map(|graph| graph.tensors());
    if !tensors.any(|tensor| tensor.element_type() == TensorType::Float32) {
        assert!(answers.windows(2).all(|pair| pair[0] == pair[1]), "answers differ: {answers:?}");
        let [fresh, slid] =
            [false, true].map(|slides| (pick % 3 == 0).then(|| listen(model, slides))?);
        assert!(fresh.is_none() || slid.is_none() || fresh == slid, "sliding changes an answer");
    }
    !answers.is_empty()
}

/// The outputs for three windows, each one row further along the file's own bytes.
fn listen(model: Model<'_>, slides: bool) -> Option<Vec<Vec<u8>>> {
    let window = model.main().tensor(model.main().inputs().get(0)? as usize)?;
    let rows = window.shape().iter().find(|&len| len > 1)? as usize;
    let (hop, hop_bytes) = (window.element_count() / rows, window.byte_count() / rows);
    let mut memory = [MaybeUninit::new(u8::from(slides)); BYTES];
    let builder = Interpreter::builder(model).loop_limit(8).slide(if slides { hop } else { 0 });
    let mut interpreter = builder.clone().build(&mut Single::new(&mut memory[..])).ok()?;
    check(&builder, &interpreter);
    let stream = model.bytes().iter().rev().cycle().take(window.byte_count() + 2 * hop_bytes);
    let (stream, mut answers) = (Vec::from_iter(stream.copied()), Vec::new());
    for turn in 0..3 {
        let values = &stream[turn * hop_bytes..][..window.byte_count()];
        if slides {
            let old = if turn == 0 { 0 } else { values.len() - hop_bytes };
            interpreter.slide(Input::bytes(&values[old..])).ok()?;
        } else {
            interpreter.input_bytes_mut(0).ok()?.copy_from_slice(values);
        }
        for input in 1..interpreter.input_count() {
            interpreter.input_bytes_mut(input).ok()?.fill(0);
        }
        (interpreter.start(&[], &mut []).ok()?.step(WORK) == Ok(Progress::Done)).then_some(())?;
        for output in 0..interpreter.output_count() {
            answers.push(interpreter.output_bytes(output).ok()?.to_vec());
        }
    }
    Some(answers)
}

/// Panics if the checker refuses a program that `builder` has compiled.
pub(crate) fn check<B: Backend>(builder: &Builder<'_, '_, B>, loaded: &Interpreter<'_, '_, B>) {
    // A stored program belongs to the original model, and tests damage it on purpose.
    if loaded.model().metadata(PROGRAM_METADATA).is_none() {
        arenite_check::check_loaded(builder, loaded).unwrap_or_else(|error| panic!("{error}"));
    }
}

/// The outputs of a second inference, unless the model is too large or too slow.
fn run(
    model: Model<'_>,
    backend: &dyn Backend,
    goal: Goal,
    io: Io,
    junk: u8,
) -> Result<Option<Vec<Vec<u8>>>, Error> {
    let mut memory = [MaybeUninit::new(junk); BYTES];
    let builder = Interpreter::builder(model).backend(backend).goal(goal).io(io).loop_limit(8);
    let mut interpreter = builder.clone().build(&mut Single::new(&mut memory[..]))?;
    check(&builder, &interpreter);
    let inputs = (0..interpreter.input_count()).map(|index| interpreter.input_info(index));
    let outputs = (0..interpreter.output_count()).map(|index| interpreter.output_info(index));
    let sizes =
        inputs.chain(outputs).map(|info| Ok(info?.bytes())).collect::<Result<Vec<_>, Error>>()?;
    if sizes.iter().sum::<usize>() > BYTES {
        return Ok(None);
    }
    let (input_sizes, output_sizes) = sizes.split_at(interpreter.input_count());
    let mut results: Vec<_> = output_sizes.iter().map(|&size| vec![junk; size]).collect();

    // Zeros are valid indices; the file's own bytes are anything else.
    for pattern in [&[0], model.bytes()] {
        let fill = |&size: &usize| pattern.iter().rev().cycle().take(size).copied().collect();
        let values: Vec<Vec<u8>> = input_sizes.iter().map(fill).collect();
        let inputs: Vec<_> = values.iter().map(|bytes| Input::bytes(bytes)).collect();
        let mut outputs: Vec<_> = results.iter_mut().map(|bytes| Output::bytes(bytes)).collect();
        if interpreter.start(&inputs, &mut outputs)?.step(WORK)? != Progress::Done {
            return Ok(None);
        }
    }
    Ok(Some(results))
}
