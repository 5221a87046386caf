//! The bytes that nodes read and write.

use crate::compile::ids::{NodeId, Record, ValueId};
use crate::compile::memories::Pin;

/// A tensor, and every reshaped view of it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Value {
    pub bytes: u32,
    pub life: Lifetime,
    pub storage: Storage,
    /// Several nodes write it: the parts of a concatenation, or the assignments to a variable.
    pub is_shared: bool,
    /// The caller reads it after the inference.
    pub is_result: bool,
}

impl Record for Value {
    type Id = ValueId;
}

/// Who decides where a value lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Storage {
    /// The compiler, among the activations.
    Arena(Pin),
    /// The same, for an input that the caller writes there before the inference.
    ArenaInput(Pin),
    /// The caller's buffer for one of the model's inputs.
    CallerInput(u8),
    CallerOutput(u8),
    /// It lasts from one inference to the next, as a [`Variable`].
    Variable,
    /// It has no bytes.
    Empty,
}

/// When a value is used, in the nodes' present order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Lifetime {
    pub first_write: Option<NodeId>,
    pub last_write: Option<NodeId>,
    /// The last node that needs it, which is a loop's closing jump if the next turn does.
    pub last_use: NodeId,
    /// The inputs that name it. The count saturates.
    pub readers: u16,
}

impl Lifetime {
    pub(crate) const UNUSED: Self =
        Self { first_write: None, last_write: None, last_use: NodeId::FIRST, readers: 0 };
}

impl Value {
    pub(crate) const fn new(bytes: u32, storage: Storage) -> Self {
        Self { bytes, life: Lifetime::UNUSED, storage, is_shared: false, is_result: false }
    }

    pub(crate) fn is_in_arena(&self) -> bool {
        matches!(self.storage, Storage::Arena(_) | Storage::ArenaInput(_))
    }

    pub(crate) fn is_arena_input(&self) -> bool {
        matches!(self.storage, Storage::ArenaInput(_))
    }

    pub(crate) fn pin(&self) -> Pin {
        if let Storage::Arena(pin) | Storage::ArenaInput(pin) = self.storage { pin } else { None }
    }

    /// `None` unless it is in the arena.
    pub(crate) fn pin_mut(&mut self) -> Option<&mut Pin> {
        match &mut self.storage {
            Storage::Arena(pin) | Storage::ArenaInput(pin) => Some(pin),
            _ => None,
        }
    }

    /// Whether it takes room among the activations.
    pub(crate) fn needs_buffer(&self) -> bool {
        self.is_arena_input() || (self.is_in_arena() && self.life.first_write.is_some())
    }

    /// Whether it may be a ring, or be overwritten as it is consumed.
    pub(crate) fn is_temporary(&self) -> bool {
        self.is_in_arena() && !self.is_shared
    }

    /// Whether nothing needs it after `node`.
    pub(crate) fn ends_by(&self, node: NodeId) -> bool {
        !self.is_result && self.life.last_use <= node
    }

    /// Whether it is complete before `node` starts.
    pub(crate) fn is_made_before(&self, node: NodeId) -> bool {
        self.life.last_write < Some(node)
    }
}

/// State that lasts from one inference to the next.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Variable {
    /// Among all the variables.
    pub offset: u32,
    pub value: ValueId,
    /// The byte that `reset` fills it with. A resource has none until its first use sizes it.
    pub fill: Option<u8>,
}

impl Variable {
    /// Where a value's variable is in the table, which has the values' order.
    pub(crate) fn position(variables: &[Self], value: ValueId) -> Option<usize> {
        variables.binary_search_by_key(&value, |variable| variable.value).ok()
    }
}

/// A model's input, output or kept tensor, and the value behind it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Terminal {
    pub tensor: u16,
    pub value: ValueId,
}

const _: () = assert!(size_of::<Value>() == 16 && size_of::<Variable>() == 8);
