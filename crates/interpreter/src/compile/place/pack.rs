//! Gives each item a memory and, through the planner and its checker, an offset.

use arenite_plan::{Buffer, Planner};

use super::items::{Item, NOWHERE};
use super::rooms::Rooms;
use crate::compile::carve::Carver;
use crate::limits;
use crate::program::ALIGN;

/// Bytes for each memory.
pub(crate) type PerMemory = [u64; limits::MEMORIES];

/// How items are shared out among the memories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// The cheapest memory takes the items that move most bytes for their size.
    BusiestFirst,
    /// It takes the smallest items.
    SmallestFirst,
    /// One layout is cut into pieces. It may cost more, but it never fails in more memory than it
    /// succeeds in, so it decides whether a model fits.
    Cut,
}

pub(super) struct Packer<'a> {
    pub planner: &'a dyn Planner,
    buffers: &'a mut [Buffer],
    offsets: &'a mut [u64],
    scratch: &'a mut [u8],
    /// Only for several memories: the items by priority, and the bytes alive at each time.
    queue: &'a mut [u32],
    loads: &'a mut [u32],
}

type Packed<T> = Result<T, arenite_plan::Error>;

impl<'a> Packer<'a> {
    pub(super) fn carve(
        carver: &mut Carver<'a>,
        planner: &'a dyn Planner,
        items: usize,
        nodes: usize,
    ) -> Self {
        let scratch = planner.scratch_bytes(items).max(arenite_plan::check_scratch_bytes(items));
        Self {
            planner,
            buffers: carver.table(items),
            offsets: carver.table(items),
            scratch: carver.bytes(scratch as u64),
            queue: carver.table(items),
            loads: carver.table(2 * nodes + 1),
        }
    }

    /// Finds the `heights` that the items reach in each memory. Where they do not fit, that is more
    /// than is left beside the bytes already `used`.
    #[inline(never)]
    pub(super) fn share(
        &mut self,
        items: &mut [Item],
        rooms: &Rooms,
        used: &PerMemory,
        sharing: Sharing,
        heights: &mut PerMemory,
    ) -> Packed<()> {
        for item in items.iter_mut() {
            item.memory = item.pin.memory().map_or(NOWHERE, |memory| memory as u8);
        }
        if sharing == Sharing::Cut {
            self.pack(items, NOWHERE)?;
        }
        let last = rooms.for_activations().next_back();
        for memory in rooms.for_activations() {
            let room = u64::from(rooms.get(memory).free).saturating_sub(used[memory]);
            let room = (Some(memory) != last).then_some(room);
            heights[memory] = match (sharing, room) {
                (Sharing::Cut, _) => self.cut(items, memory as u8, room.unwrap_or(u64::MAX))?,
                (_, Some(room)) => self.fill(items, memory, room, sharing)?,
                (_, None) => {
                    let rest = items.iter_mut().filter(|item| item.memory == NOWHERE);
                    rest.filter(|item| suits(item, memory))
                        .for_each(|item| item.memory = memory as u8);
                    self.pack(items, memory as u8)?
                }
            };
        }
        Ok(())
    }

    /// Fills one memory with the items that deserve it most.
    fn fill(&mut self, items: &mut [Item], memory: usize, room: u64, by: Sharing) -> Packed<u64> {
        const TRIES: usize = 4;
        self.rank(items, by);
        let is_guest =
            |item: &Item| usize::from(item.memory) == memory && item.pin.memory().is_none();
        let mut limit = room;
        for attempt in 0..TRIES {
            for item in items.iter_mut().filter(|item| is_guest(item)) {
                item.memory = NOWHERE;
            }
            // What fits side by side always packs, and a lower limit could lose some of it.
            let side_by_side = by == Sharing::SmallestFirst && attempt > 0;
            self.admit(items, memory, if side_by_side { room } else { limit }, side_by_side);
            let height = self.pack(items, memory as u8)?;
            if height <= room {
                return Ok(height);
            }
            limit = limit.saturating_sub((height - room).min(room / 16));
        }
        // The layout stays valid without the items that stick out.
        let top = |item: &Item| u64::from(item.offset) + u64::from(item.bytes);
        for item in items.iter_mut().filter(|item| is_guest(item) && top(item) > room) {
            item.memory = NOWHERE;
        }
        Ok(items
            .iter()
            .filter(|item| usize::from(item.memory) == memory)
            .map(top)
            .max()
            .unwrap_or(0))
    }

