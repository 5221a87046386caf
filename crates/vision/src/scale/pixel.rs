//! Pixels, as cameras send them and as models take them.
//!
//! Firmware is built for size, and would make a call for each pixel if these were not inlined.

/// How a camera stores a pixel. [`Scaler`](crate::Scaler) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelFormat {
    /// One byte.
    Grey,
    /// A byte each of red, green and blue.
    Rgb888,
    /// A byte each of blue, green and red.
    Bgr888,
    /// Five bits of red, six of green and five of blue, with red in the first byte.
    Rgb565Be,
    /// The same, with red in the second byte.
    Rgb565Le,
    /// Two pixels in the four bytes Y, U, Y and V, each from 0 to 255 as in JPEG.
    Yuyv,
}

/// What a model takes for a pixel. [`Scaler`](crate::Scaler) has an example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channels {
    /// The luma of BT.601, which TensorFlow, Pillow and OpenCV call grey.
    Grey,
    /// Red, green and blue.
    Rgb,
}

impl Channels {
    pub(super) const fn count(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb => 3,
        }
    }
}

impl PixelFormat {
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb565Be | Self::Rgb565Le | Self::Yuyv => 2,
            Self::Rgb888 | Self::Bgr888 => 3,
        }
    }

    /// The colour in column `x` of a row.
    #[inline(always)]
    pub(super) fn rgb(self, row: &[u8], x: usize) -> [u8; 3] {
        match self {
            Self::Grey => [group::<1>(row, x)[0]; 3],
            Self::Rgb888 => group(row, x),
            Self::Bgr888 => {
                let [blue, green, red] = group(row, x);
                [red, green, blue]
            }
            Self::Rgb565Be => widen(u16::from_be_bytes(group(row, x))),
            Self::Rgb565Le => widen(u16::from_le_bytes(group(row, x))),
            Self::Yuyv => {
                let [_, u, _, v] = group(row, x / 2);
                from_yuv(group::<2>(row, x)[0], u, v)
            }
        }
    }

    /// Its grey.
    #[inline(always)]
    pub(super) fn grey(self, row: &[u8], x: usize) -> [u8; 1] {
        match self {
            Self::Grey => group(row, x),
            Self::Yuyv => [group::<2>(row, x)[0]],
            _ => {
                let [red, green, blue] = self.rgb(row, x);
                let (red, green, blue) = (u32::from(red), u32::from(green), u32::from(blue));
                // 0.299, 0.587 and 0.114, in 65,536ths.
                [((19_595 * red + 38_470 * green + 7_471 * blue + 0x8000) >> 16) as u8]
            }
        }
    }
}

/// The caller has checked the row's length. A default spares firmware the code for a panic.
#[inline(always)]
fn group<const BYTES: usize>(row: &[u8], index: usize) -> [u8; BYTES] {
    row.get(index * BYTES..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; BYTES])
}

/// The high bits of each colour also fill the low ones, so that white stays white.
#[inline(always)]
fn widen(rgb565: u16) -> [u8; 3] {
    let (red, green, blue) =
        ((rgb565 >> 11) as u8, (rgb565 >> 5) as u8 & 0x3F, rgb565 as u8 & 0x1F);
    [red << 3 | red >> 2, green << 2 | green >> 4, blue << 3 | blue >> 2]
}

#[inline(always)]
fn from_yuv(y: u8, u: u8, v: u8) -> [u8; 3] {
    let (u, v) = (i32::from(u) - 128, i32::from(v) - 128);
    let colour = |offset: i32| (i32::from(y) + ((offset + 0x8000) >> 16)).clamp(0, 255) as u8;
    // 1.402, 0.344, 0.714 and 1.772, in 65,536ths.
    [colour(91_881 * v), colour(-22_554 * u - 46_802 * v), colour(116_130 * u)]
}
