//! The compiler's picture of a model: steps that each write one value, with subgraphs inlined.
//!
//! Every index in it was made by the compiler, never read from a file, so it is used unchecked.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::program::{LOOKUP_BYTES, Operand, Origin, Region, Role, Step, Window};
use crate::{limits, program::padded};

/// No node, value or lookup table.
pub(crate) const NONE: u16 = u16::MAX;

/// A step before it is written into the program.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Node {
    pub first_input: u32,
    /// As in [`Step`]. A jump names the `ordinal` that it goes to.
    pub params: u32,
    pub rows: u32,
    pub row_bytes: u32,
    pub work: u32,
    pub carry: u32,
    pub scratch: u32,
    pub derived: u32,
    pub start: i32,
    pub pitch: u32,
    /// How far above the output the value that it `overwrites` lies. A node that writes part of a
    /// shared value overwrites nothing, and this is where its part starts.
    pub lead: u32,
    /// For each [`Extra`]: its item while placing, then its offset.
    pub extra_offsets: [u32; 4],
    pub extra_memories: [u8; 4],
    pub origin: Origin,
    pub input_count: u16,
    pub output: u16,
    pub lookup: u16,
    /// Its position in the file's order.
    pub ordinal: u16,
    pub overwrites: u16,
    pub flags: Flags,
    pub kernel: u8,
    pub tick: u8,
    /// Where the user wants its scratch, and where its constants.
    pub pin: Pin,
    pub stage_pin: Pin,
    pub params_len: u16,
    pub unused: u16,
}

/// The buffers that a node may have beside its output.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Extra {
    Scratch,
    /// The carry, then data that is derived again for each inference.
    Held,
    /// Copies of its constants.
    Stage,
    /// The output together with the value that it overwrites.
    Joint,
}

impl Node {
    /// It runs even if nothing reads its output, and keeps its place in the order.
    pub(crate) const EFFECT: Flags = Flags(1);
    /// A jump lands here.
    pub(crate) const LANDING: Flags = Flags(2);
    pub(crate) const JUMP: Flags = Flags(4);
    /// Its constants are worth copying to a faster memory.
    pub(crate) const STAGED: Flags = Flags(8);
    /// It derives its data again at each inference, instead of keeping it.
    pub(crate) const REDERIVES: Flags = Flags(16);
    /// Its weights are no constants, so what is derived from them cannot be kept.
    pub(crate) const WEIGHTS_VARY: Flags = Flags(32);
    /// The value that it overwrites is moved into their joint buffer; its output is moved out.
    pub(crate) const MOVES_IN: Flags = Flags(256);
    pub(crate) const MOVES_OUT: Flags = Flags(512);
    /// Working in place costs it time, so it does so only to fit.
    pub(crate) const SLOW_IN_PLACE: Flags = Flags(64);
    pub(crate) const LIVE: Flags = Flags(128);

    /// Below this, keeping derived data costs less than describing a buffer for it.
    pub(crate) const LEAST_REDERIVED: u32 = 64;

    pub(crate) fn inputs(&self) -> Range<usize> {
        let first = self.first_input as usize;
        first..first + usize::from(self.input_count)
    }

    /// Whether it can only run as a segment of its own, in one band.
    pub(crate) fn is_lone(&self) -> bool {
        self.flags.has(Self::EFFECT) || self.rows as usize > limits::STREAMED_ROWS
    }

    pub(crate) fn bytes_written(&self, output: &Value) -> u32 {
        if self.row_bytes == 0 { output.bytes } else { self.rows * self.row_bytes }
    }

    pub(crate) fn held_bytes(&self) -> u64 {
        let derived = if self.flags.has(Self::REDERIVES) { self.derived } else { 0 };
        padded(self.carry) + padded(derived)
    }

    pub(crate) fn kept_derived(&self) -> u32 {
        if self.flags.has(Self::REDERIVES) { 0 } else { self.derived }
    }

    pub(crate) fn lookup_bytes(&self) -> u32 {
        if self.lookup == NONE { 0 } else { LOOKUP_BYTES as u32 }
    }

