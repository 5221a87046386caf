//! What a model computes, before anything decides when or where: the graph after lowering and
//! simplifying, as plain data. It is the specification that `arenite-check` holds a program to.

use crate::options::Io;

/// One piece of the dataflow. Values and nodes are numbered from 0 in the order of their items.
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    /// The next value.
    Value(Value),
    /// The next node. Running the nodes in this order gives the model's answers.
    Node(Node<'a>),
    /// The next input of the last node.
    Input(Input),
    /// The next of the model's inputs, then of its outputs, then of the kept tensors.
    Terminal(Terminal),
}

/// The facts about a model and its options that hold for the whole dataflow.
#[derive(Clone, Copy, Debug)]
pub struct Summary {
    /// The length of the file that constants lie in.
    pub model_bytes: usize,
    /// Where the inputs and outputs lie.
    pub io: Io,
    /// The limit on a kernel's scratch, or `u32::MAX`.
    pub scratch_limit: u32,
    /// The limit on the turns of all loops in one inference.
    pub loop_limit: u32,
}

/// Bytes that nodes read and write: a tensor, with every reshaped view of it.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// Its length.
    pub bytes: u32,
    /// The tensor that steps which write it are labelled with, or `u16::MAX`.
    pub tensor: u16,
    /// For a variable, which lasts from one inference to the next, the byte that it starts with.
    pub reset: Option<u8>,
}

/// One operation with at most one output, which becomes one step.
#[derive(Clone, Copy, Debug)]
pub struct Node<'a> {
    /// What it does.
    pub operation: Operation<'a>,
    /// The subgraph and the operator that it came from.
    pub origin: (u16, u16),
    /// Whether it must run at exactly this point. Only such nodes write bytes of a value that
    /// already has contents. Every jump is one.
    pub is_effect: bool,
    /// The equal parts that its work is divided into.
    pub rows: u32,
    /// The bytes that each row writes, or 0 if the output is complete only after the last.
    pub row_bytes: u32,
    /// The value that it writes, and the offset in it of the first row.
    pub output: Option<(u32, u32)>,
    /// A table that every byte of the output goes through.
    pub lookup: Option<&'a [u8]>,
    /// The bytes that it keeps from its first row to its last.
    pub carry: u32,
    /// The bytes that its kernel works in.
    pub scratch: u32,
    /// The bytes that its kernel derives from its parameters and weights.
    pub derived: u32,
}

/// What a node does. The target of a jump is a node, or the number of nodes for the end.
#[derive(Clone, Copy, Debug)]
pub enum Operation<'a> {
    /// Runs the kernel of this number with these parameters.
    Kernel(u8, &'a [u8]),
    /// Takes the rows of this input of the model from the caller.
    Feed(u32),
    /// Hands its input to the caller, as its output.
    Send,
    /// Always jumps.
    Jump(u32),
    /// Jumps if its input is false.
    JumpUnless(u32),
    /// Jumps if its state is set, and sets it.
    JumpAfterFirst(u32),
}

/// Something that a node reads.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// Where its bytes come from.
    pub source: Source,
    /// Its length, which is 0 if the model leaves it out.
    pub bytes: u32,
    /// How the node uses it.
    pub access: Access,
    /// Without one, every row of the node reads all of it.
    pub window: Option<Window>,
}

/// Where an input's bytes come from.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// The value of this number.
    Value(u32),
    /// The model's file, from this offset.
    Constant(u32),
}

/// How a node uses an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It reads it.
    Read,
    /// It reads it, and can first copy its rows to room that it is given.
    MayFetch,
    /// It reads it, and can do so from the very place of its output.
    MayOverwrite,
    /// It only derives data from it.
    Scales,
    /// It reads and writes it.
    State,
}

/// Row `j` of a node reads `extent` rows from row `floor((j * numerator + shift) / denominator)`,
/// with both ends clamped into the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the formula defines them")]
pub struct Window {
    /// The rows that the node divides the input into.
    pub rows: u32,
    pub row_bytes: u32,
    pub numerator: u32,
    pub denominator: u32,
    pub shift: i32,
    pub extent: u32,
}

/// A tensor that the caller can reach.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    /// Why the caller can.
    pub kind: TerminalKind,
    /// Its index in the main subgraph.
    pub tensor: u32,
    /// The value that holds it.
    pub value: u32,
}

/// Why the caller can reach a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TerminalKind {
    /// It is an input of the model.
    Input,
    /// It is an output of the model.
    Output,
    /// The options keep it.
    Kept,
}
