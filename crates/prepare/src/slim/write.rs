//! Writes graphs as a `.tflite` flatbuffer that other runtimes refuse. Equal lists are stored once.

use std::collections::HashMap;

use arenite::Builtin;
use arenite::model::{self, Vector};
use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset, field_index_to_field_offset};

use super::graph::{Choice, Graph, Operator, Tensor};

/// The custom operator that other runtimes see in place of each of ours, and so refuse.
const DISGUISE: &str = "slim file, which only arenite runs";

/// Constants start on such a boundary, as the schema asks, or on half of one if they are short.
const ALIGN: usize = 16;

type Link = WIPOffset<UnionWIPOffset>;

/// A field of a table.
#[derive(Clone, Copy)]
enum Field {
    Absent,
    Byte(u8),
    Word(u32),
    Link(Link),
}

impl Field {
    /// Zero is the default of every number outside the options.
    fn byte(value: u8) -> Self {
        if value == 0 { Self::Absent } else { Self::Byte(value) }
    }

    fn word(value: u32) -> Self {
        if value == 0 { Self::Absent } else { Self::Word(value) }
    }
}

#[derive(Default)]
struct Writer<'g> {
    out: FlatBufferBuilder<'static>,
    /// By the size of an element, and the bytes of all.
    lists: HashMap<(usize, Vec<u8>), Link>,
    buffer_numbers: HashMap<&'g [u8], u32>,
    buffers: Vec<Link>,
    code_numbers: HashMap<(Builtin, &'g [u8]), u32>,
    codes: Vec<Link>,
}

