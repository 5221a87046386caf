//! Finds the end of a file of which only the start is known, as in a C array with no length.

use crate::slot;

/// What a field points to. Scalars lie inside their table.
enum Field {
    /// A vector of scalars of so many bytes.
    Vector(usize),
    Table(Fields),
    Tables(Fields),
    /// A table whose type is in the slot before.
    Options,
    /// The position of bytes after the flatbuffer, with their length in the next slot.
    External,
}

type Fields = &'static [(u8, Field)];

// The fields that the views read. Scalars need no entry.
const MODEL: Fields = &[
    (slot::model::CODES, Field::Tables(&[(slot::code::CUSTOM, Field::Vector(1))])),
    (slot::model::SUBGRAPHS, Field::Tables(SUBGRAPH)),
    (slot::model::DESCRIPTION, Field::Vector(1)),
    (slot::model::BUFFERS, Field::Tables(BUFFER)),
    (slot::model::METADATA, Field::Tables(&[(slot::metadata::NAME, Field::Vector(1))])),
];
const BUFFER: Fields =
    &[(slot::buffer::DATA, Field::Vector(1)), (slot::buffer::OFFSET, Field::External)];
const SUBGRAPH: Fields = &[
    (slot::subgraph::TENSORS, Field::Tables(TENSOR)),
    (slot::subgraph::INPUTS, Field::Vector(4)),
    (slot::subgraph::OUTPUTS, Field::Vector(4)),
    (slot::subgraph::OPERATORS, Field::Tables(OPERATOR)),
    (slot::subgraph::NAME, Field::Vector(1)),
];
const TENSOR: Fields = &[
    (slot::tensor::SHAPE, Field::Vector(4)),
    (slot::tensor::NAME, Field::Vector(1)),
    (slot::tensor::QUANTIZATION, Field::Table(QUANTIZATION)),
];
const QUANTIZATION: Fields = &[
    (slot::quantization::SCALES, Field::Vector(4)),
    (slot::quantization::ZERO_POINTS, Field::Vector(8)),
];
const OPERATOR: Fields = &[
    (slot::operator::INPUTS, Field::Vector(4)),
    (slot::operator::OUTPUTS, Field::Vector(4)),
    (slot::operator::OPTIONS, Field::Options),
    (slot::operator::CUSTOM_OPTIONS, Field::Vector(1)),
    (slot::operator::INTERMEDIATES, Field::Vector(4)),
    (slot::operator::LARGE_CUSTOM_OPTIONS, Field::External),
    (slot::operator::OPTIONS_2, Field::Table(&[])),
];

/// The options, by their numbers in the schema, that hold more than scalars.
fn options(kind: usize) -> Fields {
    const RESHAPE: usize = 17;
    const SQUEEZE: usize = 30;
    const VAR_HANDLE: usize = 111;
    match kind {
        RESHAPE | SQUEEZE => &[(0, Field::Vector(4))],
        VAR_HANDLE => &[(0, Field::Vector(1)), (1, Field::Vector(1))],
        _ => &[],
    }
}

struct Walk<'a> {
    byte_at: &'a dyn Fn(usize) -> u8,
    end: usize,
}

impl Walk<'_> {
    /// A little-endian number of up to four bytes.
    fn number(&mut self, at: usize, bytes: usize) -> usize {
        self.cover(at, bytes);
        (0..bytes)
            .rev()
            .fold(0, |high, byte| high << 8 | usize::from((self.byte_at)(at.wrapping_add(byte))))
    }

    fn cover(&mut self, at: usize, bytes: usize) {
        self.end = self.end.max(at.saturating_add(bytes));
    }

    fn follow(&mut self, at: usize) -> usize {
        at.wrapping_add(self.number(at, 4))
    }

    /// Where a table has a field, if it has it.
    fn field(&mut self, table: usize, slot: u8) -> Option<usize> {
        let (vtable, entry) = (self.vtable(table), 4 + 2 * usize::from(slot));
        (entry < self.number(vtable, 2)).then_some(())?;
        let offset = self.number(vtable.wrapping_add(entry), 2);
        (offset != 0).then(|| table.wrapping_add(offset))
    }

    fn vtable(&mut self, table: usize) -> usize {
        (table as u32).wrapping_sub(self.number(table, 4) as u32) as usize
    }

    /// Covers the table to which the offset at `from` points, and all that it leads to.
    fn table(&mut self, from: usize, fields: Fields) {
        let table = self.follow(from);
        let vtable = self.vtable(table);
        for (start, length_at) in [(vtable, vtable), (table, vtable.wrapping_add(2))] {
            let bytes = self.number(length_at, 2);
            self.cover(start, bytes);
        }
        for &(slot, ref field) in fields {
            let Some(at) = self.field(table, slot) else { continue };
            match *field {
                Field::Vector(width) => _ = self.vector(at, width),
                Field::Table(fields) => self.table(at, fields),
                Field::Tables(fields) => {
                    self.vector(at, 4).step_by(4).for_each(|at| self.table(at, fields))
                }
                Field::Options => {
                    let kind = self.field(table, slot - 1).map_or(0, |at| self.number(at, 1));
                    self.table(at, options(kind));
                }
                Field::External => {
                    let bytes = self.field(table, slot + 1).map_or(0, |at| self.number(at, 4));
                    let start = self.number(at, 4);
                    // The converter writes an offset of 1 as a placeholder.
                    self.cover(start, if start > 1 { bytes } else { 0 });
                }
            }
        }
    }

    /// Covers the vector to which the offset at `from` points, and returns its elements' bytes.
    fn vector(&mut self, from: usize, width: usize) -> core::ops::Range<usize> {
        let vector = self.follow(from);
        let (start, bytes) =
            (vector.saturating_add(4), self.number(vector, 4).saturating_mul(width));
        self.cover(start, bytes);
        start..start.saturating_add(bytes)
    }
}

impl crate::Model<'_> {
    /// The length up to the last byte that [`new`](Self::new) or a view would read. It believes the
    /// file, and asks `byte_at` for any position that this names, unless it is no model at all.
    #[doc(hidden)]
    pub fn length(byte_at: &dyn Fn(usize) -> u8) -> usize {
        let mut walk = Walk { byte_at, end: 0 };
        if walk.number(4, 4) as u32 == u32::from_le_bytes(*b"TFL3") {
            walk.table(0, MODEL);
        }
        walk.end
    }
}
