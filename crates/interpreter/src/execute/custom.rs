//! The steps that call a [`CustomOperator`].

use core::cell::Cell;

use arenite_kernels::Fault;
use arenite_model::Model;

use super::Kernels;
use crate::custom::{CustomCall, Signature, find};
use crate::kernel::{Band, Kernel};
use crate::operators::custom::Custom;
use crate::program::{Operand, Program, Role, Step};
use crate::{CustomOperator, Error, Stale};

/// Where an operator that fails leaves its message.
pub(crate) type Message = Cell<Option<&'static str>>;

type Check = fn(&dyn Kernels, &Model<'_>, &Step, &[Operand]) -> Result<(), Error>;
type Run = fn(&dyn Kernels, &Model<'_>, &Step, &mut Band<'_>, &Message) -> Result<(), Fault>;

/// This module's functions, for an [`Engine`](super::Engine) that links them.
#[derive(Debug)]
pub(crate) struct CustomSteps {
    pub check: Check,
    pub reset: fn(&dyn Kernels, &Model<'_>, &Program<'_>, &mut [u8]),
    pub(super) run: Run,
}

impl CustomSteps {
    pub(super) const ALL: Self = Self { check, reset, run };
}

fn operator_of<'c, 'm>(
    code: &'c dyn Kernels,
    model: &Model<'m>,
    step: &Step,
) -> Option<(&'c dyn CustomOperator, Signature<'m>)> {
    let (subgraph, operator) = step.origin.indices();
    let graph = model.subgraph(subgraph)?;
    let signature = Signature::new(graph, graph.operator(operator)?);
    Some((find(code.extensions().custom_operators, &signature)?, signature))
}

/// Checks that a stored step has its operator, and the memory that this asks for.
fn check(
    code: &dyn Kernels,
    model: &Model<'_>,
    step: &Step,
    operands: &[Operand],
) -> Result<(), Error> {
    let (subgraph, operator) = step.origin.indices();
    let (custom, signature) =
        operator_of(code, model, step).ok_or(Error::NotLinked { subgraph, operator })?;
    let refused = |message| Error::Custom { subgraph, operator, message };
    let needs = custom.prepare(&signature).map_err(refused)?;
    let bytes = |role| operands.iter().find(|o| o.role == role).map_or(0, |o| o.bytes as usize);
    if (needs.state, needs.scratch) != (bytes(Role::STATE), bytes(Role::SCRATCH)) {
        return Err(Error::Stale(Stale::CustomOperator));
    }
    Ok(())
}

fn reset(code: &dyn Kernels, model: &Model<'_>, program: &Program<'_>, variables: &mut [u8]) {
    for step in program.steps.iter().filter(|step| step.kernel == Custom::ID) {
        let state = program.operands_of(step).iter().find(|operand| operand.role == Role::STATE);
        let state = state.and_then(|state| variables.get_mut(state.range())).unwrap_or_default();
        if let Some((operator, signature)) = operator_of(code, model, step) {
            operator.reset(&signature, state);
        }
    }
}

fn run(
    code: &dyn Kernels,
    model: &Model<'_>,
    step: &Step,
    band: &mut Band<'_>,
    message: &Message,
) -> Result<(), Fault> {
    let (custom, signature) = operator_of(code, model, step).ok_or(Fault::Backend)?;
    let (inputs, outputs) = (band.inputs, band.output.row(0)?);
    let call =
        CustomCall { signature, inputs, outputs, state: band.states[0], scratch: band.scratch };
    custom.run(call).map_err(|text| {
        message.set(Some(text));
        Fault::Backend
    })
}
