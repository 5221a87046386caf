//! Writes graphs as a `.tflite` file.
//!
//! Offsets in a flatbuffer are relative and point forwards, so new tables in front of the old file
//! can share any of its own. That needs no knowledge of options or metadata.

use std::borrow::Cow;
use std::collections::HashMap;

use arenite::model::RawTable;
use arenite::{Builtin, Model};
use flatbuffers::{FlatBufferBuilder, UnionWIPOffset, WIPOffset, field_index_to_field_offset};

use super::graph::{Graph, Operator, Tensor};

/// The old file starts on such a boundary, so its constants stay as aligned as they were.
const ALIGN: usize = 64;

/// A plan for the tensors as they were.
const OFFLINE_PLAN: &[u8] = b"OfflineMemoryAllocation";

type Link = WIPOffset<UnionWIPOffset>;

/// A field of a table. Tables list them in the schema's order.
#[derive(Clone, Copy)]
enum Field {
    Absent,
    Byte(u8),
    Word(u32),
    Long(u64),
    Link(Link),
}

#[derive(Default)]
struct Writer {
    out: FlatBufferBuilder<'static>,
    /// The bytes from the start of the old file to the end of the buffer.
    old_bytes: usize,
    buffers: Vec<Link>,
    codes: Vec<Link>,
    new_codes: HashMap<Builtin, u32>,
}

/// `graphs` in front of the file that they were read from, whose subgraph `entry` is now the first.
pub(super) fn in_front_of(model: Model<'_>, graphs: &[Graph<'_>], entry: usize) -> Vec<u8> {
    // Data that lies after the flatbuffer is found by its position in the whole file.
    let write = |front_bytes| {
        let (mut writer, root) = (Writer::default(), RawTable::root(model));
        let padding = model.bytes().len().wrapping_neg() % ALIGN;
        (0..padding).for_each(|_| _ = writer.out.push(0u8));
        writer.out.create_vector(model.bytes());
        writer.old_bytes = model.bytes().len() + padding;
        writer.codes = root.tables(1).map(|code| writer.old(code.position())).collect();
        writer.buffers = root.tables(4).map(|it| writer.old_buffer(it, front_bytes)).collect();
        let [codes, graphs, buffers] = writer.contents(graphs);

        let metadata = root.tables(6).filter(|entry| entry.list::<u8>(0).bytes() != OFFLINE_PLAN);
        let metadata: Vec<_> = metadata.map(|entry| writer.old(entry.position())).collect();
        let signature = root.tables(7).find(|it| it.get::<u32>(4) as usize == entry);
        let signature = signature.map(|it| writer.table([0, 1, 2].map(|n| writer.kept(it, n))));
        let [metadata, signatures] = [&metadata, signature.as_slice()].map(|it| writer.tables(it));
        let [about, older, groups, external] = [3, 5, 8, 9].map(|slot| writer.kept(root, slot));
        let version = Field::Word(3);
        let mut file = writer.finish([
            version, codes, graphs, about, buffers, older, metadata, signatures, groups, external,
        ]);
        file.truncate(file.len() - padding);
        file
    };
    write((write(0).len() - model.bytes().len()) as u64)
}

/// A file of one graph whose tensors are all new, and whose options are all numbers.
pub(super) fn alone(graph: Graph<'_>) -> Vec<u8> {
    let mut writer = Writer::default();
    let [codes, graphs, buffers] = writer.contents(&[graph]);
    writer.finish([Field::Word(3), codes, graphs, Field::Absent, buffers])
}

impl Writer {
    fn old(&self, position: usize) -> Link {
        Link::new((self.old_bytes - position) as u32)
    }

    /// A field of an old table that points to something.
    fn kept(&self, table: RawTable<'_>, slot: u8) -> Field {
        table.target(slot).map_or(Field::Absent, |position| Field::Link(self.old(position)))
    }

    fn old_buffer(&mut self, buffer: RawTable<'_>, front_bytes: u64) -> Link {
        match buffer.get::<u64>(1) {
            0 | 1 => self.old(buffer.position()),
            offset => {
                let offset = Field::Long(offset.wrapping_add(front_bytes));
                self.table([Field::Absent, offset, Field::Long(buffer.get(2))])
            }
        }
    }

