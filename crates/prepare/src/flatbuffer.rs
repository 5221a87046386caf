//! Writes the tables of a `.tflite` file, for resolving and for slim files.
//!
//! A flatbuffer is built from its end, so a table is written after all that it points to.

use arenite::model::{self, slot};
use arenite::{Builtin, Model};
use flatbuffers::{FlatBufferBuilder, Push, UnionWIPOffset, WIPOffset};

/// Where something lies that has been written, as its distance from the end.
pub(crate) type Link = WIPOffset<UnionWIPOffset>;

/// The value of a table's field.
#[derive(Clone, Copy)]
pub(crate) enum Field {
    Absent,
    /// This and the next two are left out if they are zero, which is then their default.
    Byte(u8),
    Word(u32),
    Long(u64),
    /// One of an operator's options. It is always written, since its default may be any number.
    Setting(u32),
    Link(Link),
}

#[derive(Default)]
pub(crate) struct Writer {
    out: FlatBufferBuilder<'static>,
    /// The file's lists of operator codes and of buffers, to which tables refer by position.
    pub codes: Vec<Link>,
    pub buffers: Vec<Link>,
}

impl Writer {
    /// `fields` are slots with their values.
    pub(crate) fn table(&mut self, fields: impl IntoIterator<Item = (u8, Field)>) -> Link {
        let table = self.out.start_table();
        for (slot, field) in fields {
            let slot = flatbuffers::field_index_to_field_offset(slot.into());
            match field {
                Field::Absent => {}
                Field::Byte(value) => self.out.push_slot(slot, value, 0),
                Field::Word(value) => self.out.push_slot(slot, value, 0),
                Field::Long(value) => self.out.push_slot(slot, value, 0),
                Field::Setting(value) => self.out.push_slot_always(slot, value),
                Field::Link(link) => self.out.push_slot_always(slot, link),
            }
        }
        self.out.end_table(table).as_union_value()
    }

    /// A list of numbers, or of links to tables.
    pub(crate) fn list<T: Push<Output: 'static> + Copy>(&mut self, items: &[T]) -> Field {
        Field::Link(self.out.create_vector(items).as_union_value())
    }

    pub(crate) fn text(&mut self, text: &[u8]) -> Field {
        match text {
            [] => Field::Absent,
            _ => Field::Link(self.out.create_byte_string(text).as_union_value()),
        }
    }

    /// A text that is stored once, however often it is written.
    pub(crate) fn shared_text(&mut self, text: &str) -> Field {
        Field::Link(self.out.create_shared_string(text).as_union_value())
    }

    /// A list of bytes that starts on a `boundary`, and the distance of its first from the end.
    pub(crate) fn aligned(&mut self, bytes: &[u8], boundary: usize) -> (Field, usize) {
        self.pad_for(bytes.len(), boundary);
        let distance = self.out.unfinished_data().len() + bytes.len();
        (self.list(bytes), distance)
    }

    /// Adds an operator code, and returns its position.
    pub(crate) fn add_code(&mut self, fields: impl IntoIterator<Item = (u8, Field)>) -> u32 {
        let code = self.table(fields);
        self.codes.push(code);
        self.codes.len() as u32 - 1
    }

    /// Adds a buffer whose data start on a `boundary`, and returns its position.
    pub(crate) fn add_buffer(&mut self, data: &[u8], boundary: usize) -> u32 {
        let data = if data.is_empty() { Field::Absent } else { self.aligned(data, boundary).0 };
        let buffer = self.table([(slot::buffer::DATA, data)]);
        self.buffers.push(buffer);
        self.buffers.len() as u32 - 1
    }

    /// The fields that every root has, once all codes and buffers are added.
    pub(crate) fn root(&mut self, subgraphs: &[Link]) -> Vec<(u8, Field)> {
        let (codes, buffers) = (std::mem::take(&mut self.codes), std::mem::take(&mut self.buffers));
        vec![
            (slot::model::VERSION, Field::Word(3)),
            (slot::model::CODES, self.list(&codes)),
            (slot::model::SUBGRAPHS, self.list(subgraphs)),
            (slot::model::BUFFERS, self.list(&buffers)),
        ]
    }

    /// The file. Its length is a multiple of `boundary`, so that what is aligned from its end is
    /// aligned from its start.
    pub(crate) fn finish(mut self, mut root: Vec<(u8, Field)>, boundary: usize) -> Vec<u8> {
        /// The offset of the root, and the identifier.
        const HEADER_BYTES: usize = 8;
        root.sort_by_key(|&(slot, _)| slot);
        let root = self.table(root);
        self.pad_for(HEADER_BYTES, boundary);
        self.out.finish(root, Some("TFL3"));
        self.out.finished_data().to_vec()
    }

    /// Makes the next `bytes` start on a `boundary`.
    fn pad_for(&mut self, bytes: usize, boundary: usize) {
        while !(self.out.unfinished_data().len() + bytes).is_multiple_of(boundary) {
            self.out.push(0u8);
        }
    }
}

