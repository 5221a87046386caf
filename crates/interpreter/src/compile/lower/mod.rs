//! Turns a model's operators into a graph.
//!
//! Lowering is a pure function that runs twice. The dry run has no memory: it counts the most that
//! the real run can write, which sizes the graph's tables, and finds every unsupported operator.

mod calls;
mod context;
mod copies;
mod draft;
mod fold;
mod hints;
mod offline;
mod outputs;
mod step;
mod tensor;
mod terminals;
mod variables;
mod walk;

pub(crate) use self::context::{Call, Lowering};
pub(crate) use self::draft::Capacity;
pub(crate) use self::offline::OfflinePlan;
pub(crate) use self::step::StepBuilder;
pub(crate) use self::tensor::{Lowered, MISMATCH, Slot, Tensor};
pub(crate) use self::walk::{Catalog, Lower, dry_run, lower};
