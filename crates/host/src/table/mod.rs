//! Tables, as editors and spreadsheets save them. Inputs, labels and lists of buffers all come
//! through here.

mod number;
mod reader;
mod row;
mod separator;

pub use number::{NumberError, integer};
pub(crate) use number::{has_decimal_comma, is_missing, lenient, real};
pub use reader::Rows;
pub use row::Row;
pub use separator::Table;
