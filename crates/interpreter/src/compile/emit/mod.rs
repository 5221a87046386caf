//! Writes a plan out as a program's tables.

mod operands;
mod tables;

pub(crate) use self::operands::each_operand;
pub(crate) use self::tables::{Counts, table_bytes, write_steps, write_tensors};
