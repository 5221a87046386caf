//! What the small compiler does in place of a search: the file's order, whole tensors and one memory.

use super::trials::{Trials, WorkSize};
use crate::compile::carve::Carver;
use crate::compile::graph::{KernelMode, Value};
use crate::compile::ids::{BufferId, Id, MemoryId, NodeId, numbered};
use crate::compile::layout::{Buffer, Layout, Purpose};
use crate::compile::placer::Placement;
use crate::compile::plan::Plan;
use crate::compile::schedule::Output;
use crate::compile::scheduler::layer_by_layer;
use crate::error::Error;
use crate::limits;
use crate::options::Goal;
use crate::program::padded;

pub(crate) fn work_bytes(size: &WorkSize) -> u64 {
    Carver::measure(|carver| carver.table(size.buffers.total, Extent::default()))
}

/// Leaves the plan scheduled and placed, with generous kernels if they fit and are wanted.
pub(crate) fn lay_out(trials: &mut Trials<'_, '_>, goal: Goal) -> Result<(), Error> {
    let Trials { plan, target, size, work, placement, .. } = trials;
    if size.buffers.total > limits::LAYER_BY_LAYER_BUFFERS {
        return Err(Error::NeedsFullCompiler("more than 2,048 buffers"));
    }
    let (memories, extents) =
        (target.memories, Carver::new(work).table(size.buffers.total, Extent::default()));
    let cheapest = memories.for_activations().next().zip(memories.homes().next_back());
    let (memory, home) = cheapest.ok_or(Error::Memories)?;
    layer_by_layer(&plan.graph, &mut plan.schedule);
    let mut least = (memory, u64::MAX);
    for &mode in &[KernelMode::Generous, KernelMode::Frugal][usize::from(goal == Goal::Ram)..] {
        plan.schedule.mode = mode;
        let extents = list(plan, memory, extents)?;
        *placement = Placement::plain(plan, target, memory, pack(extents), home);
        match placement.shortfall(memories) {
            Some(lack) if lack.1 < least.1 => least = lack,
            Some(_) => {}
            None => return settle(extents, &mut plan.layout),
        }
    }
    let (memory, available) = (least.0.index(), memories.free(least.0));
    Err(Error::TooSmall { memory, needed: available + least.1, available })
}

/// The bytes of a buffer, and its times. Node `n` runs at time `n + 1`.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
struct Extent {
    offset: u32,
    bytes: u32,
    first: u16,
    last: u16,
    buffer: u32,
}

impl Extent {
    /// It saturates above the size of any memory.
    fn top(&self) -> u32 {
        self.offset.saturating_add(self.bytes)
    }

    fn meets(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

/// Fills the layout with buffers that have no offsets yet, and returns the extent of each.
fn list<'e>(
    Plan { graph, schedule, layout, .. }: &mut Plan<'_>,
    memory: MemoryId,
    extents: &'e mut [Extent],
) -> Result<&'e mut [Extent], Error> {
    let time = |node: NodeId| node.index() as u16 + 1;
    let last_time = |value: &Value| match value.life {
        _ if value.is_result => graph.nodes.len() as u16,
        life if life.readers == 0 && life.first_write.is_none() => 0,
        life => time(life.last_use),
    };
    layout.clear();
    let mut lister = Lister { layout, extents, memory };
    for (id, value) in numbered(graph.values).filter(|(_, value)| value.is_arena_input()) {
        let times = [0, last_time(value)];
        let buffer = lister.add(NodeId::FIRST, Purpose::Value, padded(value.bytes), times);
        lister.layout.set_home(id, buffer);
    }
    for (id, node) in numbered(graph.nodes) {
        if let Some((output, value)) = graph.output_of(node)
            && value.needs_buffer()
            && lister.layout.home_of(output).is_none()
        {
            let overwritten = match schedule.tasks[id].output {
                Output::Over { input, .. } => lister.layout.home_of(input),
                _ => None,
            };
            let buffer = overwritten.unwrap_or_else(|| {
                lister.add(id, Purpose::Value, padded(value.bytes), [time(id); 2])
            });
            if let Some(extent) = lister.extents.get_mut(buffer.index()) {
                extent.last = extent.last.max(last_time(value));
            }
            lister.layout.set_home(output, buffer);
        }
        let workspace = schedule.workspace(graph, node);
        for (purpose, bytes) in
            [(Purpose::Scratch, padded(workspace.scratch)), (Purpose::Held, workspace.held_bytes())]
        {
            if bytes != 0 {
                lister.add(id, purpose, bytes, [time(id); 2]);
            }
        }
    }
    let listed = extents.get_mut(..layout.buffers.len());
    listed.ok_or(Error::Internal("a schedule has more buffers than were counted"))
}

struct Lister<'l, 'a> {
    layout: &'l mut Layout<'a>,
    /// As long as the layout's table of buffers.
    extents: &'l mut [Extent],
    memory: MemoryId,
}

impl Lister<'_, '_> {
    #[inline(never)]
    fn add(&mut self, owner: NodeId, purpose: Purpose, bytes: u64, times: [u16; 2]) -> BufferId {
        let buffer = Buffer { offset: 0, owner, purpose, memory: Some(self.memory) };
        let (index, [first, last]) = (self.layout.buffers.push(buffer), times);
        if let Some(extent) = self.extents.get_mut(index) {
            let bytes = bytes.min(u32::MAX.into()) as u32;
            *extent = Extent { offset: 0, bytes, first, last, buffer: index as u32 };
        }
        BufferId::new(index)
    }
}

/// Puts each extent into the lowest gap, the largest first, and returns the height. Those that are
/// placed stay at the front, in the order of their offsets.
fn pack(extents: &mut [Extent]) -> u32 {
    let mut height = 0;
    for placed in 0..extents.len() {
        for other in placed + 1..extents.len() {
            let key = |it: &Extent| (it.bytes, !it.buffer);
            if key(&extents[other]) > key(&extents[placed]) {
                extents.swap(placed, other);
            }
        }
        let mut new = extents[placed];
        for other in &extents[..placed] {
            if other.meets(&new) && other.offset < new.top() {
                new.offset = new.offset.max(other.top());
            }
        }
        let mut at = placed;
        while at > 0 && extents[at - 1].offset > new.offset {
            extents[at] = extents[at - 1];
            at -= 1;
        }
        (extents[at], height) = (new, height.max(new.top()));
    }
    height
}

/// Checks every pair of extents, and gives the buffers their offsets.
fn settle(mut extents: &[Extent], layout: &mut Layout<'_>) -> Result<(), Error> {
    while let [extent, others @ ..] = extents {
        let overlaps = |it: &Extent| it.offset.max(extent.offset) < it.top().min(extent.top());
        let buffer = layout.buffers.filled_mut().get_mut(extent.buffer as usize);
        let buffer = buffer.filter(|_| !others.iter().any(|it| it.meets(extent) && overlaps(it)));
        buffer.ok_or(Error::Internal("two buffers overlap"))?.offset = extent.offset;
        extents = others;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_extent_takes_the_lowest_gap_that_holds_it() {
        let mut buffer = 0;
        let mut extents = [(16, 2, 3), (64, 0, 1), (48, 1, 2), (32, 2, 2), (32, 2, 2), (32, 3, 3)]
            .map(|(bytes, first, last)| {
                buffer += 1;
                Extent { offset: 0, bytes, first, last, buffer }
            });
        assert_eq!(pack(&mut extents), 128);
        extents.sort_by_key(|it| it.buffer);
        assert_eq!(extents.map(|it| it.offset), [112, 0, 64, 0, 32, 0]);
    }
}
