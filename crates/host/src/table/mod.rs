//! Text files and tables, as editors and spreadsheets save them.

mod number;
mod records;

pub use number::{NumberError, integer};
pub(crate) use number::{has_decimal_comma, is_missing, lenient, real};
pub use records::{DELIMITERS, decode, lines, records};
