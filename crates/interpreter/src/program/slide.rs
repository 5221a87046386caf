//! What a program keeps from one window over a stream for the next.
//!
//! The table ends the kernels' parameters: a [`Reuse`] for each step that has one, then the [`Slide`].

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{Origin, Program, Step};

/// How input 0 moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Slide {
    /// The bytes by which the window moves between two inferences.
    pub hop: u32,
    /// Where the [`Stream`] lies among the variables. The rings follow it.
    pub stream: u32,
}

/// Where a stream stands. It starts as zeros.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Stream {
    /// The bytes that have been pushed since the last inference started. The count saturates.
    pub pushed: u32,
    /// The inferences in a row that have each moved by one hop. While it is 0, all is computed.
    pub hops: u32,
    /// 1 once the rings hold the rows of some window.
    pub has_rows: u32,
}

/// The rows of one step that need not be computed after a hop. With the ends that padding reaches:
///
/// ```text
/// │ computed │ recalled │ unread │ recalled │ computed │
///            └──────────── known ───────────┘
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Reuse {
    /// No other step has both of these.
    pub origin: Origin,
    pub tensor: u32,
    /// A known row `j` is row `j + shift` of the last window.
    pub shift: u32,
    pub known: [u32; 2],
    /// The known rows that no computed row reads.
    pub unread: [u32; 2],
    /// Where the ring lies among the variables.
    pub ring: u32,
}

impl Reuse {
    pub(crate) fn known(&self) -> Range<u32> {
        self.known[0]..self.known[1]
    }

    pub(crate) fn unread(&self) -> Range<u32> {
        self.unread[0]..self.unread[1]
    }

    /// The rows that the ring holds when an inference starts: from the first that is recalled.
    pub(crate) fn held(&self) -> Range<u32> {
        let (known, unread) = (self.known(), self.unread());
        if unread.start > known.start { known } else { unread.end..known.end }
    }
}

impl<'a> Program<'a> {
    /// `None` unless input 0 slides.
    pub(crate) fn slide(&self) -> Option<(Slide, &'a [Reuse])> {
        let start = self.params.len().checked_sub(self.header.slide_bytes.into())?;
        let (reuses, slide) =
            self.params.get(start..)?.split_last_chunk::<{ size_of::<Slide>() }>()?;
        Some((bytemuck::cast(*slide), bytemuck::try_cast_slice(reuses).ok()?))
    }

    pub(crate) fn reuse_of(&self, step: &Step) -> Option<&'a Reuse> {
        let is_own = |it: &&Reuse| it.origin == step.origin && it.tensor == u32::from(step.tensor);
        self.slide()?.1.iter().find(is_own)
    }
}
