//! Operators that the user supplies. Each is one step, which sees whole tensors.

use arenite_kernels::{Backend, Fault};

use crate::compile::{Lowered, Lowering};
use crate::custom::{Signature, find};
use crate::kernel::{Allowance, Band, Extract, Kernel, KernelNeeds};
use crate::problem::{ProblemKind, Refusal};

/// Its parameter is the bytes of scratch. The executor runs it, as only it has the user's code.
pub(crate) struct Custom;

impl Kernel for Custom {
    const ID: u8 = 2;
    type Params = u32;

    fn run<B: Backend>(_: &u32, _: &mut Band<'_>, _: &B) -> Result<(), Fault> {
        Err(Fault::Backend)
    }

    fn needs<B: Backend>(&scratch: &u32, _: Allowance, _: &B) -> Result<KernelNeeds, u32> {
        Ok(KernelNeeds { scratch, ..KernelNeeds::default() })
    }
}

/// Whether the user has supplied the present operator.
pub(super) fn is_supplied(cx: &Lowering<'_>) -> bool {
    find(cx.custom_operators(), &Signature::new(cx.subgraph, cx.operator)).is_some()
}

pub(super) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    let signature = Signature::new(cx.subgraph, cx.operator);
    let unknown = Refusal::new(ProblemKind::Operator, "no custom operator has this name");
    let operator = find(cx.custom_operators(), &signature).ok_or(unknown)?;
    let needs = operator.prepare(&signature).map_err(Refusal::form)?;
    let size = |bytes: u64| {
        i32::try_from(bytes).map(|n| n as u32).map_err(|_| Refusal::limit("it needs 2 GiB or more"))
    };

    let state = cx.variable(size(needs.state as u64)?, 0);
    let count = cx.output_count();
    let bytes = size(signature.output_offsets().last().map_or(0, |range| range.end))?;
    let single = if count == 1 && bytes > 0 { Some(cx.output(0)?) } else { None };
    let mut step = cx.step::<Custom>(&size(needs.scratch as u64)?);
    for index in 0..signature.input_count() {
        let input = step.lowering().optional_input(index);
        step = step.optional(input.as_ref());
    }
    let step = step.state(state);
    if let Some(output) = single {
        return step.writes(&output);
    }
    let outputs = step.writes_temporary(bytes.max(1))?;
    signature.output_offsets().enumerate().try_for_each(|(index, range)| {
        let output = cx.output(index)?;
        cx.step::<Extract>(&(range.start as u32)).whole(outputs).writes(&output)
    })
}