    /// How many bands it runs in, if its first row is due at `start`.
    pub(crate) fn bands(&self, start: i32, tick: u8) -> u64 {
        if tick == Step::WHOLE || self.rows == 0 {
            return 1;
        }
        let last = start + ((self.rows - 1) * self.pitch) as i32;
        let ticks = (-start >> tick) - (-last >> tick) + 1;
        u64::from(self.rows.min(ticks.unsigned_abs()))
    }
}

/// Bytes that nodes read and write: a tensor, and every reshaped view of it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Value {
    pub bytes: u32,
    /// Fewer than `bytes` for a ring. For a variable, the byte that `reset` fills it with.
    pub stored: u32,
    /// In its region. For a value in the arena: its item while placing, then its offset.
    pub offset: u32,
    pub tensor: u16,
    /// The first node that writes it, the last that does, and the last that needs it.
    pub born: u16,
    pub made: u16,
    pub dies: u16,
    pub readers: u16,
    pub flags: Flags,
    pub region: Region,
    pub pin: Pin,
    pub unused: u16,
}

impl Value {
    /// The compiler chooses its place.
    pub(crate) const IN_ARENA: Flags = Flags(1);
    /// Several nodes write it.
    pub(crate) const SHARED: Flags = Flags(2);
    /// The caller reads it after the inference.
    pub(crate) const RESULT: Flags = Flags(4);
    /// It exists only as a ring inside one segment.
    pub(crate) const RING: Flags = Flags(8);
    /// A ring that is empty between ticks.
    pub(crate) const FLEETING: Flags = Flags(16);
    /// The caller writes it before the inference.
    pub(crate) const GIVEN: Flags = Flags(32);
    /// A resource variable that nothing has given a size yet.
    pub(crate) const UNSIZED: Flags = Flags(64);
    /// The present policy counts it as near, whatever its size.
    pub(crate) const PROMOTED: Flags = Flags(128);

    /// Whether it takes room in the arena at all.
    pub(crate) fn is_placed(&self) -> bool {
        self.flags.has(Self::IN_ARENA) && (self.born != NONE || self.flags.has(Self::GIVEN))
    }

    /// Whether it may be a ring, or be overwritten as it is consumed.
    pub(crate) fn is_plain(&self) -> bool {
        self.flags.has(Self::IN_ARENA) && !self.flags.has(Self::SHARED)
    }

    /// Whether nothing needs it after node `last`.
    pub(crate) fn ends_by(&self, last: usize) -> bool {
        !self.flags.has(Self::RESULT) && usize::from(self.dies) <= last
    }

    /// Whether it is complete before node `first` starts.
    pub(crate) fn made_before(&self, first: usize) -> bool {
        self.made == NONE || usize::from(self.made) < first
    }
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Flags(u16);

impl Flags {
    pub(crate) fn has(self, flag: Self) -> bool {
        self.0 & flag.0 != 0
    }

    pub(crate) fn set(&mut self, flag: Self, on: bool) {
        self.0 = if on { self.0 | flag.0 } else { self.0 & !flag.0 };
    }

    pub(crate) const fn and(self, flag: Self) -> Self {
        Self(self.0 | flag.0)
    }
}

/// The memory that a hint demands, if any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Pin(u8);

impl Pin {
    pub(crate) fn to(memory: usize) -> Self {
        Self(memory as u8 + 1)
    }

    pub(crate) fn memory(self) -> Option<usize> {
        usize::from(self.0).checked_sub(1)
    }

    pub(crate) fn or(self, other: Self) -> Self {
        if self.0 == 0 { other } else { self }
    }

    /// Whether one buffer can satisfy both.
    pub(crate) fn agrees(self, other: Self) -> bool {
        self.or(other) == other.or(self)
    }
}

/// A model's input, output or kept tensor, and the value behind it.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Terminal {
    pub tensor: u32,
    pub value: u32,
}

pub(crate) struct Graph<'a> {
    pub nodes: &'a mut [Node],
    pub values: &'a mut [Value],
    pub inputs: &'a mut [Operand],
    pub windows: &'a mut [Window],
    /// The inputs, then the outputs, then the kept tensors.
    pub terminals: &'a mut [Terminal],
    /// Whether any node makes or reads more than one row.
    pub streams: bool,
}