/// The file's bytes. Tables list their fields in the schema's order.
pub(super) fn file(graphs: &[Graph<'_>]) -> Vec<u8> {
    let mut writer = Writer::default();
    let no_data = writer.table([]);
    writer.buffers.push(no_data);
    let graphs: Vec<_> = graphs.iter().map(|graph| writer.graph(graph)).collect();
    let [codes, graphs, buffers] =
        [writer.codes.clone(), graphs, writer.buffers.clone()].map(|list| writer.tables(&list));
    let root = writer.table([Field::Word(3), codes, graphs, Field::Absent, buffers]);
    // The builder works from the end, so only a whole number of boundaries keeps constants on one.
    writer.pad_for(8, ALIGN);
    writer.out.finish(root, Some("TFL3"));
    writer.out.finished_data().to_vec()
}

impl<'g> Writer<'g> {
    fn graph(&mut self, graph: &'g Graph<'_>) -> Link {
        let tensors: Vec<_> = graph.tensors.iter().map(|it| self.tensor(it)).collect();
        let operators: Vec<_> = graph.operators.iter().map(|it| self.operator(it)).collect();
        let fields = [
            self.tables(&tensors),
            self.indices(&graph.inputs),
            self.indices(&graph.outputs),
            self.tables(&operators),
        ];
        self.table(fields)
    }

    fn tensor(&mut self, tensor: &'g Tensor<'_>) -> Link {
        let mut quantization = [Field::Absent; 7];
        quantization[2] = self.list::<u32>(&tensor.scales);
        quantization[3] = self.list::<u64>(tensor.zero_points);
        quantization[6] = Field::word(tensor.axis as u32);
        let is_quantized = !(tensor.scales.is_empty() && tensor.zero_points.is_empty());
        let shape: Vec<_> = tensor.shape.iter().flat_map(|length| length.to_le_bytes()).collect();
        let fields = [
            self.list::<u32>(&shape),
            Field::byte(tensor.element.code()),
            self.buffer(&tensor.data),
            self.text(tensor.name),
            if is_quantized { Field::Link(self.table(quantization)) } else { Field::Absent },
            Field::byte(tensor.is_variable.into()),
        ];
        self.table(fields)
    }

    fn operator(&mut self, operator: &'g Operator<'_>) -> Link {
        let options = operator.options.iter().map(|(&slot, choice)| match choice {
            Choice::Scalar(value) => (slot, Field::Word(*value)),
            Choice::List(bytes) => (slot, self.list::<u32>(bytes)),
            Choice::Text(text) => (slot, self.text(text)),
        });
        let (options, tag) = (Vec::from_iter(options), operator.options_tag);
        let fields = [
            self.code(operator),
            self.indices(&operator.inputs),
            self.indices(&operator.outputs),
            Field::byte(tag),
            if tag == 0 { Field::Absent } else { Field::Link(self.sparse_table(options)) },
            self.list::<u8>(&operator.custom_options),
        ];
        self.table(fields)
    }

    /// The true code lies in a field that the schema does not have.
    fn code(&mut self, operator: &Operator<'g>) -> Field {
        let (key, next) = ((operator.builtin, operator.custom_code), self.codes.len() as u32);
        let number = *self.code_numbers.entry(key).or_insert(next);
        if number == next {
            let (name, code) = (self.text(key.1), Field::word(key.0.code() as u32));
            let true_code = self.table([Field::Absent, name, Field::Absent, code]);
            let disguise = self.out.create_shared_string(DISGUISE).as_union_value();
            let table = self.sparse_table([
                (0, Field::Byte(Builtin::CUSTOM.code() as u8)),
                (1, Field::Link(disguise)),
                (model::Operator::TRUE_CODE, Field::Link(true_code)),
            ]);
            self.codes.push(table);
        }
        Field::word(number)
    }

    fn buffer(&mut self, data: &'g [u8]) -> Field {
        if data.is_empty() {
            return Field::Absent;
        }
        let next = self.buffers.len() as u32;
        let number = *self.buffer_numbers.entry(data).or_insert(next);
        if number == next {
            self.pad_for(data.len(), if data.len() < 4 * ALIGN { ALIGN / 2 } else { ALIGN });
            let data = self.out.create_vector(data).as_union_value();
            let table = self.table([Field::Link(data)]);
            self.buffers.push(table);
        }
        Field::Word(number)
    }

    /// Makes the next `bytes` start on a `boundary`.
    fn pad_for(&mut self, bytes: usize, boundary: usize) {
        while !(self.out.unfinished_data().len() + bytes).is_multiple_of(boundary) {
            self.out.push(0u8);
        }
    }

    fn indices(&mut self, indices: &[i32]) -> Field {
        self.list::<u32>(&Vec::from_iter(indices.iter().flat_map(|index| index.to_le_bytes())))
    }

    fn list<T: model::Scalar + flatbuffers::Push<Output: 'static>>(
        &mut self,
        bytes: &[u8],
    ) -> Field {
        if bytes.is_empty() {
            return Field::Absent;
        }
        let values = Vector::<T>::new(bytes).iter();
        let entry = self.lists.entry((size_of::<T>(), bytes.to_vec()));
        Field::Link(
            *entry.or_insert_with(|| self.out.create_vector_from_iter(values).as_union_value()),
        )
    }

    fn text(&mut self, text: &[u8]) -> Field {
        match text {
            [] => Field::Absent,
            _ => Field::Link(self.out.create_byte_string(text).as_union_value()),
        }
    }

    fn tables(&mut self, tables: &[Link]) -> Field {
        Field::Link(self.out.create_vector(tables).as_union_value())
    }

    fn table<const N: usize>(&mut self, fields: [Field; N]) -> Link {
        self.sparse_table((0..).zip(fields))
    }

    fn sparse_table(&mut self, fields: impl IntoIterator<Item = (u8, Field)>) -> Link {
        let table = self.out.start_table();
        for (slot, field) in fields {
            let slot = field_index_to_field_offset(slot.into());
            match field {
                Field::Absent => {}
                Field::Byte(value) => self.out.push_slot_always(slot, value),
                Field::Word(value) => self.out.push_slot_always(slot, value),
                Field::Link(link) => self.out.push_slot_always(slot, link),
            }
        }
        self.out.end_table(table).as_union_value()
    }
}
