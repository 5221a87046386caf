//! Checks the memory plan that TFLM's tools store in a file. arenite makes its own plan anyway, but
//! one that is unsound means that the file is damaged, or answers wrongly under TFLM.

use core::ops::Range;

use arenite_model::{Builtin, Model, Subgraph, Vector};
use arenite_plan::Buffer;

use super::tensor::Lowered;
use crate::compile::carve::{Bytes, Carver};
use crate::problem::Refusal;

/// A version, the number of subgraphs, and the number of offsets.
const HEADER: usize = 3;
const UNPLANNED: i32 = -1;

/// Operators whose output may take the place of an input that is needed no more.
const IN_PLACE: [Builtin; 11] = [
    Builtin::RESHAPE,
    Builtin::SQUEEZE,
    Builtin::EXPAND_DIMS,
    Builtin::ADD,
    Builtin::SUB,
    Builtin::MUL,
    Builtin::RELU,
    Builtin::RELU6,
    Builtin::LOGISTIC,
    Builtin::TANH,
    Builtin::QUANTIZE,
];

pub(crate) struct OfflinePlan<'a> {
    model: Model<'a>,
    words: Vector<'a, i32>,
}

struct Tables<'a> {
    buffers: &'a mut [Buffer],
    offsets: &'a mut [u64],
    scratch: &'a mut [u8],
}

impl<'a> Tables<'a> {
    fn carve(carver: &mut Carver<'a>, tensors: usize) -> Self {
        Self {
            buffers: carver.table(tensors, Buffer::default()),
            offsets: carver.table(tensors, 0),
            scratch: carver.table(arenite_plan::check_scratch_bytes(tensors), 0),
        }
    }
}

impl<'a> OfflinePlan<'a> {
    pub(crate) fn of(model: Model<'a>) -> Option<Self> {
        Some(Self { model, words: model.metadata("OfflineMemoryAllocation")?.cast() })
    }

    pub(crate) fn work_bytes(&self) -> u64 {
        let most = self.model.subgraphs().map(|graph| graph.tensor_count()).max().unwrap_or(0);
        Carver::measure(|carver| Tables::carve(carver, most))
    }

    pub(crate) fn check(&self, work: &mut Bytes) -> Lowered {
        let tensors: usize = self.model.subgraphs().map(|graph| graph.tensor_count()).sum();
        let complete =
            self.words.get(2) == Some(tensors as i32) && self.words.len() >= HEADER + tensors;
        Refusal::damaged("its offline memory plan does not have one offset for each tensor")
            .unless(complete)?;
        let mut first = HEADER;
        for graph in self.model.subgraphs() {
            let tables = Tables::carve(&mut Carver::new(work), graph.tensor_count());
            check_subgraph(
                &graph,
                &|tensor| self.words.get(first + tensor).unwrap_or(UNPLANNED),
                tables,
            )?;
            first += graph.tensor_count();
        }
        Ok(())
    }
}

fn check_subgraph(
    graph: &Subgraph<'_>,
    offset_of: &dyn Fn(usize) -> i32,
    tables: Tables<'_>,
) -> Lowered {
    let Tables { buffers, offsets, scratch } = tables;
    let end = graph.operator_count() as u32 + 1;
    for (index, ((tensor, buffer), offset)) in
        graph.tensors().zip(buffers.iter_mut()).zip(offsets.iter_mut()).enumerate()
    {
        Refusal::damaged("its offline memory plan has a negative offset")
            .unless(offset_of(index) >= UNPLANNED)?;
        let is_planned = offset_of(index) != UNPLANNED && tensor.data().is_none();
        let bytes = if is_planned { tensor.byte_count() as u64 } else { 0 };
        *buffer = if tensor.is_variable() {
            Buffer::new(bytes, 0..end)
        } else {
            Buffer::new(bytes, Range { start: end, end: 0 })
        };
        *offset = offset_of(index).max(0) as u64;
    }
    let mut touch = |tensors: Vector<'_, i32>, time: u32| {
        for index in tensors.iter() {
            if let Some(buffer) = buffers.get_mut(index as usize) {
                *buffer = Buffer::new(
                    buffer.size(),
                    buffer.start().min(time)..buffer.end().max(time + 1),
                );
            }
        }
    };
    touch(graph.inputs(), 0);
    touch(graph.outputs(), end - 1);
    for (time, operator) in (0..).zip(graph.operators()) {
        touch(operator.inputs(), time);
        touch(operator.outputs(), time);
    }
    for (time, operator) in
        (0..).zip(graph.operators()).filter(|(_, o)| IN_PLACE.contains(&o.builtin()))
    {
        let place =
            |index: i32| Some((buffers.get(index as usize)?.size(), offset_of(index as usize)));
        let output = operator.outputs().get(0).and_then(place);
        let replaced = operator.inputs().iter().find(|&input| place(input) == output);
        if let Some(input) =
            replaced.and_then(|i| buffers.get_mut(i as usize)).filter(|b| b.end() == time + 1)
        {
            *input = Buffer::new(input.size(), input.start()..time);
        }
    }
    let overlap =
        Refusal::damaged("its offline memory plan overlaps tensors that are needed together");
    overlap.unless(arenite_plan::check(buffers, offsets, scratch).is_ok())
}