impl Graph<'_> {
    pub(crate) fn inputs_of(&self, node: &Node) -> &[Operand] {
        &self.inputs[node.inputs()]
    }

    /// The value that an input reads, unless it is a constant.
    pub(crate) fn source(&self, input: &Operand) -> Option<&Value> {
        (input.region == Region::VALUE).then(|| &self.values[input.offset as usize])
    }

    pub(crate) fn output_of(&self, node: &Node) -> Option<&Value> {
        self.values.get(usize::from(node.output))
    }

    pub(crate) fn window_of(&self, input: &Operand) -> Option<&Window> {
        self.windows.get(usize::from(input.link))
    }

    /// The node that an input can take rows from as they are made.
    pub(crate) fn row_source(&self, input: &Operand) -> Option<usize> {
        let value = self.source(input).filter(|value| !value.flags.has(Value::SHARED))?;
        let producer = self.nodes.get(usize::from(value.made))?;
        let streams = self.window_of(input)?.rows as usize <= limits::STREAMED_ROWS;
        (streams && producer.row_bytes != 0 && !producer.is_lone()).then_some(value.made.into())
    }

    /// The bytes of an input that a node reads in one inference.
    pub(crate) fn bytes_read(&self, node: &Node, input: &Operand) -> u64 {
        match self.window_of(input) {
            Some(window) => window.reads(0..node.rows).len() as u64 * u64::from(window.row_bytes),
            None => input.bytes.into(),
        }
    }

    /// The constants in the model that every band of a node reads.
    pub(crate) fn weights_of<'s>(&'s self, node: &Node) -> impl Iterator<Item = &'s Operand> {
        self.inputs_of(node).iter().filter(|input| is_weight(input))
    }

    /// The room for copies of everything constant that a node's bands read.
    pub(crate) fn stage_bytes(&self, node: &Node) -> u64 {
        let weights: u64 = self.weights_of(node).map(|input| padded(input.bytes)).sum();
        weights + padded(node.kept_derived()) + padded(node.lookup_bytes())
    }

    /// The nodes of the segment that `node` is in.
    pub(crate) fn segment_of(&self, node: usize) -> Range<usize> {
        let continues = |node: &&Node| node.tick == Step::CONTINUES;
        let before = self.nodes[..=node].iter().rev().take_while(continues).count();
        let after = self.nodes[node + 1..].iter().take_while(continues).count();
        node - before..node + 1 + after
    }

    pub(crate) fn has_effects(&self) -> bool {
        self.nodes.iter().any(|node| node.flags.has(Node::EFFECT))
    }

    /// Works out when each value is written and last needed, for the nodes' present order.
    pub(crate) fn trace_lifetimes(&mut self) {
        for value in self.values.iter_mut() {
            (value.born, value.made, value.dies, value.readers) = (NONE, NONE, 0, 0);
        }
        for (index, node) in self.nodes.iter().enumerate() {
            let now = index as u16;
            for input in &self.inputs[node.inputs()] {
                if input.region == Region::VALUE {
                    let value = &mut self.values[input.offset as usize];
                    value.dies = now;
                    value.readers = value.readers.saturating_add(1);
                }
            }
            if let Some(value) = self.values.get_mut(usize::from(node.output)) {
                (value.born, value.made, value.dies) = (value.born.min(now), now, now);
            }
            // What a loop reads from before it is needed again on the next turn.
            let landing = node.params as usize;
            if node.flags.has(Node::JUMP) && landing <= index {
                for inner in &self.nodes[landing..=index] {
                    let inputs = self.inputs[inner.inputs()].iter();
                    let read = inputs.filter(|i| i.region == Region::VALUE).map(|i| i.offset);
                    for id in read.chain([u32::from(inner.output)]) {
                        let outer =
                            |v: &&mut Value| v.born == NONE || usize::from(v.born) < landing;
                        if let Some(value) = self.values.get_mut(id as usize).filter(outer) {
                            value.dies = now;
                        }
                    }
                }
            }
        }
    }
}

pub(crate) fn is_weight(input: &Operand) -> bool {
    input.region == Region::MODEL
        && input.role == Role::INPUT
        && input.link == Operand::ALL_ROWS
        && input.bytes != 0
}
