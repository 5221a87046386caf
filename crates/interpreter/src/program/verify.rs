//! Checks that a program's tables are whole, and that every buffer lies inside its memory.

use super::{LOOKUP_BYTES, Operand, Program, Region, Role, Step, Table, control};
use crate::limits;

/// What is wrong with a program.
pub(crate) type Flaw = &'static str;

pub(super) fn require(holds: bool, flaw: Flaw) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(flaw) }
}

pub(crate) fn verify(program: &Program<'_>, model_bytes: usize) -> Result<(), Flaw> {
    let header = program.header;
    let counts = [program.steps.len(), program.ports.len(), program.operands.len()];
    let whole = counts == [header.steps, header.ports, header.operands].map(|n| n as usize)
        && program.windows.len() == header.windows.into()
        && program.inputs().len() == header.inputs.into()
        && program.outputs().len() == header.outputs.into()
        && program.kept().len() == header.kept as usize;
    require(whole, "a table is shorter than its header says")?;
    require(program.steps.len() <= limits::STEPS, "it has too many steps")?;

    let region_bytes = |region: Region| match region {
        Region::MODEL => Some(model_bytes),
        Region::LOOKUPS => Some(program.lookups.len()),
        Region::DERIVED => Some(header.table_bytes[Table::Derived as usize] as usize),
        Region::VARIABLES => Some(header.table_bytes[Table::Variables as usize] as usize),
        _ => (region.as_memory().map(|memory| header.activations[memory]))
            .or_else(|| Some(program.inputs().get(region.as_caller_input()?)?.bytes))
            .or_else(|| Some(program.outputs().get(region.as_caller_output()?)?.bytes))
            .map(|bytes| bytes as usize),
    };
    let places = program.operands.iter().map(|operand| (operand.region, operand.range()));
    for (region, range) in places.chain(program.ports.iter().map(|p| (p.region, p.range()))) {
        let inside = region_bytes(region).is_some_and(|bytes| range.end <= bytes);
        require(inside, "a buffer lies outside its memory")?;
    }

    let mut first_operand = 0;
    for step in program.steps {
        require(step.operands().start == first_operand, "two steps share operands")?;
        first_operand = step.operands().end;
        check_step(program, step)?;
    }
    Ok(())
}

fn check_step(program: &Program<'_>, step: &Step) -> Result<(), Flaw> {
    let operands = program.operands_of(step);
    let output = operands.first().filter(|output| output.role == Role::OUTPUT);
    let output = output.ok_or("a step has no output")?;
    let rows_fit =
        step.rows.checked_mul(step.row_bytes).is_some() && step.row_bytes <= output.bytes;
    require(step.rows > 0 && rows_fit, "a step's rows do not match its output")?;
    if step.kernel == control::FEED {
        let port = program.inputs().get(step.params as usize);
        let fed = port.is_some_and(|port| { port.row_bytes } == { step.row_bytes });
        require(fed && step.row_bytes > 0, "it takes rows of an input that has none")?;
    } else if control::is_jump(step.kernel) {
        let landing = program.steps.get(step.params as usize);
        require(step.tick == Step::WHOLE, "a jump is inside a segment")?;
        require(landing.is_none_or(|to| to.tick != Step::CONTINUES), "a jump enters a segment")?;
    }
    for operand in operands {
        if operand.role == Role::MOVE_IN || operand.role == Role::STAGE {
            let target = operands.get(usize::from(operand.link));
            let same_size = target.is_some_and(|target| { target.bytes } == { operand.bytes });
            require(same_size, "a copy has no target of its size")?;
        } else if operand.role == Role::LOOKUP {
            require(operand.bytes as usize == LOOKUP_BYTES, "a lookup table is not 256 bytes")?;
        } else if operand.link != Operand::ALL_ROWS {
            let window = program.window_of(operand).ok_or("an input has no window")?;
            let sound = window.rows.checked_mul(window.row_bytes).is_some_and(|bytes| bytes > 0)
                && window.row_bytes <= operand.bytes;
            require(sound, "a window does not match its input")?;
        }
    }
    Ok(())
}
