//! Writes graphs as a `.tflite` file.
//!
//! Offsets in a flatbuffer are relative and point forwards, so new tables in front of the old file
//! can share any of its own. That needs no knowledge of options or metadata.

use std::borrow::Cow;
use std::collections::HashMap;

use arenite::model::{RawTable, slot};
use arenite::{Builtin, Model};

use super::graph::{Graph, Operator, Tensor};
use crate::flatbuffer::{self, Field, Link, Writer};

/// The old file starts on such a boundary, so its constants stay as aligned as they were.
const ALIGN: usize = 64;
/// New constants start on such a boundary, as the schema asks.
const DATA_ALIGN: usize = 16;

/// With the new tables and constants, this stays within the 2 GiB of a flatbuffer.
const MOST_OLD_BYTES: usize = 1 << 28;

/// A plan for the tensors as they were.
const OFFLINE_PLAN: &[u8] = b"OfflineMemoryAllocation";

#[derive(Default)]
struct Front {
    out: Writer,
    /// The bytes from the start of the old file to the end of the buffer, or 0 if there is none.
    old_bytes: usize,
    new_codes: HashMap<Builtin, u32>,
}

/// What keeps other tables from going in front of the file, if anything does.
pub(super) fn obstacle(model: Model<'_>) -> Option<&'static str> {
    let root = RawTable::root(model);
    let graphs = root.tables(slot::model::SUBGRAPHS);
    let mut operators = graphs.flat_map(|graph| graph.tables(slot::subgraph::OPERATORS));
    // The reader checks only the buffers that are used.
    let sound_buffers = root.tables(slot::model::BUFFERS).count();
    if operators.any(|operator| operator.get::<u64>(slot::operator::LARGE_CUSTOM_OPTIONS) > 1) {
        Some("keeps options outside its flatbuffer")
    } else if model.is_compressed() {
        Some("is compressed")
    } else if sound_buffers != root.list::<u32>(slot::model::BUFFERS).len() {
        Some("has a damaged buffer")
    } else if model.bytes().len() > MOST_OLD_BYTES || !flatbuffer::can_copy(model) {
        Some("is over 256 MiB, or over 1 GiB with all that it shares written out")
    } else {
        None
    }
}

/// `graphs` in front of the file that they were read from, whose subgraph `entry` is now the first.
/// The file has no [`obstacle`].
pub(super) fn in_front_of(model: Model<'_>, graphs: &[Graph<'_>], entry: usize) -> Vec<u8> {
    use slot::model::*;
    // Data that lies after the flatbuffer is found by its position in the whole file. So it takes
    // one pass to learn how far that moves.
    let write = |front_bytes| {
        let (mut front, old) = (Front::default(), RawTable::root(model));
        front.old_bytes = front.out.aligned(model.bytes(), ALIGN).1;
        front.out.codes = old.tables(CODES).map(|code| front.old(code.position())).collect();
        front.out.buffers =
            old.tables(BUFFERS).map(|buffer| front.old_buffer(buffer, front_bytes)).collect();
        let mut root = front.root(graphs);

        let metadata = old.tables(METADATA);
        let metadata =
            metadata.filter(|it| it.list::<u8>(slot::metadata::NAME).bytes() != OFFLINE_PLAN);
        let metadata: Vec<_> = metadata.map(|entry| front.old(entry.position())).collect();
        let signature = front.signature(old, entry);
        root.push((METADATA, front.out.list(&metadata)));
        root.push((SIGNATURES, front.out.list(signature.as_slice())));
        let others = [DESCRIPTION, METADATA_BUFFER, EXTERNAL_BUFFER_GROUPS, EXTERNAL_BUFFERS];
        root.extend(others.map(|slot| front.kept(old, slot)));

        let padding = front.old_bytes - model.bytes().len();
        let mut file = front.out.finish(root, ALIGN);
        file.truncate(file.len() - padding);
        file
    };
    write((write(0).len() - model.bytes().len()) as u64)
}

/// A file of one graph whose tensors are all new, and whose options are all numbers.
pub(super) fn alone(graph: Graph<'_>) -> Vec<u8> {
    let mut front = Front::default();
    let root = front.root(&[graph]);
    front.out.finish(root, DATA_ALIGN)
}

impl Front {
    fn old(&self, position: usize) -> Link {
        Link::new((self.old_bytes - position) as u32)
    }

    /// A field of an old table that points to something.
    fn kept(&self, table: RawTable<'_>, slot: u8) -> (u8, Field) {
        self.kept_if(true, table, slot)
    }

    fn kept_if(&self, is_kept: bool, table: RawTable<'_>, slot: u8) -> (u8, Field) {
        let target = table.target(slot).filter(|_| is_kept);
        (slot, target.map_or(Field::Absent, |position| Field::Link(self.old(position))))
    }

    fn old_buffer(&mut self, buffer: RawTable<'_>, front_bytes: u64) -> Link {
        use slot::buffer::*;
        match buffer.get::<u64>(OFFSET) {
            // The converter writes an offset of 1 as a placeholder.
            0 | 1 => self.old(buffer.position()),
            offset => self.out.table([
                (OFFSET, Field::Long(offset.wrapping_add(front_bytes))),
                (SIZE, Field::Long(buffer.get(SIZE))),
            ]),
        }
    }