/// Whether a copy of `model` in which nothing is shared takes at most 1 GiB. Tables can share their
/// lists, so a small file may stand for more than the 2 GiB at which the builder panics.
pub(crate) fn can_copy(model: Model<'_>) -> bool {
    /// More than a table takes, with its shape or its numbers.
    const TABLE_BYTES: usize = 256;
    let tensor_bytes = |tensor: model::Tensor<'_>| {
        let (data, quantization) = (tensor.data().unwrap_or_default(), tensor.quantization());
        let (scales, zeros) = (quantization.scales(), quantization.zero_points());
        [tensor.name().bytes(), data.bytes(), scales.bytes(), zeros.bytes()].map(<[u8]>::len)
    };
    let operator_bytes = |operator: model::Operator<'_>| {
        let options = operator.options();
        let listed = match operator.builtin() {
            Builtin::RESHAPE | Builtin::SQUEEZE => options.vector::<i32>(0).bytes().len(),
            Builtin::VAR_HANDLE => options.text(0).bytes().len() + options.text(1).bytes().len(),
            _ => 0,
        };
        let operands = operator.inputs().bytes().len() + operator.outputs().bytes().len();
        [operands, listed, operator.custom_code().bytes().len(), operator.custom_options().len()]
    };
    let tables = model.subgraphs().flat_map(|graph| {
        graph.tensors().map(tensor_bytes).chain(graph.operators().map(operator_bytes))
    });
    let mut parts = tables.flat_map(|lists| lists.into_iter().chain([TABLE_BYTES]));
    parts.try_fold(1 << 30, usize::checked_sub).is_some()
}

#[cfg(test)]
mod tests {
    use arenite::model::RawTable;

    use super::*;

    #[test]
    fn data_are_aligned_and_only_settings_store_a_zero() {
        let mut writer = Writer::default();
        let buffers = [&[][..], &[1, 2, 3], &[4; 5]].map(|data| writer.add_buffer(data, 16));
        assert_eq!(buffers, [0, 1, 2]);
        let graph = writer.table([(10, Field::Word(0)), (11, Field::Setting(0))]);
        let root = writer.root(&[graph]);
        let file = writer.finish(root, 16);

        let root = RawTable::root(Model::new(&file).unwrap());
        let graph = root.tables(slot::model::SUBGRAPHS).next().unwrap();
        assert_eq!((graph.has(10), graph.has(11)), (false, true));
        let data = root.tables(slot::model::BUFFERS).map(|it| it.list::<u8>(slot::buffer::DATA));
        let found: Vec<_> = data.map(|it| (it.bytes(), it.range().start % 16)).collect();
        assert_eq!(found, [(&[][..], 0), (&[1, 2, 3], 0), (&[4; 5], 0)]);
    }
}
