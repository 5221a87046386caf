//! YOLOv5's output.

use super::encoding::Element;
use super::layout::{Decode, Layout, Selection, Shape, best_class};
use crate::error::Error;

/// The index of the objectness in a row, after the box.
const OBJECTNESS: usize = 4;

/// An output shaped `[1, anchors, 5 + classes]`. Each row has a box's centre, width and height, how
/// likely it is to hold an object, and how likely each class is. Pieces are whole rows.
///
/// The score is the objectness times the best class's value, and both it and the objectness must reach
/// the least score. With one class it is the objectness alone, since YOLOv5 then trains no classes.
///
/// The crate's first example uses it.
#[derive(Clone, Copy, Debug)]
pub struct YoloV5(Shape);

impl YoloV5 {
    /// The layout of `[1, 25200, 85]` is `new(25200, 80)`.
    pub const fn new(anchors: usize, classes: usize) -> Self {
        Self(Shape { anchors, others: OBJECTNESS + 1, classes })
    }
}

impl Layout for YoloV5 {}

impl Decode for YoloV5 {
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
            let Some(objectness) = selection.passing_score(E::at(row, OBJECTNESS)) else {
                continue;
            };
            let (class, best) = best_class(E::all(row).skip(self.0.others));
            let likelihood = if self.0.classes == 1 { 1.0 } else { selection.encoding.score(best) };
            let rect = selection.encoding.rect([0, 1, 2, 3].map(|index| E::at(row, index)));
            selection.offer(anchor, class, objectness * likelihood, rect);
        }
        Ok(())
    }
}
