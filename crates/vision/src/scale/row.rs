//! Scaling one row, in a loop of its own for each kind of pixel.

use super::axis::Axis;
use super::pixel::{Channels, PixelFormat};

/// Fills `scaled` from a row of the picture.
pub(super) type ScaleRow = fn(row: &[u8], columns: Axis, scaled: &mut [u8]);

/// Firmware that passes constants links only the loop that it gets.
#[inline(always)]
pub(super) fn scaler_of(format: PixelFormat, channels: Channels) -> ScaleRow {
    macro_rules! select {
        ($($format:ident),*) => {
            match (format, channels) {$(
                (PixelFormat::$format, Channels::Grey) => |row, columns, scaled| {
                    scale(columns, scaled, #[inline(always)] |x| PixelFormat::$format.grey(row, x))
                },
                (PixelFormat::$format, Channels::Rgb) => |row, columns, scaled| {
                    scale(columns, scaled, #[inline(always)] |x| PixelFormat::$format.rgb(row, x))
                },
            )*}
        };
    }
    select!(Grey, Rgb888, Bgr888, Rgb565Be, Rgb565Le, Yuyv)
}

fn scale<const CHANNELS: usize>(
    columns: Axis,
    scaled: &mut [u8],
    pixel: impl Fn(usize) -> [u8; CHANNELS],
) {
    for (x, scaled) in scaled.as_chunks_mut::<CHANNELS>().0.iter_mut().enumerate() {
        let taps = columns.taps(x as u16);
        let (left, right) = (pixel(taps.first.into()), pixel(taps.second.into()));
        for channel in 0..CHANNELS {
            scaled[channel] = taps.blend(left[channel], right[channel]);
        }
    }
}
