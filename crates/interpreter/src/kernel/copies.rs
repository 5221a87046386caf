//! Copies that lowering makes for its own purposes.

use arenite_kernels::{Backend, Fault};

use super::{Band, Kernel, copy};

/// Copies rows. A step that only applies a lookup table is one of these.
pub(crate) struct Duplicate;

impl Kernel for Duplicate {
    const ID: u8 = 0;
    type Params = ();

    fn run<B: Backend>(_: &(), band: &mut Band<'_>, _: &B) -> Result<(), Fault> {
        if band.inputs.is_in_place(0) {
            return Ok(());
        }
        band.each_run(|[input], output, _| copy(input, output))
    }
}

/// Takes one output out of the bytes that hold all of an operator's, from the offset it is given.
pub(crate) struct Extract;

impl Kernel for Extract {
    const ID: u8 = 1;
    type Params = u32;

    fn run<B: Backend>(&offset: &u32, band: &mut Band<'_>, _: &B) -> Result<(), Fault> {
        let output = band.output.row(0)?;
        let rest = band.inputs.whole(0)?.get(offset as usize..);
        copy(rest.and_then(|rest| rest.get(..output.len())).ok_or(Fault::Shape)?, output)
    }
}
