//! The limits of the interpreter. A model or a configuration past one is refused by name.
//! A later release may raise them.
//!
//! The reader has limits of its own, on ranks, tensors and operators: see `arenite_model`.

/// Memories in one arena.
pub const MEMORIES: usize = 8;

/// Inputs of a model.
pub const INPUTS: usize = 64;

/// Outputs of a model.
pub const OUTPUTS: usize = 128;

/// Steps of a program. An operator takes one for each output, each time its subgraph is called.
pub const STEPS: usize = 60_000;

/// Subgraphs that call one another through `IF`, `WHILE` or `CALL_ONCE`, the main one included.
pub const SUBGRAPH_DEPTH: usize = 8;

/// `VAR_HANDLE` operators, and variable tensors outside the main subgraph.
pub const VARIABLES: usize = 1024;

/// Steps that pass rows to one another. A longer chain is cut, which keeps loading linear.
pub(crate) const SEGMENT_STEPS: usize = 128;

/// Rows of a tensor that streams. A taller one is held whole.
pub(crate) const STREAMED_ROWS: usize = 1 << 16;

/// Buffers that [`LayerByLayer`](crate::LayerByLayer) plans. A step counts for up to four.
pub(crate) const LAYER_BY_LAYER_BUFFERS: usize = 2048;

/// Bytes in one memory.
pub const MEMORY_BYTES: usize = (1 << 31) - 16;

/// Tensors and operands of all subgraphs, each counted as often as its subgraph is called.
pub(crate) const INLINED_OPERANDS: usize = 2_000_000;

/// The cost of a memory, or of the model's. A higher one counts as this.
pub const COST: u32 = 1 << 16;

/// Bytes in a line of the cache. A longer one counts as this.
pub const CACHE_LINE: usize = 256;

/// Steps, from the first, that can reuse rows when an input slides. Later ones compute all of theirs.
pub(crate) const SLIDING_STEPS: usize = 1024;
