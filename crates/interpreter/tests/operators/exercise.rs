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
/// kernels then reject, or if integer answers depend on the schedule or the backend.
pub(crate) fn exercise(file: &[u8]) -> bool {
    let Ok(model) = Model::new(file) else { return false };
    // The file picks one, so a finding repeats, and a mutation soon reaches the others.
    let (tuned, pick) =
        (tuned_backends(), file.iter().map(|&byte| usize::from(byte)).sum::<usize>());
    let settings: [(&dyn Backend, _, _); 4] = [
        (&Portable, Goal::Speed, Io::Caller),
        (&Portable, Goal::Ram, Io::Arena),
        (&Portable, Goal::Ram, Io::Rows),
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
    }
    !answers.is_empty()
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
    let mut memory = vec![MaybeUninit::new(junk); BYTES];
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
