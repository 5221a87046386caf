//! Where each buffer of a schedule lies: what the placer decides.

use super::carve::{Carver, Filling};
use super::ids::{BufferId, Id, MemoryId, NodeId, Record, ValueId};
use crate::cost::Cache;

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Buffer {
    pub offset: u32,
    /// The node that it serves. A value's or a joint buffer may name an earlier one of the segment.
    pub owner: NodeId,
    pub purpose: Purpose,
    /// `None` until it is placed.
    pub memory: Option<MemoryId>,
}

impl Record for Buffer {
    type Id = BufferId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Purpose {
    /// A value, whole or as a ring, and whatever overwrites it there.
    Value,
    /// An output together with the input that it overwrites, which is moved in. Its owner is the
    /// segment's first node.
    Joint,
    Scratch,
    /// The carry, then data that is derived again for each inference.
    Held,
    /// Copies of a node's constants.
    Stage,
    /// A copy of some rows of its input.
    Fetch,
    /// Either of those, but there was no room for it.
    Unstaged,
}

#[derive(Default)]
pub(crate) struct Layout<'a> {
    /// In the order of their owners.
    pub buffers: Filling<'a, Buffer>,
    /// Staged constants start on its lines.
    pub cache: Cache,
    /// For each value in the arena, the buffer in which it lies between segments.
    homes: &'a mut [Option<BufferId>],
}

impl<'a> Layout<'a> {
    pub(crate) fn carve(carver: &mut Carver<'a>, buffers: usize, values: usize) -> Self {
        let blank =
            Buffer { offset: 0, owner: NodeId::FIRST, purpose: Purpose::Value, memory: None };
        Self {
            buffers: Filling::new(carver.table(buffers, blank)),
            cache: Cache::default(),
            homes: carver.table(values, None),
        }
    }

    pub(crate) fn clear(&mut self) {
        self.buffers.truncate(0);
        self.homes.fill(None);
    }

    pub(crate) fn home_of(&self, value: ValueId) -> Option<BufferId> {
        *self.homes.get(value.index())?
    }

    pub(crate) fn set_home(&mut self, value: ValueId, buffer: BufferId) {
        self.homes[value.index()] = Some(buffer);
    }

    pub(crate) fn buffer(&self, id: BufferId) -> &Buffer {
        &self.buffers.filled()[id]
    }

    #[inline(never)]
    pub(crate) fn find(&self, owner: NodeId, purpose: Purpose) -> Option<BufferId> {
        let buffers = self.buffers.filled();
        let first = buffers.partition_point(|buffer| buffer.owner < owner);
        let mut owned = buffers[first..].iter().take_while(|buffer| buffer.owner == owner);
        owned.position(|buffer| buffer.purpose == purpose).map(|nth| BufferId::new(first + nth))
    }
}