    /// The old signature of subgraph `entry`, as that of the first.
    fn signature(&mut self, old: RawTable<'_>, entry: usize) -> Option<Link> {
        use slot::signature::*;
        let mut signatures = old.tables(slot::model::SIGNATURES);
        let signature = signatures.find(|it| it.get::<u32>(SUBGRAPH) as usize == entry)?;
        let fields = [INPUTS, OUTPUTS, KEY].map(|slot| self.kept(signature, slot));
        Some(self.out.table(fields))
    }

    fn root(&mut self, graphs: &[Graph<'_>]) -> Vec<(u8, Field)> {
        // Buffer 0 stands for "no data".
        if self.out.buffers.is_empty() {
            self.out.add_buffer(&[], DATA_ALIGN);
        }
        let graphs: Vec<_> = graphs.iter().map(|graph| self.graph(graph)).collect();
        self.out.root(&graphs)
    }

    fn graph(&mut self, graph: &Graph<'_>) -> Link {
        use slot::subgraph::*;
        let tensors: Vec<_> = graph.tensors.iter().map(|it| self.tensor(it)).collect();
        let operators: Vec<_> = graph.operators.iter().map(|it| self.operator(it)).collect();
        let fields = [
            (TENSORS, self.out.list(&tensors)),
            (INPUTS, self.out.list(&indices(&graph.inputs))),
            (OUTPUTS, self.out.list(&indices(&graph.outputs))),
            (OPERATORS, self.out.list(&operators)),
            self.kept(graph.source.unwrap_or_default(), NAME),
        ];
        self.out.table(fields)
    }

    fn tensor(&mut self, tensor: &Tensor<'_>) -> Link {
        use slot::tensor::*;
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
                let fields = [
                    (slot::quantization::SCALES, self.out.list(&[scale])),
                    (slot::quantization::ZERO_POINTS, self.out.list(&[zero])),
                ];
                (QUANTIZATION, Field::Link(self.out.table(fields)))
            }
            None => self.kept(table, QUANTIZATION),
        };
        let shape = self.out.list(&tensor.shape);
        let buffer = match &tensor.data {
            Cow::Borrowed(_) => table.get(BUFFER),
            Cow::Owned(data) if data.is_empty() => 0,
            Cow::Owned(data) => self.out.add_buffer(data, DATA_ALIGN),
        };
        let fields = [
            (SHAPE, shape),
            (TYPE, Field::Byte(tensor.element.code())),
            (BUFFER, Field::Word(buffer)),
            self.kept(table, NAME),
            quantization,
            (IS_VARIABLE, Field::Byte(table.get(IS_VARIABLE))),
            self.kept_if(tensor.is_sparse(), table, SPARSITY),
            self.kept_if(!tensor.open.is_empty(), table, SHAPE_SIGNATURE),
            (HAS_RANK, Field::Byte(tensor.has_rank.into())),
            (SEPARATE_FILE, Field::Word(table.get(SEPARATE_FILE))),
        ];
        self.out.table(fields)
    }

    fn operator(&mut self, operator: &Operator<'_>) -> Link {
        use slot::operator::*;
        let inputs = operator.inputs.iter().map(|input| input.map_or(-1, |index| index as i32));
        let (inputs, outputs) = (Vec::from_iter(inputs), indices(&operator.outputs));
        let is_alike = operator.stored().inputs().iter().eq(inputs.iter().copied())
            && operator.stored().outputs().iter().eq(outputs.iter().copied());
        let mut fields = Vec::new();
        match operator.source.filter(|_| self.old_bytes != 0) {
            Some((table, _)) if is_alike => return self.old(table.position()),
            Some((table, _)) => {
                let bytes = [OPTIONS_TYPE, CUSTOM_OPTIONS_FORMAT, OPTIONS_2_TYPE];
                let links = [OPTIONS, CUSTOM_OPTIONS, MUTATING_INPUTS, INTERMEDIATES, OPTIONS_2];
                fields.push((CODE, Field::Word(table.get(CODE))));
                fields.extend(bytes.map(|slot| (slot, Field::Byte(table.get(slot)))));
                fields.extend(links.map(|slot| self.kept(table, slot)));
            }
            None => {
                fields.push((CODE, self.code(operator.builtin)));
                if let tag @ 1.. = operator.stored().options().tag() {
                    fields.push((OPTIONS_TYPE, Field::Byte(tag)));
                    fields.push((OPTIONS, Field::Link(self.numeric_options(operator))));
                }
            }
        }
        fields.extend([(INPUTS, self.out.list(&inputs)), (OUTPUTS, self.out.list(&outputs))]);
        fields.sort_by_key(|&(slot, _)| slot);
        self.out.table(fields)
    }

    /// A copy of the options of an operator that is folded.
    fn numeric_options(&mut self, operator: &Operator<'_>) -> Link {
        /// STRIDED_SLICE has the most.
        const SLOTS: u8 = 6;
        // A narrower number lies in a word's low bytes.
        let word = |slot| operator.option(slot, operator.option(slot, 0u8).into());
        self.out.table((0..SLOTS).map(|slot| (slot, Field::Word(word(slot)))))
    }

    fn code(&mut self, builtin: Builtin) -> Field {
        let fields = [
            (slot::code::OLD, Field::Byte(builtin.code().min(127) as u8)),
            (slot::code::NEW, Field::Word(builtin.code() as u32)),
        ];
        Field::Word(*self.new_codes.entry(builtin).or_insert_with(|| self.out.add_code(fields)))
    }
}

fn indices(tensors: &[usize]) -> Vec<i32> {
    tensors.iter().map(|&index| index as i32).collect()
}
