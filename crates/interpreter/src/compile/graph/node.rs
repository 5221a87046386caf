//! A node, which becomes one step of the program, and what it reads.

use core::ops::Range;

use crate::compile::ids::{DetailsId, LookupId, NodeId, Record, ValueId, WindowId};
use crate::compile::memories::Pin;
use crate::cost::Profile;
use crate::limits;
use crate::program::{LOOKUP_BYTES, NO_TENSOR, Origin, padded};

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Node {
    pub action: Action,
    /// Its inputs are `input_count` of the graph's, from this one on.
    pub first_input: u32,
    /// The equal parts that its work is divided into.
    pub rows: u32,
    /// The bytes that each row writes, or 0 if the output is complete only after the last.
    pub row_bytes: u32,
    pub origin: Origin,
    pub input_count: u16,
    pub output: Option<ValueId>,
    /// A table that every byte of the output goes through.
    pub lookup: Option<LookupId>,
    pub details: Option<DetailsId>,
    /// The tensor that it writes, in the origin's subgraph, or [`NO_TENSOR`].
    pub tensor: u16,
    /// Its position in the file's order.
    pub file_order: NodeId,
}

impl Record for Node {
    type Id = NodeId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Action {
    /// Runs a kernel, whose parameters are `words` times four bytes from `params`.
    Kernel {
        id: u8,
        constraint: Constraint,
        words: u8,
        params: u32,
    },
    /// Takes the rows of one of the model's inputs from the caller.
    Feed {
        input: u8,
    },
    /// Hands the rows of its input to the caller, as those of one of the model's outputs.
    Send,
    Jump {
        condition: Condition,
        target: NodeId,
    },
}

/// What keeps a node from joining its neighbours in a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Constraint {
    None,
    /// A jump lands on it, so it is the first of its segment.
    JumpTarget,
    /// It has a single row and reads no more, so it would gain nothing.
    SingleRow,
    /// It changes state, so it runs alone, in its place, and even if nothing reads its output.
    Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Condition {
    Always,
    /// Its input is false.
    Unless,
    /// It has run before, which its state records.
    AfterFirst,
}

impl Node {
    pub(crate) const fn new(action: Action, origin: Origin) -> Self {
        Self {
            action,
            first_input: 0,
            rows: 1,
            row_bytes: 0,
            origin,
            input_count: 0,
            output: None,
            lookup: None,
            details: None,
            tensor: NO_TENSOR,
            file_order: NodeId::FIRST,
        }
    }

    pub(crate) fn inputs(&self) -> Range<usize> {
        let first = self.first_input as usize;
        first..first + usize::from(self.input_count)
    }

    /// Where its kernel's parameters lie.
    pub(crate) fn params(&self) -> Option<Range<usize>> {
        let Action::Kernel { words, params, .. } = self.action else { return None };
        Some(params as usize..params as usize + 4 * usize::from(words))
    }

    pub(crate) fn constraint(&self) -> Constraint {
        match self.action {
            Action::Kernel { constraint, .. } => constraint,
            Action::Feed { .. } | Action::Send => Constraint::None,
            Action::Jump { .. } => Constraint::Effect,
        }
    }

    pub(crate) fn constrain(&mut self, to: Constraint) {
        if let Action::Kernel { constraint, .. } = &mut self.action {
            *constraint = to;
        }
    }

    pub(crate) fn has_effect(&self) -> bool {
        self.constraint() == Constraint::Effect
    }

    pub(crate) fn is_feed(&self) -> bool {
        matches!(self.action, Action::Feed { .. })
    }

    /// Whether it can run in several bands, or in a segment with others.
    pub(crate) fn can_stream(&self) -> bool {
        matches!(self.constraint(), Constraint::None | Constraint::JumpTarget)
            && self.rows as usize <= limits::STREAMED_ROWS
    }

    pub(crate) fn lookup_bytes(&self) -> u32 {
        if self.lookup.is_some() { LOOKUP_BYTES as u32 } else { 0 }
    }
}

/// What most nodes do without, kept apart so that they stay small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Details {
    /// The multiply-adds of one row, or 0 if each byte written counts as one.
    pub work: u32,
    /// Where its rows start, if it writes only a part of its output.
    pub part_offset: u32,
    /// Bytes that keep their contents from the first band to the last.
    pub carry: u32,
    /// What the kernel asks for if it is sized for time, and then for memory.
    pub scratch: [u32; 2],
    pub derived: [u32; 2],
    pub profile: Profile,
    pub packs_weights: [bool; 2],
    /// The kernel cannot work within the user's limit, and `scratch` is the least that would do.
    pub exceeds_scratch_limit: bool,
    /// Its weights are no constants, so what is derived from them cannot be kept.
    pub weights_vary: bool,
    /// Where the user wants its scratch.
    pub pin: Pin,
    /// Where the user wants a copy of its constants.
    pub stage_pin: Pin,
}

