//! Where a picture lies in a model's input.

use crate::error::Error;
use crate::geometry::{Rect, Size, Window};

/// Which part of a picture fills which part of a model's input. Choose the one that the model was
/// trained with.
///
/// ```
/// use arenite_vision::{Framing, Rect, Size};
///
/// let framing = Framing::letterbox(Size::new(1280, 720), Size::new(640, 640))?;
/// let left_half = framing.to_picture(Rect::new(0.0, 0.0, 0.5, 1.0));
/// assert_eq!(left_half, Rect::new(0.0, 0.0, 640.0, 720.0));
/// # Ok::<(), arenite_vision::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framing {
    picture: Size,
    input: Size,
    source: Window,
    target: Window,
}

impl Framing {
    /// The grey that YOLO's training puts beside a letterboxed picture.
    pub const PADDING: u8 = 114;

    /// The whole picture fills the whole input, and may be distorted.
    ///
    /// # Errors
    /// If a width or a height is 0.
    pub fn stretch(picture: Size, input: Size) -> Result<Self, Error> {
        if [picture, input].iter().any(|size| size.width == 0 || size.height == 0) {
            return Err(Error::EmptySize);
        }
        let whole = |size| Window::centred(size, size);
        Ok(Self { picture, input, source: whole(picture), target: whole(input) })
    }

    /// The whole picture keeps its proportions, in the middle of the input. The rest is padding.
    ///
    /// # Errors
    /// If a width or a height is 0.
    pub fn letterbox(picture: Size, input: Size) -> Result<Self, Error> {
        let whole = Self::stretch(picture, input)?;
        Ok(Self { target: largest_like(picture, input), ..whole })
    }

    /// The middle of the picture keeps its proportions, and fills the input. The rest is not seen.
    ///
    /// # Errors
    /// If a width or a height is 0.
    pub fn crop(picture: Size, input: Size) -> Result<Self, Error> {
        let whole = Self::stretch(picture, input)?;
        Ok(Self { source: largest_like(input, picture), ..whole })
    }

    /// The picture's size.
    pub fn picture(&self) -> Size {
        self.picture
    }

    /// The input's size.
    pub fn input(&self) -> Size {
        self.input
    }

    /// The part of the picture that the model sees.
    pub fn source(&self) -> Window {
        self.source
    }

    /// The part of the input that it fills.
    ///
    /// ```
    /// use arenite_vision::{Framing, Size};
    ///
    /// let target = Framing::letterbox(Size::new(320, 240), Size::new(96, 96))?.target();
    /// assert_eq!((target.left, target.top, target.size), (0, 12, Size::new(96, 72)));
    /// # Ok::<(), arenite_vision::Error>(())
    /// ```
    pub fn target(&self) -> Window {
        self.target
    }

    /// Maps a box from fractions of the input, as a [`Detection`](crate::Detection) has it, to pixels
    /// of the picture. It is cut to what the model saw, so one in the padding has no area.
    pub fn to_picture(&self, rect: Rect) -> Rect {
        let Self { input, source, target, .. } = self;
        let map = |fraction: f32, length: u16, from: [u16; 2], to: [u16; 2]| {
            let ([from_start, from_length], [to_start, to_length]) =
                (from.map(f32::from), to.map(f32::from));
            let share = (fraction * f32::from(length) - from_start) / from_length;
            #[expect(clippy::manual_clamp, reason = "`clamp` would let NaN through")]
            let share = share.max(0.0).min(1.0);
            to_start + share * to_length
        };
        let columns = |window: &Window| [window.left, window.size.width];
        let rows = |window: &Window| [window.top, window.size.height];
        let x = |x| map(x, input.width, columns(target), columns(source));
        let y = |y| map(y, input.height, rows(target), rows(source));
        Rect::new(x(rect.left), y(rect.top), x(rect.right), y(rect.bottom))
    }
}

/// The largest window with the proportions of `shape` in the middle of `room`. Neither is empty.
fn largest_like(shape: Size, room: Size) -> Window {
    // The length that is to `side` as `part` is to `whole`, to the nearest pixel.
    let proportional = |side: u16, part: u16, whole: u16, most: u16| {
        let length = (u32::from(side) * u32::from(part) + u32::from(whole / 2)) / u32::from(whole);
        length.max(1).min(most.into()) as u16
    };
    let size = Size {
        width: proportional(room.height, shape.width, shape.height, room.width),
        height: proportional(room.width, shape.height, shape.width, room.height),
    };
    Window::centred(size, room)
}
