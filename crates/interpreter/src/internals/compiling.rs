//! Runs the compiler, or a part of it, without loading a model.

use core::{fmt, mem::MaybeUninit};

use arenite_arena::Arena;
use arenite_kernels::{Backend, Fault};
use bytemuck::Zeroable;

use crate::compile::Compiler;
use crate::dataflow::{Input, Item, Node, Operation, Source, Summary};
use crate::execute::{Kernels, Linked};
use crate::kernel::memory::{Constants, Memory};
use crate::kernel::{Derivation, Inputs, Task};
use crate::load::{Image, Loader, Product, Setting, stored};
use crate::program::{Header, Operand, Region, Role};
use crate::{Builder, Error, Needs, OperatorSet};

/// Compiles the model for `arena`, which is only looked at, into a program that can be stored.
/// `room` is asked once for a buffer of the program's length.
///
/// # Errors
/// As [`Builder::build`].
pub fn write_program<'out, B: Backend, S: OperatorSet>(
    builder: &Builder<'_, '_, B, S>,
    arena: &dyn Arena<'_>,
    mut workspace: &mut dyn Arena<'_>,
    room: impl FnOnce(usize) -> &'out mut [u8],
) -> Result<Needs, Error> {
    let catalog = builder.catalog();
    let job = builder.job(&catalog, true);
    let mut loader = Loader::new(&job, &catalog, Setting::Apart);
    loader.survey(arena)?;
    let mut image = Image::new(builder.model);
    let code = link(builder);
    let compiled =
        loader.run(&mut workspace, &mut image.header, Product::Tables(&mut image.tables));
    let written = compiled.and_then(|()| {
        image.complete(workspace, &code, false)?;
        let out = room(usize::try_from(stored::length(&image.header)).unwrap_or(usize::MAX));
        let made_for = (builder.model, &builder.options, code.backend());
        stored::write(made_for, &image.header, |table| image.table(table), out);
        Ok(Needs::of(&image.header))
    });
    image.give_back(workspace);
    written
}

/// Compiles the model for `arena`, which is only looked at, and shows the graph with its schedule
/// and its layout as text.
///
/// # Errors
/// As [`Builder::build`].
pub fn dump<B: Backend, S: OperatorSet>(
    builder: &Builder<'_, '_, B, S>,
    arena: &dyn Arena<'_>,
    mut workspace: &mut dyn Arena<'_>,
    mut show: impl FnMut(&dyn fmt::Display),
) -> Result<(), Error> {
    let catalog = builder.catalog();
    let job = builder.job(&catalog, false);
    let mut loader = Loader::new(&job, &catalog, Setting::Apart);
    loader.survey(arena)?;
    loader.run(&mut workspace, &mut Header::zeroed(), Product::Shown(&mut |plan| show(plan)))
}

/// Visits the model's dataflow, with kernels sized to save memory if `frugal` and time otherwise.
/// `room` is asked once for a buffer to work in, which the items borrow.
///
/// # Errors
/// If the model is unsupported, or an option names something that it lacks.
pub fn dataflow<'w, B: Backend, S: OperatorSet>(
    builder: &Builder<'_, '_, B, S>,
    frugal: bool,
    room: impl FnOnce(usize) -> &'w mut [MaybeUninit<u8>],
    visit: &mut dyn FnMut(Item<'w>),
) -> Result<Summary, Error> {
    let catalog = &builder.catalog();
    Compiler::new(&builder.job(catalog, false), catalog).dataflow(frugal, room, visit)
}

/// Has a node's kernel fill `derived`, with only the constants among its `inputs` in reach.
///
/// # Errors
/// If the kernel needs an input that is no constant, so that its derived data cannot be kept.
pub fn derive<B: Backend, S: OperatorSet>(
    builder: &Builder<'_, '_, B, S>,
    frugal: bool,
    node: &Node<'_>,
    inputs: &[Input],
    derived: &mut [u8],
) -> Result<(), Fault> {
    /// A kernel derives from no later input.
    const MOST_INPUTS: usize = 24;
    let Operation::Kernel(kernel, params) = node.operation else { return Err(Fault::Backend) };
    let operand = |input: &Input| match input.source {
        Source::Constant(offset) => Operand::new(Role::INPUT, Region::MODEL, offset, input.bytes),
        Source::Value(_) => Operand::new(Role::INPUT, Region::memory(0), 0, input.bytes),
    };
    let operands: heapless::Vec<_, MOST_INPUTS> =
        inputs.iter().take(MOST_INPUTS).map(operand).collect();
    let constants = Constants { model: builder.model.bytes(), ..Constants::default() };
    let memory = &Memory::of_constants(&constants);
    let inputs = Inputs { memory, operands: &operands, windows: &[], band: (0, 0) };
    let allowance = builder.options.allowance(frugal);
    let task = Task::Derive(&mut Derivation { inputs, derived, allowance });
    link(builder).perform(kernel, params, task).unwrap_or(Err(Fault::Backend))
}

fn link<'a, B: Backend, S: OperatorSet>(
    builder: &'a Builder<'_, '_, B, S>,
) -> Linked<'a, &'a dyn Backend> {
    Linked::<&dyn Backend>::new::<S>(&builder.backend, builder.extensions)
}
