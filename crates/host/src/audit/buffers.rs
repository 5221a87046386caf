//! Recovers the buffers of a program, with their lifetimes, from what its steps read and write.

use std::collections::BTreeMap;
use std::ops::Range;

use arenite::Model;
use arenite::arena::ALIGNMENT;
use arenite::audit::{Access, Place, Segment, Step, Use};
use serde::Serialize;

use crate::{LoadedModel, names};

/// What a buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A whole tensor, or a part of one.
    Tensor,
    /// Some rows of a tensor.
    Ring,
    /// What a kernel needs while it runs.
    Scratch,
    /// Sums, or multipliers that are made for each inference.
    Held,
    /// A copy of a constant.
    Staged,
}

/// Bytes among the activations, and the steps in which they are alive.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Buffer {
    /// Its tensor's name, or else what it is for.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
    /// The tensor's index, if it holds one of the model's.
    pub tensor: Option<usize>,
    /// The number of its memory.
    pub memory: usize,
    /// Where it starts in that memory's activations.
    pub offset: usize,
    /// Its size.
    pub bytes: usize,
    /// The first step in which it is alive.
    pub first_step: usize,
    /// The last one.
    pub last_step: usize,
    /// Bytes written to it and read from it.
    pub traffic: u64,
}

impl Buffer {
    fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.bytes
    }
}

struct Tracer<'a> {
    model: Model<'a>,
    buffers: Vec<Buffer>,
    /// The latest tensor to start at each memory and offset.
    latest: BTreeMap<(usize, usize), usize>,
}

pub(super) fn of(model: &LoadedModel) -> Vec<Buffer> {
    let (audit, main) = (model.audit(), model.model().main());
    let mut tracer = Tracer { model: model.model(), buffers: Vec::new(), latest: BTreeMap::new() };
    for (index, memory, range) in arenite::internals::placed_inputs(audit) {
        let name = label(main.tensor(index), index);
        tracer.add(Buffer {
            name,
            tensor: Some(index),
            ..blank(Kind::Tensor, memory.index(), range, 0)
        });
    }
    let mut last = 0;
    for segment in audit.segments() {
        last = tracer.trace(&segment);
    }
    for (_, memory, range) in arenite::internals::placed_results(audit) {
        tracer.read(memory.index(), range, |_, buffer| buffer.last_step = last);
    }
    tracer.buffers
}

fn blank(kind: Kind, memory: usize, range: Range<usize>, step: usize) -> Buffer {
    Buffer {
        name: String::new(),
        kind,
        tensor: None,
        memory,
        offset: range.start,
        bytes: range.len(),
        first_step: step,
        last_step: step,
        traffic: 0,
    }
}

fn label(tensor: Option<arenite::model::Tensor<'_>>, index: usize) -> String {
    tensor
        .map(|tensor| tensor.name().to_string())
        .filter(|name| !name.is_empty())
        .unwrap_or(format!("tensor {index}"))
}

