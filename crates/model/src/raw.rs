//! The tables of a file as they lie in it, for hosts that rewrite models. Not a promised interface.

use crate::table::Table;
use crate::{Model, Scalar, Vector};

/// Any table. A field that lies outside the file counts as absent.
#[derive(Clone, Copy, Debug, Default)]
pub struct RawTable<'a>(Table<'a>);

impl<'a> RawTable<'a> {
    /// The schema's `Model`.
    pub fn root(model: Model<'a>) -> Self {
        Self(model.root)
    }

    /// Where it starts in the file.
    pub fn position(self) -> usize {
        self.0.start()
    }

    /// Whether it has a field.
    pub fn has(self, slot: u8) -> bool {
        self.0.has(slot)
    }

    /// A number, or zero.
    pub fn get<T: Scalar>(self, slot: u8) -> T {
        self.0.get(slot)
    }

    /// A list of numbers, or the bytes of a string.
    pub fn list<T: Scalar>(self, slot: u8) -> Vector<'a, T> {
        self.0.list(slot)
    }

    /// Where a field that holds a table, a list or a string points.
    pub fn target(self, slot: u8) -> Option<usize> {
        self.0.target(slot)
    }

    /// A table.
    pub fn table(self, slot: u8) -> Option<Self> {
        self.0.table(slot).ok().filter(|_| self.has(slot)).map(Self)
    }

    /// A list of tables, as far as they lie in the file.
    pub fn tables(self, slot: u8) -> impl Iterator<Item = Self> {
        let tables = self.0.tables(slot).unwrap_or_default();
        (0..tables.len()).map_while(move |index| tables.at(index).ok().map(Self))
    }
}
