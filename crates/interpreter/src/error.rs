use core::fmt;

use arenite_arena::{Block, OutOfMemory};
use arenite_kernels::Fault;
use arenite_model::TensorType;

use crate::Problem;

/// Why a model did not load or run. Memories are numbered as the arena numbers them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error(transparent)]
    Model(#[from] arenite_model::Error),
    /// [`Builder::problems`](crate::Builder::problems) lists them all.
    #[error("{first} (problem 1 of {count})")]
    #[non_exhaustive]
    Unsupported { first: Problem, count: u32 },
    #[error(
        "memory {memory} has {available} usable bytes, and the model needs {needed}; enlarge it. \
         {DROPPED}"
    )]
    #[non_exhaustive]
    TooSmall { memory: usize, needed: u64, available: u64 },
    #[error(
        "memory {memory} has {available} usable bytes, and the model needs at least {needed} to \
         load; enlarge it, lend a planning arena, or prepare the model. {DROPPED}"
    )]
    #[non_exhaustive]
    TooSmallToLoad { memory: usize, needed: u64, available: u64 },
    #[error("the planning arena has {available} usable bytes, and needs {needed}; enlarge it")]
    #[non_exhaustive]
    PlanningTooSmall { needed: u64, available: u64 },
    #[error("the arena needs 1 to 8 memories, with room for both persistent and temporary data")]
    Memories,
    #[error("the program was prepared for {needed} memories; give it an arena with as many")]
    #[non_exhaustive]
    TooFewMemories { needed: usize },
    #[error(transparent)]
    Arena(#[from] OutOfMemory),
    #[error(transparent)]
    Plan(#[from] arenite_plan::Error),
    #[error("a kernel needs {needed} bytes of scratch, and the limit is {limit}; raise the limit")]
    #[non_exhaustive]
    Scratch { needed: usize, limit: usize },
    #[error("hint {hint} cannot be kept: {fault}")]
    #[non_exhaustive]
    Hint { hint: usize, fault: HintFault },
    #[error("feedback {index} needs an output and an input of its own, of one type and size")]
    #[non_exhaustive]
    Feedback { index: usize },
    #[error("the model is not prepared; run `arenite prepare` on it")]
    NotPrepared,
    #[error(fmt = write_stale)]
    Stale(Stale),
    #[error("the prepared program is damaged: {0}; copy or prepare the model again")]
    Damaged(&'static str),
    #[error("the model was prepared with another {0}; leave it out, or prepare the model again")]
    Conflict(&'static str),
    #[error("operator {operator} of subgraph {subgraph} is not linked; add it to the operator set")]
    #[non_exhaustive]
    NotLinked { subgraph: usize, operator: usize },
    #[error("only an input 0 that is not fed back can slide; leave the option out")]
    CannotSlide,
    #[error("the model has no sliding input; load or prepare it with `slide`")]
    NotSliding,
    #[error("`LayerByLayer` does not take {0}; use the full compiler, or prepare the model")]
    NeedsFullCompiler(&'static str),
    #[error("the slot already holds an interpreter; take it out and release it")]
    Occupied,

    #[error("there is no such input, output or kept tensor as number {index}")]
    #[non_exhaustive]
    NoSuchTensor { index: usize },
    #[error("the model has {inputs} inputs and {outputs} outputs; pass one buffer for each")]
    #[non_exhaustive]
    BufferCount { inputs: usize, outputs: usize },
    #[error("tensor {tensor} holds {expected}, not {given}; pass a buffer of that type")]
    #[non_exhaustive]
    WrongType { tensor: usize, expected: TensorType, given: TensorType },
    #[error("tensor {tensor} takes {expected} bytes here, not {given}; pass that many")]
    #[non_exhaustive]
    WrongLength { tensor: usize, expected: usize, given: usize },
    #[error("tensor {tensor} lies in the caller's buffer; pass that to `run` or `start`")]
    #[non_exhaustive]
    NotInArena { tensor: usize },
    #[error("input {input} has not been set since the last inference overwrote it; set it")]
    #[non_exhaustive]
    InputNotSet { input: usize },
    #[error("no inference has finished since inputs or activations were last set; run one")]
    NoResult,
    #[error("no inference is in progress; start one")]
    NotRunning,
    #[error("an inference is still reading the window; finish it first")]
    StillRunning,
    #[error("an inference stopped halfway and left the model's state unfinished; call `reset`")]
    NeedsReset,
    #[error("the inference needs a row of input {input} next; push it")]
    #[non_exhaustive]
    NeedsRow { input: usize },
    #[error("a piece of an output waits; read `piece`, or use `push_rows` and `finish_with`")]
    PieceWaits,
    #[error("input {input} takes no more rows; `TensorInfo::row_bytes` says if it takes any")]
    #[non_exhaustive]
    NoRowWanted { input: usize },
    #[error("memory {memory} needs {needed} bytes of activations; attach that many")]
    #[non_exhaustive]
    NoActivations { memory: usize, needed: usize },
    #[error("the interpreter is partly released; release it again")]
    Released,
    #[error("operator {operator} of subgraph {subgraph} failed: {fault}")]
    #[non_exhaustive]
    Kernel { subgraph: usize, operator: usize, fault: Fault },
    #[error("custom operator {operator} of subgraph {subgraph} failed: {message}")]
    #[non_exhaustive]
    Custom { subgraph: usize, operator: usize, message: &'static str },
    #[error("WHILE loops took more than {limit} turns; check the inputs, or raise the loop limit")]
    #[non_exhaustive]
    LoopLimit { limit: u32 },
    #[error("arenite's own check failed: {0}; please report this, with the model")]
    Internal(&'static str),
    #[error("the arena did not take the memory back; release what is newer first")]
    NotReleased,
    #[error("the slot holds no model; load one")]
    EmptySlot,
    #[error("tensor {tensor} has no single scale; use its values as they are")]
    #[non_exhaustive]
    NotQuantized { tensor: usize },
}

/// Why an arena that was large enough no longer is. The arena cannot tell whose bytes it holds.
const DROPPED: &str = "A model that was dropped or overwritten without `release` keeps its bytes";

/// A checksum cannot tell a changed model from a damaged one, and preparing again cures only one.
fn write_stale(cause: &Stale, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match cause {
        Stale::Model => write!(
            f,
            "the prepared file is damaged or edited: {cause}; copy it again, or prepare the \
             original model"
        ),
        _ => write!(f, "the prepared program is stale: {cause}; prepare the model again"),
    }
}

/// For `arena.release(block)?`. The block's bytes stay in use.
impl From<Block<'_>> for Error {
    fn from(_refused: Block<'_>) -> Self {
        Self::NotReleased
    }
}

/// Why a [`Hint`](crate::Hint) cannot be kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum HintFault {
    #[error("it names nothing in the model; check the name or the index")]
    NamesNothing,
    #[error("the arena has no such memory; name one that it has")]
    NoSuchMemory,
    #[error("that memory does not take data of this lifetime; name another")]
    WrongSpan,
    #[error("what it names does not lie in the arena; remove the hint")]
    NotInArena,
    #[error("an earlier hint puts the same bytes in another memory; remove one")]
    Conflict,
}

/// Why a prepared program does not belong with this model or this firmware.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Stale {
    #[error("another release of arenite made it")]
    Release,
    #[error("it is for another backend, or another revision of this one")]
    Backend,
    #[error("the model's bytes are not those that were prepared")]
    Model,
    #[error("a custom operator's needs have changed")]
    CustomOperator,
}
