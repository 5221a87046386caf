//! The output of YOLOv8 and YOLO11.

use super::encoding::Element;
use super::layout::{Decode, Layout, Selection, Shape, best_class, first_unit};
use crate::error::Error;

/// An anchor's first values are its box's centre, width and height.
const BOX: usize = 4;

/// An output shaped `[1, 4 + classes, anchors]`, as YOLOv8 and YOLO11 are exported. The first four
/// rows have each box's centre, width and height, and each other row has the scores of one class.
///
/// An anchor is a column, so no row finishes one. **An output in one piece needs nothing more. One in
/// several needs [scratch](Self::with_scratch)** for each anchor's box and best class so far: 7 bytes
/// for each anchor of an 8-bit output, which has 84 with COCO's classes. Those pieces may be cut
/// between any two elements.
///
/// ```
/// use arenite_vision::{Decoder, Detection, Encoding, YoloV8};
///
/// let mut scratch = [0; YoloV8::scratch_bytes::<u8>(2)];
/// let (layout, mut room) = (YoloV8::new(2, 2).with_scratch(&mut scratch), [Detection::EMPTY; 8]);
/// let mut decoder = Decoder::new(layout, Encoding::uint8(0.01, 0), &mut room)?;
/// decoder.push(8, &[0, 10, 0, 90])?;
/// decoder.push(0, &[25, 75, 50, 50, 20, 20, 20, 20])?;
/// assert!(matches!(decoder.finish()?[..], [Detection { anchor: 1, class: 1, .. }]));
/// # Ok::<(), arenite_vision::Error>(())
/// ```
#[derive(Debug)]
pub struct YoloV8<'a> {
    shape: Shape,
    /// A [`Record`] for each anchor.
    scratch: &'a mut [u8],
    /// Whether the records are those of this output.
    is_gathering: bool,
}

impl<'a> YoloV8<'a> {
    /// The layout of `[1, 84, 8400]` is `new(8400, 80)`.
    pub const fn new(anchors: usize, classes: usize) -> Self {
        Self {
            shape: Shape { anchors, others: BOX, classes },
            scratch: &mut [],
            is_gathering: false,
        }
    }

    /// The scratch that an output of `E` needs to come in several pieces.
    pub const fn scratch_bytes<E: Element>(anchors: usize) -> usize {
        anchors.saturating_mul(record_bytes::<E>())
    }

    /// Lends it [`scratch_bytes`](Self::scratch_bytes), so that it takes an output in several pieces.
    #[must_use]
    pub fn with_scratch(self, scratch: &'a mut [u8]) -> Self {
        Self { scratch, ..self }
    }

    fn gather<E: Element>(
        &mut self,
        offset: usize,
        piece: &[u8],
        min_stored: E,
    ) -> Result<(), Error> {
        let (first, anchors) = (first_unit(offset, piece, E::BYTES)?, self.shape.anchors);
        let (given, needed) = (self.scratch.len(), Self::scratch_bytes::<E>(anchors));
        let records =
            self.scratch.get_mut(..needed).ok_or(Error::ScratchTooSmall { given, needed })?;
        if !self.is_gathering {
            Record::all::<E>(records).for_each(|mut record| record.set_best((0, E::LOWEST)));
            self.is_gathering = true;
        }
        // Nearly all scores are below the least, and then no record is touched.
        let box_values = (BOX * anchors).saturating_sub(first);
        for (index, value) in E::all(piece).enumerate() {
            if index < box_values || value >= min_stored {
                let (row, anchor) = ((first + index) / anchors, (first + index) % anchors);
                Record(&mut records[anchor * record_bytes::<E>()..][..record_bytes::<E>()])
                    .note(row, value);
            }
        }
        Ok(())
    }
}

impl Layout for YoloV8<'_> {}

