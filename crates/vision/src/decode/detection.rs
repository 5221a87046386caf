//! What a detector has found.

use core::ops::Deref;

use crate::geometry::Rect;

/// One object. [`Decoder`](crate::Decoder) has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detection {
    /// Its box, in fractions of the input's width and height. It may reach past 0 and 1.
    /// [`Framing::to_picture`](crate::Framing::to_picture) gives pixels.
    pub rect: Rect,
    /// How sure the model is, from 0 to 1.
    pub score: f32,
    /// Its class, from 0. FOMO's background is not counted.
    pub class: u16,
    /// The anchor or cell that found it, in the output's order.
    pub anchor: u32,
}

impl Detection {
    /// What to fill a decoder's room with.
    pub const EMPTY: Self =
        Self { rect: Rect::new(0.0, 0.0, 0.0, 0.0), score: 0.0, class: 0, anchor: 0 };

    /// Anchors settle ties, so that the order in which pieces come changes nothing.
    pub(super) fn outranks(&self, other: &Self) -> bool {
        self.score > other.score || (self.score == other.score && self.anchor < other.anchor)
    }
}

/// The objects in one picture: a slice, with the highest score first.
/// [`Decoder`](crate::Decoder) has an example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detections<'a> {
    pub(super) found: &'a [Detection],
    pub(super) dropped: usize,
}

impl Detections<'_> {
    /// How many candidates reached the least score, and found the decoder's room full of better ones.
    ///
    /// If there were any, a YOLO's objects are the first of those that more room would give.
    /// FOMO's may also have lost their weakest cells.
    pub fn dropped(&self) -> usize {
        self.dropped
    }
}

impl Deref for Detections<'_> {
    type Target = [Detection];

    fn deref(&self) -> &[Detection] {
        self.found
    }
}