    /// The lists of codes, subgraphs and buffers.
    fn contents(&mut self, graphs: &[Graph<'_>]) -> [Field; 3] {
        if self.buffers.is_empty() {
            let no_data = self.table([]);
            self.buffers.push(no_data);
        }
        let graphs = graphs.iter().map(|graph| self.graph(graph)).collect();
        [self.codes.clone(), graphs, self.buffers.clone()].map(|list| self.tables(&list))
    }

    fn finish<const N: usize>(mut self, root: [Field; N]) -> Vec<u8> {
        let root = self.table(root);
        self.pad_for(8, ALIGN);
        self.out.finish(root, Some("TFL3"));
        self.out.finished_data().to_vec()
    }

    fn graph(&mut self, graph: &Graph<'_>) -> Link {
        let tensors: Vec<_> = graph.tensors.iter().map(|it| self.tensor(it)).collect();
        let operators: Vec<_> = graph.operators.iter().map(|it| self.operator(it)).collect();
        let fields = [
            self.tables(&tensors),
            self.words(graph.inputs.iter().map(|&index| index as u32)),
            self.words(graph.outputs.iter().map(|&index| index as u32)),
            self.tables(&operators),
            self.kept(graph.source.unwrap_or_default(), 4),
        ];
        self.table(fields)
    }

    fn tensor(&mut self, tensor: &Tensor<'_>) -> Link {
        let (table, before) = tensor.source.map(|it| (it.0, Tensor::read(it))).unzip();
        let (table, has_new_data) =
            (table.unwrap_or_default(), matches!(tensor.data, Cow::Owned(_)));
        let bits = |it: &Tensor<'_>| it.affine.map(|(scale, zero)| (scale.to_bits(), zero));
        let is_quantized_alike = before.as_ref().and_then(bits) == bits(tensor);
        let is_alike = before.is_some_and(|it| {
            (it.element, &it.shape, &it.open) == (tensor.element, &tensor.shape, &tensor.open)
        });
        if is_alike && is_quantized_alike && !has_new_data {
            return self.old(table.position());
        }
        let quantization = match tensor.affine.filter(|_| !is_quantized_alike) {
            Some((scale, zero)) => {
                let scales = self.words([scale.to_bits()].into_iter());
                let zeros = Field::Link(self.out.create_vector(&[zero]).as_union_value());
                Field::Link(self.table([Field::Absent, Field::Absent, scales, zeros]))
            }
            None => self.kept(table, 4),
        };
        let fields = [
            self.words(tensor.shape.iter().copied()),
            Field::Byte(tensor.element.code()),
            if has_new_data { self.buffer(&tensor.data) } else { Field::Word(table.get(2)) },
            self.kept(table, 3),
            quantization,
            Field::Byte(table.get(5)),
            if tensor.is_sparse() { self.kept(table, 6) } else { Field::Absent },
            if tensor.open.is_empty() { Field::Absent } else { self.kept(table, 7) },
            Field::Byte(tensor.has_rank.into()),
            Field::Absent,
            if table.has(10) { Field::Word(table.get(10)) } else { Field::Absent },
        ];
        self.table(fields)
    }

    fn operator(&mut self, operator: &Operator<'_>) -> Link {
        let inputs = operator.inputs.iter().map(|input| input.map_or(u32::MAX, |it| it as u32));
        let outputs = operator.outputs.iter().map(|&index| index as u32);
        let (stored, table) = (operator.stored(), operator.source.map(|it| it.0));
        let table = table.filter(|_| self.old_bytes != 0);
        let is_alike = stored.inputs().cast::<u32>().iter().eq(inputs.clone())
            && stored.outputs().cast::<u32>().iter().eq(outputs.clone());
        let mut fields = [Field::Absent; 13];
        match table {
            Some(table) if is_alike => return self.old(table.position()),
            Some(table) => {
                fields[0] = Field::Word(table.get(0));
                for slot in [3, 6, 11] {
                    fields[usize::from(slot)] = Field::Byte(table.get(slot));
                }
                for slot in [4, 5, 7, 8, 12] {
                    fields[usize::from(slot)] = self.kept(table, slot);
                }
            }
            None => {
                fields[0] = self.code(operator.builtin);
                if let tag @ 1.. = stored.options().tag() {
                    // A narrower number lies in a word's low bytes.
                    let word = |slot| operator.option(slot, operator.option(slot, 0u8).into());
                    let options = [0, 1, 2, 3, 4, 5].map(|slot| Field::Word(word(slot)));
                    (fields[3], fields[4]) = (Field::Byte(tag), Field::Link(self.table(options)));
                }
            }
        }
        (fields[1], fields[2]) = (self.words(inputs), self.words(outputs));
        self.table(fields)
    }

    fn code(&mut self, builtin: Builtin) -> Field {
        let next = self.codes.len() as u32;
        let number = *self.new_codes.entry(builtin).or_insert(next);
        if number == next {
            let (old, new) = (builtin.code().min(127) as u8, builtin.code() as u32);
            let code =
                self.table([Field::Byte(old), Field::Absent, Field::Absent, Field::Word(new)]);
            self.codes.push(code);
        }
        Field::Word(number)
    }

    fn buffer(&mut self, data: &[u8]) -> Field {
        if data.is_empty() {
            return Field::Absent;
        }
        self.pad_for(data.len(), 16);
        let data = Field::Link(self.out.create_vector(data).as_union_value());
        let buffer = self.table([data]);
        self.buffers.push(buffer);
        Field::Word(self.buffers.len() as u32 - 1)
    }

    /// Makes the next `bytes` start on a boundary. The builder works from the end.
    fn pad_for(&mut self, bytes: usize, boundary: usize) {
        while !(self.out.unfinished_data().len() + bytes).is_multiple_of(boundary) {
            self.out.push(0u8);
        }
    }

    fn words(&mut self, words: impl ExactSizeIterator<Item = u32> + DoubleEndedIterator) -> Field {
        Field::Link(self.out.create_vector_from_iter(words).as_union_value())
    }

    fn tables(&mut self, tables: &[Link]) -> Field {
        Field::Link(self.out.create_vector(tables).as_union_value())
    }

    fn table<const N: usize>(&mut self, fields: [Field; N]) -> Link {
        let table = self.out.start_table();
        for (slot, field) in (0..).map(field_index_to_field_offset).zip(fields) {
            match field {
                Field::Absent => {}
                Field::Byte(value) => self.out.push_slot(slot, value, 0),
                Field::Word(value) => self.out.push_slot(slot, value, 0),
                Field::Long(value) => self.out.push_slot_always(slot, value),
                Field::Link(link) => self.out.push_slot_always(slot, link),
            }
        }
        self.out.end_table(table).as_union_value()
    }
}