impl Decode for YoloV8<'_> {
    fn shape(&self) -> Shape {
        self.shape
    }

    fn push<E: Element>(
        &mut self,
        offset: usize,
        piece: &[u8],
        selection: &mut Selection<'_, E>,
    ) -> Result<(), Error> {
        let Shape { anchors, classes, .. } = self.shape;
        if Some(piece.len()) != self.shape.bytes(E::BYTES) {
            return self.gather(offset, piece, selection.min_stored);
        }
        for anchor in 0..anchors {
            let value = |row| E::at(piece, row * anchors + anchor);
            consider(selection, anchor, best_class((BOX..BOX + classes).map(value)), value);
        }
        Ok(())
    }

    fn finish<E: Element>(&mut self, selection: &mut Selection<'_, E>) {
        if self.is_gathering {
            for (anchor, record) in (0..self.shape.anchors).zip(Record::all::<E>(self.scratch)) {
                consider(selection, anchor, record.best(), |index| E::at(record.0, index));
            }
        }
        selection.candidates.suppress(selection.max_overlap);
    }

    fn restart(&mut self) {
        self.is_gathering = false;
    }
}

/// What has come of one anchor, in bytes at any address:
/// `| x: E | y: E | width: E | height: E | best score: E | its class: u16 |`
struct Record<'a>(&'a mut [u8]);

const fn record_bytes<E: Element>() -> usize {
    (BOX + 1) * E::BYTES + size_of::<u16>()
}

impl<'a> Record<'a> {
    fn all<E: Element>(scratch: &'a mut [u8]) -> impl Iterator<Item = Self> {
        scratch.chunks_exact_mut(record_bytes::<E>()).map(Self)
    }

    fn best<E: Element>(&self) -> (u16, E) {
        (self.0.last_chunk().copied().map_or(0, u16::from_le_bytes), E::at(self.0, BOX))
    }

    fn set_best<E: Element>(&mut self, (class, score): (u16, E)) {
        score.write(&mut self.0[BOX * E::BYTES..]);
        if let Some(place) = self.0.last_chunk_mut() {
            *place = class.to_le_bytes();
        }
    }

    /// Takes the anchor's value in this row of the output. Of equal classes the first wins, whichever
    /// comes first.
    fn note<E: Element>(&mut self, row: usize, value: E) {
        let Some(class) = row.checked_sub(BOX).map(|class| class as u16) else {
            return value.write(&mut self.0[row * E::BYTES..]);
        };
        let (best_class, best) = self.best();
        if value > best || (value == best && class < best_class) {
            self.set_best((class, value));
        }
    }
}

/// The output of [`YoloV8`] with its axes swapped: `[1, anchors, 4 + classes]`. Pieces are whole
/// rows, and need no scratch. [`Decoder`](crate::Decoder) has an example.
#[derive(Clone, Copy, Debug)]
pub struct YoloV8Transposed(Shape);

impl YoloV8Transposed {
    /// The layout of `[1, 8400, 84]` is `new(8400, 80)`.
    pub const fn new(anchors: usize, classes: usize) -> Self {
        Self(Shape { anchors, others: BOX, classes })
    }
}

impl Layout for YoloV8Transposed {}

impl Decode for YoloV8Transposed {
    fn shape(&self) -> Shape {
        self.0
    }

    fn push<E: Element>(
        &mut self,
        offset: usize,
        piece: &[u8],
        selection: &mut Selection<'_, E>,
    ) -> Result<(), Error> {
        for (anchor, row) in self.0.rows::<E>(offset, piece)? {
            consider(selection, anchor, best_class(E::all(row).skip(BOX)), |index| {
                E::at(row, index)
            });
        }
        Ok(())
    }
}

/// Offers an anchor if its best class scores high enough. Only then is its box read.
fn consider<E: Element>(
    selection: &mut Selection<'_, E>,
    anchor: usize,
    (class, best): (u16, E),
    value: impl Fn(usize) -> E,
) {
    if let Some(score) = selection.passing_score(best) {
        selection.offer(anchor, class, score, selection.encoding.rect([0, 1, 2, 3].map(value)));
    }
}
