//! The program of a loaded model.

use core::ops::Range;

use arenite_arena::Tier;
use arenite_kernels::Backend;
use arenite_model::Model;

use crate::audit::Audit;
use crate::estimate::{Estimate, PriceList, each_step};
use crate::execute::{Engine, Kernels};
use crate::load::stored::PROGRAM_METADATA;
use crate::options::Options;
use crate::program::Table;
use crate::{Builder, Error, Interpreter, OperatorSet};

/// A program's header and tables, byte for byte as a prepared file would store them.
#[derive(Clone, Copy, Debug)]
pub struct Tables<'a> {
    /// The sizes of the memories and of the tables.
    pub header: &'a [u8],
    /// The kernels' parameters.
    pub params: &'a [u8],
    /// The lookup tables.
    pub lookups: &'a [u8],
    /// The steps.
    pub steps: &'a [u8],
    /// The ports, the windows and the operands.
    pub tensors: &'a [u8],
    /// The derived data that is kept.
    pub derived: &'a [u8],
}

/// The program that `interpreter` runs.
pub fn tables<'a, B>(interpreter: &'a Interpreter<'_, '_, B>) -> Tables<'a> {
    let image = &interpreter.parts.image;
    Tables {
        header: bytemuck::bytes_of(&image.header),
        params: image.table(Table::Params),
        lookups: image.table(Table::Lookups),
        steps: image.table(Table::Steps),
        tensors: image.table(Table::Tensors),
        derived: image.table(Table::Derived),
    }
}

/// Gives an interpreter of a prepared model the program of another, without verifying it. Tests
/// learn from this what a program that the verifier refuses would have answered.
///
/// # Errors
/// If the program's seal is wrong.
pub fn swap_unverified<'model, B: Backend>(
    interpreter: &mut Interpreter<'model, '_, B>,
    prepared: Model<'model>,
) -> Result<(), Error> {
    let image = &mut interpreter.parts.image;
    (image.model, image.has_transfers) = (prepared, true);
    image.open(&Options::DEFAULT, interpreter.code.backend())?;
    interpreter.reset();
    Ok(())
}

/// Where every inference leaves an output, whatever lies there now.
///
/// # Errors
/// If there is no such output, or it is not in the arena.
pub fn output_place<'a, B>(
    interpreter: &'a Interpreter<'_, '_, B>,
    index: usize,
) -> Result<&'a [u8], Error> {
    interpreter.place_of(&interpreter.output_info(index)?)
}

/// Whether it holds any block of activations.
pub fn is_attached<B>(interpreter: &Interpreter<'_, '_, B>) -> bool {
    interpreter.parts.activations.blocks.iter().any(Option::is_some)
}

/// Whether an operator set links the code that calls custom operators.
pub const fn links_custom_operators<S: OperatorSet>() -> bool {
    Engine::of::<S>().custom.is_some()
}

/// Where the original ends in a prepared file, even if `model` is cut off before that.
pub fn prepared_length(model: Model<'_>) -> Option<usize> {
    /// In the seal, as docs/prepared.md has it.
    const ORIGINAL_BYTES_AT: usize = 24;
    let program = model.metadata(PROGRAM_METADATA)?;
    let bytes = u32::from_le_bytes(*program.bytes().get(ORIGINAL_BYTES_AT..)?.first_chunk()?);
    program.range().end.checked_add(bytes as usize)
}

/// Visits the estimate of each step of a program that `builder` describes, given the cost that each
/// memory states.
pub fn estimate<B: Backend, S: OperatorSet>(
    builder: &Builder<'_, '_, B, S>,
    audit: Audit<'_>,
    costs: &[Option<u32>],
    mut visit: impl FnMut(Estimate),
) {
    each_step(audit, &builder.catalog(), &PriceList::new(&builder.options, costs), &mut visit);
}

/// The inputs that lie among the activations: each one's tensor, memory and bytes.
pub fn placed_inputs(audit: Audit<'_>) -> impl Iterator<Item = (usize, Tier, Range<usize>)> {
    audit.inputs()
}

/// The same for the outputs and the kept tensors.
pub fn placed_results(audit: Audit<'_>) -> impl Iterator<Item = (usize, Tier, Range<usize>)> {
    audit.results()
}
