//! Writes graphs as a `.tflite` flatbuffer that other runtimes refuse. Equal lists are stored once.

use std::collections::HashMap;

use arenite::Builtin;
use arenite::model::{Scalar, Vector, slot};

use super::graph::{Graph, Operator, Setting, Tensor};
use crate::flatbuffer::{Field, Link, Writer};

/// The custom operator that other runtimes see in place of each of ours, and so refuse.
const DISGUISE: &str = "slim file, which only arenite runs";

/// Constants start on such a boundary, as the schema asks, or on half of one if they are short.
const ALIGN: usize = 16;

#[derive(Default)]
struct SlimFile<'g> {
    out: Writer,
    /// By the size of an element, and the bytes of all.
    lists: HashMap<(usize, Vec<u8>), Field>,
    buffers: HashMap<&'g [u8], u32>,
    codes: HashMap<(Builtin, &'g [u8]), u32>,
}

/// The file's bytes.
pub(super) fn file(graphs: &[Graph<'_>]) -> Vec<u8> {
    let mut file = SlimFile::default();
    // Buffer 0 stands for "no data".
    file.buffer(&[]);
    let graphs: Vec<_> = graphs.iter().map(|graph| file.graph(graph)).collect();
    let root = file.out.root(&graphs);
    file.out.finish(root, ALIGN)
}

impl<'g> SlimFile<'g> {
    fn graph(&mut self, graph: &'g Graph<'_>) -> Link {
        let tensors: Vec<_> = graph.tensors.iter().map(|it| self.tensor(it)).collect();
        let operators: Vec<_> = graph.operators.iter().map(|it| self.operator(it)).collect();
        let fields = [
            (slot::subgraph::TENSORS, self.out.list(&tensors)),
            (slot::subgraph::INPUTS, self.indices(&graph.inputs)),
            (slot::subgraph::OUTPUTS, self.indices(&graph.outputs)),
            (slot::subgraph::OPERATORS, self.out.list(&operators)),
        ];
        self.out.table(fields)
    }

    fn tensor(&mut self, tensor: &'g Tensor<'_>) -> Link {
        let quantization = [
            (slot::quantization::SCALES, self.list::<u32>(&tensor.scales)),
            (slot::quantization::ZERO_POINTS, self.list::<u64>(tensor.zero_points)),
            (slot::quantization::DIMENSION, Field::Word(tensor.axis as u32)),
        ];
        let is_quantized = !(tensor.scales.is_empty() && tensor.zero_points.is_empty());
        let shape: Vec<_> = tensor.shape.iter().flat_map(|length| length.to_le_bytes()).collect();
        let fields = [
            (slot::tensor::SHAPE, self.list::<u32>(&shape)),
            (slot::tensor::TYPE, Field::Byte(tensor.element.code())),
            (slot::tensor::BUFFER, self.buffer(&tensor.data)),
            (slot::tensor::NAME, self.out.text(tensor.name)),
            (slot::tensor::QUANTIZATION, self.table_if(is_quantized, quantization)),
            (slot::tensor::IS_VARIABLE, Field::Byte(tensor.is_variable.into())),
        ];
        self.out.table(fields)
    }

    fn operator(&mut self, operator: &'g Operator<'_>) -> Link {
        let options = operator.options.iter().map(|(&slot, setting)| match setting {
            Setting::Scalar(value) => (slot, Field::Setting(*value)),
            Setting::List(bytes) => (slot, self.list::<u32>(bytes)),
            Setting::Text(text) => (slot, self.out.text(text)),
        });
        let (options, tag) = (Vec::from_iter(options), operator.options_tag);
        let fields = [
            (slot::operator::CODE, self.code(operator)),
            (slot::operator::INPUTS, self.indices(&operator.inputs)),
            (slot::operator::OUTPUTS, self.indices(&operator.outputs)),
            (slot::operator::OPTIONS_TYPE, Field::Byte(tag)),
            (slot::operator::OPTIONS, self.table_if(tag != 0, options)),
            (slot::operator::CUSTOM_OPTIONS, self.list::<u8>(&operator.custom_options)),
        ];
        self.out.table(fields)
    }

    fn code(&mut self, &Operator { builtin, custom_code, .. }: &Operator<'g>) -> Field {
        let out = &mut self.out;
        Field::Word(*self.codes.entry((builtin, custom_code)).or_insert_with(|| {
            let true_code = [
                (slot::code::CUSTOM, out.text(custom_code)),
                (slot::code::NEW, Field::Word(builtin.code() as u32)),
            ];
            let true_code = out.table(true_code);
            let disguise = out.shared_text(DISGUISE);
            out.add_code([
                (slot::code::OLD, Field::Byte(Builtin::CUSTOM.code() as u8)),
                (slot::code::CUSTOM, disguise),
                (slot::code::TRUE_CODE, Field::Link(true_code)),
            ])
        }))
    }

    fn buffer(&mut self, data: &'g [u8]) -> Field {
        let align = if data.len() < 4 * ALIGN { ALIGN / 2 } else { ALIGN };
        Field::Word(*self.buffers.entry(data).or_insert_with(|| self.out.add_buffer(data, align)))
    }

    fn indices(&mut self, indices: &[i32]) -> Field {
        self.list::<u32>(&Vec::from_iter(indices.iter().flat_map(|index| index.to_le_bytes())))
    }

    fn list<T: Scalar + flatbuffers::Push<Output: 'static>>(&mut self, bytes: &[u8]) -> Field {
        if bytes.is_empty() {
            return Field::Absent;
        }
        let entry = self.lists.entry((size_of::<T>(), bytes.to_vec()));
        *entry.or_insert_with(|| self.out.list(&Vec::from_iter(Vector::<T>::new(bytes).iter())))
    }

    fn table_if(&mut self, exists: bool, fields: impl IntoIterator<Item = (u8, Field)>) -> Field {
        if exists { Field::Link(self.out.table(fields)) } else { Field::Absent }
    }
}
