//! Every operator against TFLM's answers and against its definition, and on broken files.

mod defined;
mod exercise;
mod layers;
mod mutated;
mod overrides;
mod recorded;
mod refused;
mod signal;

use std::mem::MaybeUninit;

use arenite_arena::Single;
use arenite_interpreter::{Error, Goal, Input, Interpreter, Io, Output};
use arenite_kernels::{Backend, Portable};
use arenite_model::Model;
use arenite_testkit::catalog::{Case, Recipe};

/// Each output of each inference.
fn run_with(case: &Case, backend: &dyn Backend, goal: Goal, io: Io) -> Result<Vec<Vec<u8>>, Error> {
    let mut memory = vec![MaybeUninit::new(0xa5); 1 << 17];
    let builder = Interpreter::builder(Model::new(&case.model)?)
        .backend(backend)
        .goal(goal)
        .io(io)
        .loop_limit(100);
    let mut interpreter = builder.clone().build(&mut Single::new(&mut memory[..]))?;
    exercise::check(&builder, &interpreter);
    let mut answers = Vec::new();
    for step in &case.steps {
        let sizes = (0..interpreter.output_count())
            .map(|index| interpreter.output_info(index).unwrap().bytes());
        let mut buffers: Vec<_> = sizes.map(|size| vec![0x5a; size]).collect();
        let inputs: Vec<_> = step.iter().map(|bytes| Input::bytes(bytes)).collect();
        let mut outputs: Vec<_> = buffers.iter_mut().map(|bytes| Output::bytes(bytes)).collect();
        interpreter.start(&inputs, &mut outputs)?.finish()?;
        answers.extend(buffers);
    }
    Ok(answers)
}

fn run(recipe: Recipe) -> Result<Vec<Vec<u8>>, Error> {
    run_with(&recipe.build(), &Portable, Goal::Ram, Io::Arena)
}
