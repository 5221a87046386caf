//! Sizes and rectangles. The origin is the top left corner.

/// A width and a height, in pixels.
///
/// ```
/// let qvga = arenite_vision::Size::new(320, 240);
/// assert_eq!(qvga.width, 320);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Size {
    /// The pixels in a row.
    pub width: u16,
    /// The rows.
    pub height: u16,
}

impl Size {
    /// The width comes first, unlike in a tensor's shape.
    pub const fn new(width: u16, height: u16) -> Self {
        Self { width, height }
    }
}

/// A part of a picture, in whole pixels. [`Framing::target`](crate::Framing::target) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// Its first column.
    pub left: u16,
    /// Its first row.
    pub top: u16,
    /// Its size.
    pub size: Size,
}

impl Window {
    /// An odd pixel that is left over goes to the right or to the bottom.
    pub(crate) fn centred(size: Size, within: Size) -> Self {
        Self { left: (within.width - size.width) / 2, top: (within.height - size.height) / 2, size }
    }
}

/// A box, by its edges.
///
/// ```
/// use arenite_vision::Rect;
///
/// let (one, other) = (Rect::new(0.0, 0.0, 3.0, 1.0), Rect::new(1.0, 0.0, 4.0, 1.0));
/// assert_eq!(one.overlap(&other), 0.5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Rect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Rect {
    /// A box with these edges.
    pub const fn new(left: f32, top: f32, right: f32, bottom: f32) -> Self {
        Self { left, top, right, bottom }
    }

    /// Its area, which is 0 if its edges are crossed.
    pub fn area(&self) -> f32 {
        (self.right - self.left).max(0.0) * (self.bottom - self.top).max(0.0)
    }

    /// The area of the intersection over that of the union (IoU), from 0 to 1.
    pub fn overlap(&self, other: &Self) -> f32 {
        let intersection = Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        };
        let shared = intersection.area();
        if shared > 0.0 { shared / (self.area() + other.area() - shared) } else { 0.0 }
    }

    /// The smallest box around both.
    pub(crate) fn hull(&self, other: &Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub(crate) fn is_finite(&self) -> bool {
        [self.left, self.top, self.right, self.bottom].iter().all(|edge| edge.is_finite())
    }
}