impl Tracer<'_> {
    fn add(&mut self, buffer: Buffer) {
        if matches!(buffer.kind, Kind::Tensor | Kind::Ring) {
            self.latest.insert((buffer.memory, buffer.offset), self.buffers.len());
        }
        self.buffers.push(buffer);
    }

    /// Visits the buffers that fill `range`: one, or the parts of a concatenation.
    fn read(
        &mut self,
        memory: usize,
        mut range: Range<usize>,
        mut visit: impl FnMut(usize, &mut Buffer),
    ) {
        while let Some(&index) =
            self.latest.get(&(memory, range.start)).filter(|_| !range.is_empty())
        {
            visit(index, &mut self.buffers[index]);
            range.start += self.buffers[index].bytes.max(1);
        }
    }

    fn written(&self, step: Step<'_>, memory: usize, access: &Access) -> Buffer {
        let (tensor, range) = (names::tensor_of(self.model, step), access.range());
        // Fewer bytes than the tensor has are a ring if they are written over, and otherwise a part.
        let is_short = tensor.is_some_and(|tensor| range.len() < tensor.byte_count());
        let kind = if is_short && access.traffic() > range.len() as u64 {
            Kind::Ring
        } else {
            Kind::Tensor
        };
        let unnamed = || format!("inside {}", names::operator_of(self.model, step));
        let name = step.tensor().map_or_else(unnamed, |index| label(tensor, index));
        Buffer {
            name,
            tensor: step.tensor(),
            traffic: access.traffic(),
            ..blank(kind, memory, range, step.index())
        }
    }

    /// Returns the segment's last step.
    fn trace(&mut self, segment: &Segment<'_>) -> usize {
        let indices: Vec<_> = segment.steps().map(|step| step.index()).collect();
        let (first, last, first_buffer) =
            (indices[0], indices[indices.len() - 1], self.buffers.len());
        let mut moved_out = Vec::new();
        for step in segment.steps() {
            let (accesses, now): (Vec<_>, _) = (step.accesses().collect(), step.index());
            let operator = names::operator_of(self.model, step);
            // The output comes first in the list, and may take the place of an input.
            for access in accesses.iter().rev() {
                let Place::Activations(memory) = access.place() else { continue };
                let (memory, range) = (memory.index(), access.range());
                let named = |kind, what: &str, steps: (usize, usize)| Buffer {
                    name: format!("{what} of {operator}"),
                    first_step: steps.0,
                    last_step: steps.1,
                    traffic: access.traffic(),
                    ..blank(kind, memory, range.clone(), now)
                };
                match access.purpose() {
                    Use::Output => self.add(self.written(step, memory, access)),
                    Use::Input => self.read(memory, range, |index, buffer| {
                        buffer.last_step = if index < first_buffer { last } else { now };
                        buffer.traffic +=
                            access.traffic() * buffer.bytes as u64 / access.range().len() as u64;
                    }),
                    Use::Scratch => self.add(named(Kind::Scratch, "scratch", (now, now))),
                    Use::Held => self.add(named(Kind::Held, "sums or multipliers", (first, last))),
                    Use::Constant => self.add(named(Kind::Staged, "constants", (first, last))),
                    Use::MoveTo => moved_out.push(self.written(step, memory, access)),
                    _ => {}
                }
            }
        }
        for index in first_buffer..self.buffers.len() {
            let own = &self.buffers[index];
            // What shares no bytes within the segment lasts through all its ticks.
            let shares = |(other, buffer): (usize, &Buffer)| {
                other != index
                    && buffer.memory == own.memory
                    && buffer.offset < own.range().end
                    && own.offset < buffer.range().end
            };
            if own.kind != Kind::Scratch
                && !self.buffers.iter().enumerate().skip(first_buffer).any(shares)
            {
                (self.buffers[index].first_step, self.buffers[index].last_step) = (first, last);
            }
        }
        for buffer in moved_out {
            self.add(Buffer { first_step: last + 1, last_step: last + 1, ..buffer });
        }
        last
    }
}

/// For each step, the bytes of each memory that some buffer takes.
pub(super) fn live_bytes(buffers: &[Buffer], memories: usize) -> impl Iterator<Item = Vec<usize>> {
    let mut waiting: Vec<_> = buffers.iter().collect();
    waiting.sort_by_key(|buffer| std::cmp::Reverse(buffer.first_step));
    let mut alive: Vec<&Buffer> = Vec::new();
    (0..).map(move |step| {
        alive.extend(std::iter::from_fn(|| waiting.pop_if(|buffer| buffer.first_step <= step)));
        alive.retain(|buffer| buffer.last_step >= step);
        alive.sort_by_key(|buffer| buffer.offset);
        let (mut bytes, mut tops) = (vec![0; memories], vec![0; memories]);
        for buffer in alive.iter().filter(|buffer| buffer.memory < memories) {
            let end = buffer.range().end.next_multiple_of(ALIGNMENT).max(tops[buffer.memory]);
            bytes[buffer.memory] += end - buffer.offset.max(tops[buffer.memory]).min(end);
            tops[buffer.memory] = end;
        }
        bytes
    })
}
