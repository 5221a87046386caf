//! Telling a detector's layout by its shapes.

use std::fmt;

use arenite_vision::Size;

/// A family of detectors that share the meaning of their output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Family {
    /// `[1, anchors, 5 + classes]`.
    YoloV5,
    /// YOLOv8 and YOLO11: `[1, 4 + classes, anchors]`, or the same transposed.
    YoloV8,
    /// `[1, height, width, 1 + classes]`.
    Fomo,
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::YoloV5 => "YOLOv5",
            Self::YoloV8 => "YOLOv8",
            Self::Fomo => "FOMO",
        })
    }
}

/// The layout of a detector's output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Head {
    pub(super) family: Family,
    /// The anchors are columns, and not rows.
    pub(super) is_planar: bool,
    /// FOMO's are the cells of a grid this wide.
    pub(super) anchors: usize,
    pub(super) grid_width: usize,
    /// The values of each anchor.
    pub(super) values: usize,
}

impl Head {
    /// The layout that an output of `shape` has. Unless `family` is given, its anchors must be
    /// those that a family has for this input: that tells YOLOv5 from a transposed YOLOv8, and both
    /// from other models.
    pub(super) fn of(shape: &[u64], input: Size, family: Option<Family>) -> Option<Self> {
        let head = |family, is_planar, anchors: u64, grid_width: u64, values: u64| Self {
            family,
            is_planar,
            anchors: anchors as usize,
            grid_width: grid_width as usize,
            values: values as usize,
        };
        let mut heads = match *shape {
            [1, rows, columns] => vec![
                head(Family::YoloV5, false, rows, 0, columns),
                head(Family::YoloV8, true, columns, 0, rows),
                head(Family::YoloV8, false, rows, 0, columns),
            ],
            [1, height @ ..=0xFFFF, width @ ..=0xFFFF, values] => {
                vec![head(Family::Fomo, false, height * width, width, values)]
            }
            _ => return None,
        };
        heads
            .retain(|head| head.classes() > 0 && family.is_none_or(|family| family == head.family));
        let rank = |head: &Self| (head.is_usual_for(input), head.anchors);
        heads
            .into_iter()
            .max_by_key(rank)
            .filter(|head| family.is_some() || head.is_usual_for(input))
    }

    /// The index of an anchor's first score, after its box.
    pub(super) fn first_score(&self) -> usize {
        if self.family == Family::Fomo { 0 } else { 4 }
    }

    pub(super) fn classes(&self) -> usize {
        let others = self.first_score() + usize::from(self.family != Family::YoloV8);
        self.values.saturating_sub(others)
    }

    /// Detectors look at grids whose cells are 4 to 64 pixels wide: FOMO at one, and a YOLO at two
    /// or more in a row.
    fn is_usual_for(&self, input: Size) -> bool {
        let along = |length: u16, stride: usize| usize::from(length).div_ceil(stride);
        let cells = [2, 4, 8, 16, 32, 64]
            .map(|stride| along(input.width, stride) * along(input.height, stride));
        let mut pyramids = (2..=5)
            .flat_map(|levels| cells[1..].windows(levels))
            .map(|grids| grids.iter().sum::<usize>());
        match self.family {
            Family::YoloV5 => pyramids.any(|cells| 3 * cells == self.anchors),
            Family::YoloV8 => pyramids.any(|cells| cells == self.anchors),
            Family::Fomo => cells.contains(&self.anchors),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_anchors_tell_the_family() {
        let read = |shape: &[u64], (width, height), family| {
            let head = Head::of(shape, Size::new(width, height), family)?;
            Some((head.family, head.is_planar, head.classes()))
        };
        for (shape, input, expected) in [
            (&[1, 25_200, 85][..], (640, 640), Some((Family::YoloV5, false, 80))),
            (&[1, 2_268, 6], (192, 192), Some((Family::YoloV5, false, 1))),
            (&[1, 84, 6_300], (640, 480), Some((Family::YoloV8, true, 80))),
            (&[1, 756, 5], (192, 192), Some((Family::YoloV8, false, 1))),
            (&[1, 605, 189], (96, 96), Some((Family::YoloV8, true, 601))),
            (&[1, 12, 12, 3], (96, 96), Some((Family::Fomo, false, 2))),
            (&[1, 96, 96, 3], (96, 96), None),
            (&[1, 300, 6], (640, 640), None),
            (&[1, 1_001], (224, 224), None),
        ] {
            assert_eq!(read(shape, input, None), expected, "{shape:?}");
        }
        assert_eq!(
            read(&[1, 300, 6], (640, 640), Some(Family::YoloV8)),
            Some((Family::YoloV8, false, 2))
        );
        assert_eq!(read(&[1, 300, 5], (640, 640), Some(Family::YoloV5)), None);
    }
}
