//! What arenite's own host crates need of the interpreter. Any release may change it.
//!
//! Nothing here allocates, and firmware links none of it.

mod compiling;
mod loaded;

pub use self::compiling::{dataflow, derive, dump, write_program};
pub use self::loaded::{
    Tables, estimate, is_attached, links_custom_operators, output_place, placed_inputs,
    placed_results, prepared_length, swap_unverified, tables,
};
pub use crate::dataflow::{
    Access, Input, Item, Node, Operation, Source, Summary, Terminal, TerminalKind, Value, Window,
};
pub use crate::estimate::Estimate;
pub use crate::load::stored::{PROGRAM_METADATA, program_contents};
pub use crate::operators::Int8Layer;
pub use crate::operators::treats_rows_alike;

/// The number or flag under `key` in a custom operator's options.
pub fn custom_option(options: &[u8], key: &str) -> Option<f32> {
    crate::operators::flex::Map::new(options).number(key)
}
