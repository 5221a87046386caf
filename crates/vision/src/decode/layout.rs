//! What the decoder asks of each family of detectors, and what it lends them.

use super::candidates::Candidates;
use super::detection::Detection;
use super::encoding::{Element, Encoding};
use crate::error::Error;
use crate::geometry::Rect;

/// How an output is laid out: as [`YoloV5`](crate::YoloV5), [`YoloV8`](crate::YoloV8),
/// [`YoloV8Transposed`](crate::YoloV8Transposed) or [`Fomo`](crate::Fomo).
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Layout: Decode {}

/// An output as a table of elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    /// The anchors or cells.
    pub(super) anchors: usize,
    /// What each has besides its classes.
    pub(super) others: usize,
    pub(super) classes: usize,
}

impl Shape {
    /// The size of the output, if it is within the limits.
    pub(super) fn bytes(&self, element_bytes: usize) -> Option<usize> {
        let classes = u16::try_from(self.classes).ok().filter(|&classes| classes > 0)?;
        let row = (self.others + usize::from(classes)) * element_bytes;
        row.checked_mul(self.anchors).filter(|bytes| (1..1 << 31).contains(bytes))
    }

    pub(super) fn row_bytes<E: Element>(&self) -> usize {
        (self.others + self.classes) * E::BYTES
    }

    /// The rows of a piece, each with its anchor, where an anchor is one row of the output.
    pub(super) fn rows<'p, E: Element>(
        &self,
        offset: usize,
        piece: &'p [u8],
    ) -> Result<impl Iterator<Item = (usize, &'p [u8])> + use<'p, E>, Error> {
        let unit = self.row_bytes::<E>();
        Ok((first_unit(offset, piece, unit)?..).zip(piece.chunks_exact(unit)))
    }
}

/// The index of a piece's first `unit` of bytes, if it splits none.
pub(super) fn first_unit(offset: usize, piece: &[u8], unit: usize) -> Result<usize, Error> {
    let is_whole = offset.is_multiple_of(unit) && piece.len().is_multiple_of(unit);
    let first = offset.checked_div(unit).filter(|_| is_whole);
    first.ok_or(Error::PieceSplits { offset, bytes: piece.len(), unit })
}

pub(crate) trait Decode {
    /// The least score that the family's own tools report.
    const MIN_SCORE: f32 = 0.25;

    fn shape(&self) -> Shape;

    /// Reads a piece that lies within the output, or refuses it untouched.
    fn push<E: Element>(
        &mut self,
        offset: usize,
        piece: &[u8],
        selection: &mut Selection<'_, E>,
    ) -> Result<(), Error>;

    /// Leaves one candidate for each object, once every piece has come.
    fn finish<E: Element>(&mut self, selection: &mut Selection<'_, E>) {
        selection.candidates.suppress(selection.max_overlap);
    }

    /// Forgets the pieces so far.
    fn restart(&mut self) {}
}

/// The thresholds, and the candidates that have passed them.
#[derive(Debug)]
pub(crate) struct Selection<'a, E> {
    pub(super) encoding: Encoding<E>,
    pub(super) min_score: f32,
    /// Stored scores below this are too low, so most anchors cost no floating point.
    pub(super) min_stored: E,
    pub(super) max_overlap: f32,
    pub(super) candidates: Candidates<'a>,
}

impl<E: Element> Selection<'_, E> {
    /// The real score, if it is high enough.
    pub(super) fn passing_score(&self, stored: E) -> Option<f32> {
        let score = (stored >= self.min_stored).then(|| self.encoding.score(stored));
        score.filter(|&score| score >= self.min_score)
    }

    pub(super) fn offer(&mut self, anchor: usize, class: u16, score: f32, rect: Rect) {
        if score >= self.min_score && rect.is_finite() {
            self.candidates.offer(Detection { rect, score, class, anchor: anchor as u32 });
        }
    }
}

/// The first class that has the highest score, and that score. NaN never has.
pub(super) fn best_class<E: Element>(scores: impl Iterator<Item = E>) -> (u16, E) {
    let better =
        |best: (u16, E), (class, score)| if score > best.1 { (class, score) } else { best };
    (0..u16::MAX).zip(scores).fold((0, E::LOWEST), better)
}
