//! Gives each buffer a memory and, through the planner and its checker, an offset.

use arenite_plan::Planner;

use super::demands::Demand;
use crate::compile::carve::Carver;
use crate::compile::ids::MemoryId;
use crate::compile::layout::{Buffer, Purpose};
use crate::compile::memories::{Memories, PerMemory};
use crate::program::ALIGN;

/// How buffers are shared out among the memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assignment {
    /// The cheapest memory takes the buffers that move most bytes for their size.
    BusiestFirst,
    /// It takes the smallest buffers.
    SmallestFirst,
    /// One layout is cut into pieces. It may cost more, but it never fails in more memory than it
    /// succeeds in, so it decides whether a model fits.
    Cut,
}

/// What the planner works in.
pub(super) struct Workspace<'a> {
    buffers: &'a mut [arenite_plan::Buffer],
    offsets: &'a mut [u64],
    /// The planner's scratch. Between its runs, the buffers by priority and the load at each time.
    words: &'a mut [u32],
}

impl<'a> Workspace<'a> {
    pub(super) fn carve(
        carver: &mut Carver<'a>,
        planner: &dyn Planner,
        buffers: usize,
        nodes: usize,
    ) -> Self {
        let scratch =
            planner.scratch_bytes(buffers).max(arenite_plan::check_scratch_bytes(buffers));
        Self {
            buffers: carver.table(buffers, arenite_plan::Buffer::default()),
            offsets: carver.table(buffers, 0),
            words: carver.table(scratch.div_ceil(4).max(buffers + 2 * nodes + 1), 0),
        }
    }
}

pub(super) struct Packer<'p, 'a> {
    pub planner: &'p dyn Planner,
    pub workspace: &'p mut Workspace<'a>,
    pub buffers: &'p mut [Buffer],
    /// One for each of the buffers.
    pub demands: &'p [Demand],
    /// That of staged copies, and so of each memory's activations.
    pub alignment: u32,
}

type Packed<T> = Result<T, arenite_plan::Error>;

impl Packer<'_, '_> {
    /// Finds the `heights` that the buffers reach in each memory. Where they do not fit, that is
    /// more than is left beside the bytes already `used`.
    #[inline(never)]
    pub(super) fn assign(
        &mut self,
        memories: &Memories,
        used: &PerMemory<u64>,
        by: Assignment,
        heights: &mut PerMemory<u64>,
    ) -> Packed<()> {
        self.each().for_each(|(buffer, demand)| buffer.memory = demand.pin);
        if by == Assignment::Cut {
            self.pack(None)?;
        }
        let last = memories.for_activations().next_back();
        for memory in memories.for_activations() {
            let room = (Some(memory) != last).then(|| {
                memories
                    .free(memory)
                    .saturating_sub(used[memory] + u64::from(self.alignment) - ALIGN as u64)
            });
            heights[memory] = match (by, room) {
                (Assignment::Cut, _) => self.cut(memory, room.unwrap_or(u64::MAX))?,
                (_, Some(room)) => self.fill(memory, room, by)?,
                (_, None) => {
                    for (buffer, _) in
                        self.each().filter(|(_, demand)| demand.suits.contains(memory))
                    {
                        buffer.memory.get_or_insert(memory);
                    }
                    self.pack(Some(memory))?
                }
            };
        }
        Ok(())
    }

    fn each(&mut self) -> impl Iterator<Item = (&mut Buffer, &Demand)> {
        self.buffers.iter_mut().zip(self.demands)
    }

    fn each_in(
        &mut self,
        memory: Option<MemoryId>,
    ) -> impl Iterator<Item = (&mut Buffer, &Demand)> {
        self.each().filter(move |(buffer, _)| buffer.memory == memory)
    }

    /// Fills one memory with the buffers that deserve it most.
    fn fill(&mut self, memory: MemoryId, room: u64, by: Assignment) -> Packed<u64> {
        /// Packing seldom wastes more than a few per cent, and each try admits up to 1/16 less.
        const TRIES: usize = 4;
        let mut limit = room;
        for attempt in 0..TRIES {
            self.each_in(Some(memory)).for_each(|(buffer, demand)| buffer.memory = demand.pin);
            // What fits side by side always packs, and a lower limit could lose some of it.
            let side_by_side = by == Assignment::SmallestFirst && attempt > 0;
            self.rank(by);
            self.admit(memory, if side_by_side { room } else { limit }, side_by_side);
            let height = self.pack(Some(memory))?;
            if height <= room {
                return Ok(height);
            }
            limit = limit.saturating_sub((height - room).min(room / 16));
        }
        // The layout stays valid without the buffers that stick out.
        let mut height = 0;
        for (buffer, demand) in self.each_in(Some(memory)) {
            let top = u64::from(buffer.offset) + u64::from(demand.bytes);
            if top <= room || demand.pin.is_some() {
                height = height.max(top);
            } else {
                buffer.memory = None;
            }
        }
        Ok(height)
    }

