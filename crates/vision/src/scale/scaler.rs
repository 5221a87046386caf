//! Bilinear scaling that holds two rows of the picture.

use super::axis::{Axis, Taps};
use super::pixel::{Channels, PixelFormat};
use super::row::{ScaleRow, scaler_of};
use crate::error::Error;
use crate::framing::Framing;
use crate::geometry::{Size, Window};

/// Takes a picture's rows from the top down, and gives the rows of a model's input.
///
/// Each pixel is blended from the four nearest, like OpenCV's `INTER_LINEAR`, with which YOLO is
/// trained. It is rounded twice, and so lies within 1 of the exact value. A row that no pixel needs is
/// not read.
///
/// The crate's first example is driven by the camera. Here the model asks for its rows:
///
/// ```
/// use arenite_vision::{Channels, Framing, PixelFormat, Scaler, Size};
///
/// let framing = Framing::letterbox(Size::new(4, 2), Size::new(2, 3))?;
/// let mut camera = [[0, 20, 200, 200], [40, 60, 200, 200]].iter();
/// let mut scratch = [0; 6];
/// let mut scaler = Scaler::new(framing, PixelFormat::Grey, Channels::Grey, &mut scratch)?;
///
/// for expected in [[114, 114], [30, 200], [114, 114]] {
///     while scaler.needs_row() {
///         scaler.push(camera.next().unwrap())?;
///     }
///     assert_eq!(scaler.pop(), Some(&expected[..]));
/// }
/// # Ok::<(), arenite_vision::Error>(())
/// ```
#[derive(Debug)]
pub struct Scaler<'a> {
    framing: Framing,
    /// The length of a row of the picture.
    row_bytes: usize,
    scale_row: ScaleRow,
    channels: Channels,
    columns: Axis,
    rows: Axis,
    padding: u8,
    /// XORed into each byte: 0x80 subtracts 128.
    sign_flip: u8,
    /// The latest even and odd rows of the picture, scaled to the target's width.
    held: [&'a mut [u8]; 2],
    output: &'a mut [u8],
    pushed: u16,
    popped: u16,
    /// The target's rows before this one read only rows that have been pushed.
    next_reader: u16,
}

impl<'a> Scaler<'a> {
    /// The scratch that it needs: three rows of the input.
    pub const fn scratch_bytes(input: Size, channels: Channels) -> usize {
        3 * input.width as usize * channels.count()
    }

    /// A scaler whose rows are `uint8`, with black as 0 and white as 255.
    ///
    /// # Errors
    /// If `scratch` has fewer than [`scratch_bytes`](Self::scratch_bytes), or the picture is YUYV
    /// of an odd width.
    #[inline(always)]
    pub fn new(
        framing: Framing,
        format: PixelFormat,
        channels: Channels,
        scratch: &'a mut [u8],
    ) -> Result<Self, Error> {
        if format == PixelFormat::Yuyv && !framing.picture().width.is_multiple_of(2) {
            return Err(Error::OddWidth);
        }
        let (given, needed) = (scratch.len(), Self::scratch_bytes(framing.input(), channels));
        let scratch = scratch.get_mut(..needed).ok_or(Error::ScratchTooSmall { given, needed })?;
        let (output, held) = scratch.split_at_mut(needed / 3);
        let (source, target) = (framing.source(), framing.target());
        let scaled_bytes = usize::from(target.size.width) * channels.count();
        let (even, odd) = held[..2 * scaled_bytes].split_at_mut(scaled_bytes);
        Ok(Self {
            framing,
            row_bytes: usize::from(framing.picture().width) * format.bytes(),
            scale_row: scaler_of(format, channels),
            channels,
            columns: Axis::new(source.left, source.size.width, target.size.width),
            rows: Axis::new(source.top, source.size.height, target.size.height),
            padding: Framing::PADDING,
            sign_flip: 0,
            held: [even, odd],
            output,
            pushed: 0,
            popped: 0,
            next_reader: 0,
        })
    }

    /// Makes the rows `int8`, with black as -128 and white as 127.
    #[must_use]
    pub fn signed(self) -> Self {
        Self { sign_flip: 0x80, ..self }
    }

    /// Sets the grey beside a letterboxed picture, from 0 for black to 255. The default is
    /// [`Framing::PADDING`].
    #[must_use]
    pub fn with_padding(self, grey: u8) -> Self {
        Self { padding: grey, ..self }
    }

    /// Starts on a new picture, whether or not the last one was finished.
    pub fn restart(&mut self) {
        (self.pushed, self.popped, self.next_reader) = (0, 0, 0);
    }

    /// Whether the input's next row waits for a [`push`](Self::push). The picture's last rows may
    /// never be waited for.
    pub fn needs_row(&self) -> bool {
        self.taps_of(self.popped).is_some_and(|taps| taps.second >= self.pushed)
    }

    /// Takes the picture's next row.
    ///
    /// # Errors
    /// If it has the wrong length or is one too many, or finished rows have to be popped first.
    pub fn push(&mut self, row: &[u8]) -> Result<(), Error> {
        let (picture, target, y) = (self.framing.picture(), self.framing.target(), self.pushed);
        if row.len() != self.row_bytes {
            return Err(Error::RowLength { given: row.len(), expected: self.row_bytes });
        }
        if y == picture.height {
            return Err(Error::TooManyRows);
        }
        // It takes the place of row `y - 2`.
        let oldest = self.taps_of(self.popped.max(target.top));
        if oldest.is_some_and(|taps| y.saturating_sub(taps.first) >= 2) {
            return Err(Error::RowsPending);
        }
        if self.is_read(y) {
            (self.scale_row)(row, self.columns, self.held[usize::from(y % 2)]);
        }
        self.pushed += 1;
        Ok(())
    }

    /// The input's next row, unless it [waits for the picture](Self::needs_row) or all are given.
    pub fn pop(&mut self) -> Option<&[u8]> {
        if self.popped == self.framing.input().height || self.needs_row() {
            return None;
        }
        self.output.fill(self.padding ^ self.sign_flip);
        if let Some(taps) = self.taps_of(self.popped) {
            let start = usize::from(self.framing.target().left) * self.channels.count();
            let [upper, lower] = [taps.first, taps.second].map(|y| &*self.held[usize::from(y % 2)]);
            for ((byte, &upper), &lower) in self.output[start..].iter_mut().zip(upper).zip(lower) {
                *byte = taps.blend(upper, lower) ^ self.sign_flip;
            }
        }
        self.popped += 1;
        Some(self.output)
    }

    /// The picture's rows that make this row of the input, unless it is padding.
    fn taps_of(&self, row: u16) -> Option<Taps> {
        let Window { top, size, .. } = self.framing.target();
        row.checked_sub(top).filter(|&row| row < size.height).map(|row| self.rows.taps(row))
    }

    /// Whether any row of the input reads row `y` of the picture. `y` rises from call to call.
    fn is_read(&mut self, y: u16) -> bool {
        while self.next_reader < self.framing.target().size.height {
            let taps = self.rows.taps(self.next_reader);
            if taps.second >= y {
                return taps.first <= y;
            }
            self.next_reader += 1;
        }
        false
    }
}