impl Record for Details {
    type Id = DetailsId;
}

/// How kernels trade time for memory, from the fastest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum KernelMode {
    /// They take more scratch, and keep sums of weights.
    Generous,
    Frugal,
    /// Frugal, and derived data lives only while its segment runs.
    Rederive,
}

impl KernelMode {
    pub(crate) fn is_frugal(self) -> bool {
        self != Self::Generous
    }
}

/// The bytes that a node's kernel needs beside its tensors, in one [`KernelMode`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Workspace {
    pub scratch: u32,
    pub carry: u32,
    /// Derived at load, and kept.
    pub kept: u32,
    /// Derived at the start of the segment, in each inference.
    pub rederived: u32,
}

impl Workspace {
    /// The buffer that lasts as long as the segment: the carry, then what is derived again.
    pub(crate) fn held_bytes(&self) -> u64 {
        padded(self.carry) + padded(self.rederived)
    }
}

impl Details {
    pub(crate) const NONE: Self = Self {
        work: 0,
        part_offset: 0,
        carry: 0,
        scratch: [0; 2],
        derived: [0; 2],
        profile: Profile::PLAIN,
        packs_weights: [false; 2],
        exceeds_scratch_limit: false,
        weights_vary: false,
        pin: None,
        stage_pin: None,
    };

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn workspace(&self, mode: KernelMode) -> Workspace {
        /// Below this, keeping derived data takes less room than the records of a buffer for it.
        const LEAST_REDERIVED: u32 = 64;
        let sizing = usize::from(mode.is_frugal());
        let (scratch, derived) = (self.scratch[sizing], self.derived[sizing]);
        let rederives =
            self.weights_vary || (mode == KernelMode::Rederive && derived >= LEAST_REDERIVED);
        let (kept, rederived) = if rederives { (0, derived) } else { (derived, 0) };
        Workspace { scratch, carry: self.carry, kept, rederived }
    }
}

/// Something that a node reads. Its two forms share their tag's word, which keeps it at 12 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Input {
    Value {
        access: Access,
        window: Option<WindowId>,
        value: ValueId,
        bytes: u32,
    },
    /// Bytes of the model's file: none, for an optional input that is absent.
    Constant {
        access: Access,
        window: Option<WindowId>,
        offset: u32,
        bytes: u32,
    },
}

/// Where an input's bytes come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Value(ValueId),
    /// The model's file, from this offset.
    Constant(u32),
}

/// How a node uses an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Access {
    Read,
    /// The same, and the kernel can copy its rows to a faster memory as it goes.
    Fetchable,
    /// Element by element, so the output may take the input's very place.
    InPlace,
    /// The same, and it is the only input of a kernel that treats every element alike.
    Map,
    /// As `Map`, but the output cannot take its place.
    Convert,
    /// As `InPlace` if the kernel has all rows at once, but it is then slower.
    Rearranged,
    /// Only to derive multipliers from.
    Scales,
    /// It is read and written.
    State,
}

impl Input {
    pub(crate) const ABSENT: Self = Self::new(Source::Constant(0), 0, Access::Read, None);

    pub(crate) const fn new(
        source: Source,
        bytes: u32,
        access: Access,
        window: Option<WindowId>,
    ) -> Self {
        match source {
            Source::Value(value) => Self::Value { access, window, value, bytes },
            Source::Constant(offset) => Self::Constant { access, window, offset, bytes },
        }
    }

    pub(crate) fn source(&self) -> Source {
        match *self {
            Self::Value { value, .. } => Source::Value(value),
            Self::Constant { offset, .. } => Source::Constant(offset),
        }
    }

    pub(crate) fn value(&self) -> Option<ValueId> {
        if let Self::Value { value, .. } = *self { Some(value) } else { None }
    }

    pub(crate) fn bytes(&self) -> u32 {
        let (Self::Value { bytes, .. } | Self::Constant { bytes, .. }) = *self;
        bytes
    }

    pub(crate) fn access(&self) -> Access {
        let (Self::Value { access, .. } | Self::Constant { access, .. }) = *self;
        access
    }

    /// Without one, every band reads all of it.
    pub(crate) fn window(&self) -> Option<WindowId> {
        let (Self::Value { window, .. } | Self::Constant { window, .. }) = *self;
        window
    }

    pub(crate) fn allows_in_place(&self) -> bool {
        matches!(self.access(), Access::InPlace | Access::Map | Access::Rearranged)
    }

    /// Whether it is a constant that every band reads.
    pub(crate) fn is_weight(&self) -> bool {
        matches!(self, Self::Constant { access: Access::Read, window: None, bytes: 1.., .. })
    }
}

// Loading's memory is mostly these, and must be the same on every target.
const _: () = assert!(size_of::<Node>() == 36 && size_of::<Details>() == 40);
const _: () = assert!(size_of::<Input>() == 12);