    /// Queues the buffers, the most deserving first.
    #[inline(never)]
    fn rank(&mut self, by: Assignment) {
        const DENSEST: u64 = (1 << 30) - 1;
        let demands = self.demands;
        arenite_plan::order_by(&mut self.workspace.words[..demands.len()], &|index| {
            let demand = &demands[index as usize];
            // In sixteenths, as most buffers are only written once and read once or twice.
            let density = 16 * u64::from(demand.traffic) / u64::from(demand.bytes.max(1));
            let class = 2 * u64::from(!demand.is_near) + u64::from(demand.is_optional);
            match by {
                Assignment::SmallestFirst => demand.bytes.into(),
                _ => class * (DENSEST + 1) + DENSEST.saturating_sub(density),
            }
        });
    }

    /// Takes buffers from the queue for as long as the bytes alive at once stay within `limit`.
    #[inline(never)]
    fn admit(&mut self, memory: MemoryId, limit: u64, side_by_side: bool) {
        let (queue, loads) = self.workspace.words.split_at_mut(self.demands.len());
        loads.fill(0);
        for pinned in [true, false] {
            for &index in queue.iter() {
                let (buffer, demand) =
                    (&mut self.buffers[index as usize], &self.demands[index as usize]);
                let loads = &mut loads[if side_by_side { 0..1 } else { demand.times() }];
                let admitted = if pinned {
                    buffer.memory == Some(memory)
                } else {
                    let fits = |&load: &u32| u64::from(load) + u64::from(demand.bytes) <= limit;
                    buffer.memory.is_none()
                        && demand.suits.contains(memory)
                        && loads.iter().all(fits)
                };
                if admitted {
                    buffer.memory = Some(memory);
                    loads.iter_mut().for_each(|load| *load = load.saturating_add(demand.bytes));
                }
            }
        }
    }

    /// Once the unpinned buffers are laid out together, gives a memory those that end within its room.
    fn cut(&mut self, memory: MemoryId, room: u64) -> Packed<u64> {
        let (mut height, spare) = (self.pack(Some(memory))?, self.alignment - 1);
        let base = self.each_in(None).map(|(buffer, _)| buffer.offset).min().unwrap_or(0) & !spare;
        let pinned = (height + u64::from(spare)) & !u64::from(spare);
        for (buffer, demand) in self.each_in(None) {
            let offset = pinned + u64::from(buffer.offset - base);
            let top = offset + u64::from(demand.bytes);
            if top <= room {
                (buffer.memory, buffer.offset, height) =
                    (Some(memory), offset as u32, height.max(top));
            }
        }
        Ok(height)
    }

    /// Plans the buffers of one memory, or those that have none, and returns their height.
    fn pack(&mut self, memory: Option<MemoryId>) -> Packed<u64> {
        let Workspace { buffers: planned, offsets, words } = self.workspace;
        let mut count = 0;
        for (placed, demand) in
            self.buffers.iter().zip(self.demands).filter(|(it, _)| it.memory == memory)
        {
            let buffer = arenite_plan::Buffer::new(demand.bytes.into(), demand.start..demand.end);
            planned[count] = buffer.with_alignment(if placed.purpose == Purpose::Stage {
                self.alignment
            } else {
                ALIGN as u32
            });
            count += 1;
        }
        let (planned, offsets) = (&planned[..count], &mut offsets[..count]);
        self.planner.plan(planned, offsets, None, bytemuck::must_cast_slice_mut(words))?;
        let height = arenite_plan::check(planned, offsets, bytemuck::must_cast_slice_mut(words))?;
        let placed = self.buffers.iter_mut().filter(|buffer| buffer.memory == memory);
        for (buffer, (planned, &offset)) in placed.zip(planned.iter().zip(&*offsets)) {
            // An offset that needs more bits belongs to a height that no memory has room for.
            buffer.offset =
                if planned.size() == 0 { 0 } else { offset.min(u32::MAX.into()) as u32 };
        }
        Ok(height.next_multiple_of(ALIGN as u64))
    }
}
