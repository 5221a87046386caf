#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod buffer;
mod clock;
mod contents;
mod dataflow;
mod error;
mod flow;
mod format;
mod matching;
mod memory;
mod place;
mod ports;
mod segment;
mod sliding;
mod task;

use arenite_interpreter::{Builder, Interpreter, OperatorSet, internals};
use arenite_kernels::Backend;

// The parts of an `Error`, for tests. They follow the format of programs, so they are not promised.
#[doc(hidden)]
pub use self::contents::{Contents, Owner};
use self::dataflow::Dataflow;
pub use self::error::Error;
#[doc(hidden)]
pub use self::error::{Fault, Site};
use self::format::Program;
#[doc(hidden)]
pub use self::place::{Place, Region};
use self::ports::Interface;
use self::task::Task;

/// Checks the program that `interpreter` runs.
///
/// `builder` has the model, the backend and the options that the program was compiled with. If the
/// interpreter was loaded from a prepared file, that model is the original.
///
/// # Errors
/// The first thing that is wrong with the program.
pub fn check_loaded<B: Backend, S: OperatorSet, Loaded>(
    builder: &Builder<'_, '_, B, S>,
    interpreter: &Interpreter<'_, '_, Loaded>,
) -> Result<(), Error> {
    lower_and_check(builder, &Program::decode(internals::tables(interpreter))?)
}

/// Checks a stored program: the bytes of a prepared file's metadata entry `arenite.program`.
///
/// `builder` has the original model, and the backend and the options that it was prepared with.
///
/// ```
/// use arenite::{Interpreter, Model};
///
/// let file = std::fs::read("shapes.tflite")?;
/// let prepared = arenite_prepare::Preparation::new(&file).prepare()?;
/// let program = Model::new(prepared.bytes())?.metadata("arenite.program").unwrap();
/// arenite_check::check_stored(&Interpreter::builder(Model::new(&file)?), program.bytes())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// The first thing that is wrong with the program.
pub fn check_stored<B: Backend, S: OperatorSet>(
    builder: &Builder<'_, '_, B, S>,
    program: &[u8],
) -> Result<(), Error> {
    lower_and_check(builder, &Program::decode(format::stored_tables(program)?)?)
}

fn lower_and_check<B: Backend, S: OperatorSet>(
    builder: &Builder<'_, '_, B, S>,
    program: &Program<'_>,
) -> Result<(), Error> {
    let mut workspace = Vec::new();
    let dataflow = Dataflow::of(builder, program.header.frugal, &mut workspace);
    check(&dataflow.map_err(|cause| Fault::Lowering(cause).at(Site::Header))?, program)
}

fn check(dataflow: &Dataflow<'_>, program: &Program<'_>) -> Result<(), Error> {
    let interface = Interface::new(dataflow, program)?;
    let segments = clock::segments(&program.steps)?;
    let nodes = matching::nodes_of_steps(dataflow, program, &segments, &interface)?;
    let tasks = (nodes.iter().enumerate())
        .map(|(step, node)| Task::new(dataflow, node, program, step))
        .collect::<Result<Vec<_>, _>>()?;
    if let Some(slide) = program.slide()? {
        sliding::check(dataflow, program, &nodes, &slide)?;
    }
    let end = flow::run(&segments, &tasks, interface.start()?)?;
    end.map_or(Ok(()), |memory| interface.finish(&memory))
}