    /// Puts the items in the queue, the most deserving first.
    #[inline(never)]
    fn rank(&mut self, items: &[Item], by: Sharing) {
        let queue = &mut self.queue[..items.len()];
        for (id, place) in queue.iter_mut().enumerate() {
            *place = id as u32;
        }
        sort_by_key(queue, |id| {
            let item = &items[id as usize];
            let density = (u64::from(item.traffic) << 4) / u64::from(item.bytes.max(1));
            let class = 2 * u64::from(item.near == 0) + u64::from(item.is_optional());
            let rank = class << 30 | ((1 << 30) - 1 - density.min((1 << 30) - 1));
            let rank = if by == Sharing::SmallestFirst { item.bytes.into() } else { rank };
            rank << 32 | u64::from(id)
        });
    }

    /// Takes items from the queue for as long as the bytes alive at once stay within `limit`.
    #[inline(never)]
    fn admit(&mut self, items: &mut [Item], memory: usize, limit: u64, side_by_side: bool) {
        self.loads.fill(0);
        for pinned in [true, false] {
            for &id in &self.queue[..items.len()] {
                let item = &mut items[id as usize];
                let loads = &mut self.loads[if side_by_side { 0..1 } else { item.times() }];
                let admitted = if pinned {
                    usize::from(item.memory) == memory
                } else {
                    let fits = |&load: &u32| u64::from(load) + u64::from(item.bytes) <= limit;
                    item.memory == NOWHERE && suits(item, memory) && loads.iter().all(fits)
                };
                if admitted {
                    item.memory = memory as u8;
                    loads.iter_mut().for_each(|load| *load = load.saturating_add(item.bytes));
                }
            }
        }
    }

    /// Once the free items are laid out together, gives one memory those that end within its room.
    fn cut(&mut self, items: &mut [Item], memory: u8, room: u64) -> Packed<u64> {
        let pinned = self.pack(items, memory)?;
        let is_left = |item: &Item| item.memory == NOWHERE;
        let base = items.iter().filter(|item| is_left(item)).map(|item| item.offset).min();
        let mut height = pinned;
        for item in items.iter_mut().filter(|item| is_left(item)) {
            let offset = pinned + u64::from(item.offset - base.unwrap_or(0));
            let top = offset + u64::from(item.bytes);
            if top <= room {
                (item.memory, item.offset, height) = (memory, offset as u32, height.max(top));
            }
        }
        Ok(height)
    }

    /// Plans the items of one memory, and returns their height.
    fn pack(&mut self, items: &mut [Item], memory: u8) -> Packed<u64> {
        let mut count = 0;
        for item in items.iter().filter(|item| item.memory == memory) {
            self.buffers[count] =
                Buffer::new(item.bytes.into(), item.start..item.end).with_alignment(ALIGN as u32);
            count += 1;
        }
        let (buffers, offsets) = (&self.buffers[..count], &mut self.offsets[..count]);
        self.planner.plan(buffers, offsets, None, self.scratch)?;
        let height = arenite_plan::check(buffers, offsets, self.scratch)?;
        for (item, &offset) in items.iter_mut().filter(|item| item.memory == memory).zip(&*offsets)
        {
            // An offset that needs more bits belongs to a height that no memory has room for.
            item.offset = if item.bytes == 0 { 0 } else { offset.min(u32::MAX.into()) as u32 };
        }
        Ok(height.next_multiple_of(ALIGN as u64))
    }
}

fn suits(item: &Item, memory: usize) -> bool {
    !item.is_optional() || item.pays_in >> memory & 1 == 1
}

/// Shell sort: a few dozen instructions and no stack, where the library's sort has kilobytes of both.
fn sort_by_key(ids: &mut [u32], key: impl Fn(u32) -> u64) {
    let mut gap = ids.len();
    while gap > 1 {
        gap = (gap * 3 / 7) | 1;
        for next in gap..ids.len() {
            let mut at = next;
            while at >= gap && key(ids[at - gap]) > key(ids[at]) {
                ids.swap(at - gap, at);
                at -= gap;
            }
        }
    }
}
