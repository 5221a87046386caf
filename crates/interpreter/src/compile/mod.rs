//! Decides everything about a model, as data. `docs/architecture.md` explains the stages.
//!
//! ```text
//! model ─ lower ─ simplify ─▶ Graph ─ order ─ scheduler ─▶ Schedule ─ placer ─▶ Layout ─ emit ─▶ program
//!                                     └───────────── search tries many ────────────┘
//! ```

mod carve;
mod dataflow;
mod dump;
mod emit;
mod footprint;
mod graph;
mod ids;
mod job;
mod layout;
mod lower;
mod memories;
mod order;
mod placer;
mod plan;
mod schedule;
mod scheduler;
mod search;
mod simplify;
pub(crate) mod slide;
mod stages;
mod strategy;
mod traffic;

pub(crate) use self::carve::{Bytes, Carver};
pub(crate) use self::emit::{write_steps, write_tensors};
pub(crate) use self::footprint::{Footprint, LoweringBytes, Nodes, Size};
pub(crate) use self::graph::{Apply, Graph, KernelData};
pub(crate) use self::ids::{Id, MemoryId};
pub(crate) use self::job::{Job, KernelSet, SlidePass};
pub(crate) use self::lower::{
    Call, Catalog, Lower, Lowered, Lowering, MISMATCH, Slot, StepBuilder, Tensor,
};
pub(crate) use self::memories::{CategoryPins, Memories, Memory, PerMemory};
pub(crate) use self::plan::Plan;
pub(crate) use self::schedule::Task;
pub(crate) use self::stages::Compiler;
pub(crate) use self::strategy::{Layers, Searching, Strategy, Toolchain};
