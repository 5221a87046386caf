//! FOMO's output.

use super::encoding::Element;
use super::layout::{Decode, Layout, Selection, Shape, best_class};
use crate::error::Error;
use crate::geometry::{Rect, Size};

/// An output shaped `[1, height, width, 1 + classes]`: a grid over the input, with the probabilities
/// of the background and of each class for every cell. Pieces are whole cells.
///
/// FOMO marks the centres of objects, and knows nothing of their sizes. Cells of one class that touch,
/// if only at a corner, are one object. It has their best score, and a box around them.
///
/// ```
/// use arenite_vision::{Decoder, Detection, Encoding, Fomo, Rect, Size};
///
/// let (layout, mut room) = (Fomo::new(Size::new(4, 1), 1), [Detection::EMPTY; 4]);
/// let mut decoder = Decoder::new(layout, Encoding::uint8(0.01, 0), &mut room)?;
/// decoder.push(0, &[99, 1, 30, 70, 10, 90, 80, 20])?;
/// assert_eq!(decoder.finish()?[0].rect, Rect::new(0.25, 0.0, 0.75, 1.0));
/// # Ok::<(), arenite_vision::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Fomo {
    grid: Size,
    classes: usize,
}

impl Fomo {
    /// The layout of `[1, 12, 16, 3]` is `new(Size::new(16, 12), 2)`.
    pub const fn new(grid: Size, classes: usize) -> Self {
        Self { grid, classes }
    }

    /// A cell's column and row.
    fn position(&self, cell: u32) -> (u32, u32) {
        let width = u32::from(self.grid.width).max(1);
        (cell % width, cell / width)
    }
}

impl Layout for Fomo {}

impl Decode for Fomo {
    const MIN_SCORE: f32 = 0.5;

    fn shape(&self) -> Shape {
        let anchors = usize::from(self.grid.width) * usize::from(self.grid.height);
        Shape { anchors, others: 1, classes: self.classes }
    }

    fn push<E: Element>(
        &mut self,
        offset: usize,
        piece: &[u8],
        selection: &mut Selection<'_, E>,
    ) -> Result<(), Error> {
        let across = |column: u32| column as f32 / f32::from(self.grid.width);
        let down = |row: u32| row as f32 / f32::from(self.grid.height);
        for (cell, values) in self.shape().rows::<E>(offset, piece)? {
            let (class, best) = best_class(E::all(values).skip(1));
            let Some(score) = selection.passing_score(best) else { continue };
            let (x, y) = self.position(cell as u32);
            selection.offer(
                cell,
                class,
                score,
                Rect::new(across(x), down(y), across(x + 1), down(y + 1)),
            );
        }
        Ok(())
    }

    fn finish<E: Element>(&mut self, selection: &mut Selection<'_, E>) {
        selection.candidates.merge(|one, other| {
            let ((x, y), (other_x, other_y)) =
                (self.position(one.anchor), self.position(other.anchor));
            one.class == other.class && x.abs_diff(other_x) <= 1 && y.abs_diff(other_y) <= 1
        });
    }
}
