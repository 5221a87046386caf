//! Takes the pieces of an output, and sees that they make a whole.

use super::candidates::Candidates;
use super::detection::{Detection, Detections};
use super::encoding::{Element, Encoding};
use super::layout::{Layout, Selection};
use crate::error::Error;

/// Turns a detector's output into boxes. It holds none of the output, only the best candidates.
///
/// A candidate is an anchor or a cell whose best class reaches the least score. Scores are compared
/// as they are stored, and only those near or above the threshold are converted.
///
/// ```
/// use arenite_vision::{Decoder, Detection, Encoding, Rect, YoloV8Transposed};
///
/// let (layout, mut room) = (YoloV8Transposed::new(3, 1), [Detection::EMPTY; 16]);
/// let mut decoder = Decoder::new(layout, Encoding::uint8(1.0 / 64.0, 0), &mut room)?.min_score(0.5);
/// decoder.push(0, &[16, 16, 16, 16, 40, 17, 16, 16, 16, 33, 48, 48, 8, 8, 20])?;
///
/// // The second box overlaps the first, and the third scores too low.
/// let found = decoder.finish()?;
/// assert_eq!((found.len(), found.dropped()), (1, 0));
/// assert_eq!((found[0].score, found[0].rect), (0.625, Rect::new(0.125, 0.125, 0.375, 0.375)));
/// # Ok::<(), arenite_vision::Error>(())
/// ```
#[derive(Debug)]
pub struct Decoder<'a, L, E> {
    layout: L,
    selection: Selection<'a, E>,
    /// The bytes of the output, and of the pieces so far.
    total: usize,
    received: usize,
}

impl<'a, L: Layout, E: Element> Decoder<'a, L, E> {
    /// A decoder that keeps its best candidates in `room`. A YOLO has some tens for each object.
    /// Each candidate takes time in proportion to those already held.
    ///
    /// # Errors
    /// If the layout is empty or too large, a scale is not positive, or `room` is empty.
    pub fn new(layout: L, encoding: Encoding<E>, room: &'a mut [Detection]) -> Result<Self, Error> {
        let total = layout.shape().bytes(E::BYTES).ok_or(Error::Shape)?;
        encoding.check()?;
        if room.is_empty() {
            return Err(Error::NoRoom);
        }
        let selection = Selection {
            encoding,
            min_score: L::MIN_SCORE,
            min_stored: encoding.min_stored(L::MIN_SCORE),
            max_overlap: 0.45,
            candidates: Candidates::new(room),
        };
        Ok(Self { layout, selection, total, received: 0 })
    }

    /// Sets the least score of an object. The default is 0.25, or 0.5 for FOMO.
    #[must_use]
    pub fn min_score(mut self, score: f32) -> Self {
        (self.selection.min_score, self.selection.min_stored) =
            (score, self.selection.encoding.min_stored(score));
        self
    }

    /// Sets how much two boxes of a class may [overlap](crate::Rect::overlap) and both stay. The
    /// default is 0.45. FOMO's never overlap in that way.
    #[must_use]
    pub fn max_overlap(mut self, overlap: f32) -> Self {
        self.selection.max_overlap = overlap;
        self
    }

    /// Takes the bytes that start at `offset` in the output. Pieces may come in any order, and
    /// together hold each byte once. The layout says where they may be cut.
    ///
    /// # Errors
    /// If the piece lies outside the output, is cut elsewhere, or makes the pieces more than the
    /// output; or if [`YoloV8`](crate::YoloV8) lacks the scratch for it.
    pub fn push(&mut self, offset: usize, piece: &[u8]) -> Result<(), Error> {
        let (bytes, total) = (piece.len(), self.total);
        if offset.checked_add(bytes).is_none_or(|end| end > total) {
            return Err(Error::PieceOutside { offset, bytes, total });
        }
        let received = self.received + bytes;
        if received > total {
            return Err(Error::PieceCount { received, total });
        }
        if bytes > 0 {
            self.layout.push(offset, piece, &mut self.selection)?;
        }
        self.received = received;
        Ok(())
    }

    /// The objects in this output. The next piece belongs to the next one.
    ///
    /// # Errors
    /// If pieces are missing.
    pub fn finish(&mut self) -> Result<Detections<'_>, Error> {
        if self.received != self.total {
            return Err(Error::PieceCount { received: self.received, total: self.total });
        }
        self.layout.finish(&mut self.selection);
        self.layout.restart();
        self.received = 0;
        Ok(self.selection.candidates.take())
    }

    /// Gives up on this output, as after an inference that was cancelled.
    pub fn restart(&mut self) {
        self.layout.restart();
        self.received = 0;
        self.selection.candidates.clear();
    }
}
