//! What a user may choose about reading inputs.

use super::numbers::Header;

/// How the values in files become a tensor's.
#[derive(Clone, Copy, Debug)]
pub struct Conversion {
    /// The numbers in tables and the floats in arrays are real values, and not the stored ones.
    pub quantize: bool,
    /// What black and white stand for, in pictures and in arrays of `uint8`. Only a picture for an
    /// 8-bit input has a default.
    pub pixels: Option<Pixels>,
    /// The files are a dataset. Floats in an array are then real values, an array of `uint8` holds
    /// pixels, and a table's column of classes is never an input.
    pub is_dataset: bool,
    /// How a picture gets the input's size. The default is to stretch it.
    pub fit: Option<Fit>,
    /// Whether a table has a header. Without this, a doubtful one is refused.
    pub header: Option<Header>,
    /// What the files hold. The default is what their names say, or else their first bytes.
    pub format: Option<Format>,
    /// Is told what a user should know, such as how a picture was scaled or that values are clipped.
    pub notify: fn(&str),
}

impl Conversion {
    /// Every default.
    pub const fn new(notify: fn(&str)) -> Self {
        Self {
            quantize: false,
            pixels: None,
            is_dataset: false,
            fit: None,
            header: None,
            format: None,
            notify,
        }
    }
}

/// What a picture's black and white stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pixels {
    /// The ends of an 8-bit input's stored range.
    Stored,
    /// The real values 0 and 1.
    Unit,
    /// The real values -1 and 1.
    Signed,
    /// The real values 0 and 255.
    Byte,
}

/// How a picture gets the size of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fit {
    /// It is distorted to fill the input.
    Stretch,
    /// It keeps its proportions, with grey beside it.
    Letterbox,
    /// Its middle keeps its proportions, and fills the input.
    Crop,
}

/// What a file of inputs holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// An array, as `numpy.save` writes it.
    Npy,
    /// PNG, JPEG, BMP, WebP or TIFF.
    Picture,
    /// Numbers as text.
    Table,
    /// The tensor's bytes.
    Raw,
}
