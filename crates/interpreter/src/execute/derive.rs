//! Has kernels derive their multipliers and tables from the model's constants.

use arenite_kernels::Fault;

use super::Kernels;
use crate::Error;
use crate::kernel::memory::{Constants, Memory};
use crate::kernel::{Derivation, Inputs, Task};
use crate::program::{Operand, Program, Region, Role, Step};

/// `operands` are the step's, or stand for them.
pub(super) fn derive(
    program: &Program<'_>,
    code: &dyn Kernels,
    step: &Step,
    memory: &Memory<'_>,
    operands: &[Operand],
    derived: &mut [u8],
) -> Result<(), Fault> {
    let operands = operands.get(1..).unwrap_or_default();
    let inputs = Inputs { memory, operands, windows: &[], band: (0, 0) };
    #[cfg(test)]
    super::tracing::derivation(inputs);
    let task =
        Task::Derive(&mut Derivation { inputs, derived, allowance: program.header.allowance() });
    code.perform(step.kernel, program.params_of(step), task).unwrap_or(Err(Fault::Backend))
}

/// Fills the table of derived data that a program keeps.
pub(crate) fn derive_kept(
    program: &Program<'_>,
    table: &mut [u8],
    model: &[u8],
    code: &dyn Kernels,
) -> Result<(), Error> {
    /// A kernel that derives has no more inputs than this, the output included.
    const MOST: usize = 24;
    let constants = Constants { model, ..Constants::default() };
    let memory = Memory::of_constants(&constants);
    for step in program.steps {
        let operands = program.operands_of(step);
        let Some(place) = operands.iter().find(|operand| operand.region == Region::DERIVED) else {
            continue;
        };
        // Nothing is staged yet, so constants are read where they lie.
        let mut originals = heapless::Vec::<Operand, MOST, u8>::new();
        originals.extend(operands.iter().copied().take(MOST));
        for source in operands.iter().filter(|operand| operand.role == Role::STAGE) {
            if let Some(copy) = originals.get_mut(usize::from(source.link)) {
                *copy = *source;
            }
        }
        (table.get_mut(place.range()).ok_or(Fault::Shape))
            .and_then(|derived| derive(program, code, step, &memory, &originals, derived))
            .map_err(|fault| step.failure(fault))?;
    }
    Ok(())
}
