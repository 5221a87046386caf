//! Gives every buffer of a schedule, and every persistent table, a memory and an offset.

mod items;
mod pack;
mod rooms;

use arenite_plan::Planner;

pub(crate) use self::items::NOWHERE;
use self::items::{Item, Lister};
use self::pack::Packer;
pub(crate) use self::pack::{PerMemory, Sharing};
pub(crate) use self::rooms::{Room, Rooms};
use super::carve::{Carver, Filling};
use super::cost::{BAND_COST, Fixed, Prices, frame_cost};
use super::emit::table_sizes;
use super::graph::{Extra, Graph, Pin};
use super::lower::Census;
use super::schedule::Policy;
use crate::program::{PerTable, Step, Table};

/// What placement must respect, whatever the schedule.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub rooms: &'a Rooms,
    pub model_price: u64,
    /// The program will lie in the model's file, so only the variables need a memory.
    pub stored: bool,
    /// Without them, the graph's own pins are ignored too.
    pub pins: Option<&'a CategoryPins>,
}

/// The memories that hints demand for whole categories.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CategoryPins {
    pub tables: PerTable<Pin>,
    pub activations: Pin,
}

impl Terms<'_> {
    /// The prices if persistent data lies in memory `home`.
    pub(crate) fn prices(&self, home: usize) -> Prices {
        let (model, persistent) = (self.model_price, self.rooms.price(home));
        let program = if self.stored { model } else { persistent };
        Prices { model, persistent, derived: program, lookups: program }
    }

    /// The bytes that each table takes in the arena.
    #[inline(never)]
    pub(crate) fn resident(&self, graph: &Graph<'_>) -> PerTable<u64> {
        let mut sizes = table_sizes(graph);
        for table in Table::ALL.into_iter().filter(|&t| self.stored && t != Table::Variables) {
            sizes[table as usize] = 0;
        }
        sizes
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    pub activations: PerMemory,
    /// Activations and persistent data.
    pub used: PerMemory,
    pub homes: PerTable<u8>,
    pub cost: u64,
    /// Bytes that the scheduler counted on having near, and that found no room there.
    pub displaced: u64,
}

impl Placement {
    /// The first memory that it does not fit, and the bytes that are missing there.
    pub(crate) fn shortfall(&self, rooms: &Rooms) -> Option<(usize, u64)> {
        let missing =
            |memory: usize| self.used[memory].saturating_sub(rooms.get(memory).free.into());
        rooms.cheapest_first().map(|m| (m, missing(m))).find(|&(_, missing)| missing > 0)
    }
}

pub(crate) struct Placer<'a> {
    items: &'a mut [Item],
    packer: Packer<'a>,
    spare_items: usize,
}

impl<'a> Placer<'a> {
    pub(crate) fn carve(
        carver: &mut Carver<'a>,
        planner: &'a dyn Planner,
        census: &Census,
    ) -> Self {
        let count = census.buffers();
        Self {
            items: carver.table(count),
            packer: Packer::carve(carver, planner, count, census.nodes),
            spare_items: count - census.plain_buffers(),
        }
    }

    /// Places the graph's present schedule, with unpinned persistent data in memory `home`.
    pub(crate) fn place(
        &mut self,
        graph: &mut Graph<'_>,
        terms: &Terms<'_>,
        policy: Option<&Policy>,
        (home, sharing): (usize, Sharing),
        placement: &mut Placement,
    ) -> Result<(), arenite_plan::Error> {
        let (rooms, prices) = (terms.rooms, terms.prices(home));
        let (items, default_pin) =
            (Filling::new(self.items), terms.pins.map(|pins| pins.activations));
        let mut lister = Lister {
            items,
            graph,
            rooms,
            prices: &prices,
            policy,
            default_pin,
            spare: self.spare_items,
        };
        lister.list();
        let items = lister.items.finish().unwrap_or_default();

        let table_pins = terms.pins.map(|pins| pins.tables).unwrap_or_default();
        let mut homes = table_pins.map(|pin| pin.memory().unwrap_or(home) as u8);
        let mut room: PerMemory = core::array::from_fn(|memory| rooms.get(memory).free.into());
        for (bytes, home) in terms.resident(graph).into_iter().zip(homes) {
            room[usize::from(home)] = room[usize::from(home)].saturating_sub(bytes);
        }
        placement.activations = self.packer.share(items, rooms, &room, sharing)?;
        items::settle(graph, items);

        placement.used = placement.activations;
        let (used, sizes) = (&mut placement.used, terms.resident(graph));
        for (bytes, home) in sizes.into_iter().zip(homes) {
            used[usize::from(home)] += bytes;
        }
        // What bands read moves up first into the room that activations have left.
        for table in Table::ALL.into_iter().rev().map(|table| table as usize) {
            let (from, bytes) = (usize::from(homes[table]), sizes[table]);
            let better = |&to: &usize| {
                let room = rooms.get(to);
                room.takes_persistent
                    && rooms.price(to) < rooms.price(from)
                    && used[to] + bytes <= room.free.into()
            };
            let movable = table_pins[table].memory().is_none();
            if let Some(to) = rooms.cheapest_first().find(better).filter(|_| movable) {
                (used[from], used[to], homes[table]) =
                    (used[from] - bytes, used[to] + bytes, to as u8);
            }
        }

        let is_near =
            |memory: u8| policy.is_none_or(|p| memory != NOWHERE && p.near >> memory & 1 == 1);
        let displaced = items.iter().filter(|item| item.near == 1 && !is_near(item.memory));
        let displaced = displaced.map(|item| u64::from(item.bytes)).sum();
        let [derived, lookups] = [Table::Derived, Table::Lookups]
            .map(|table| terms.prices(homes[table as usize].into()).derived);
        let cost = cost(graph, items, rooms, &Prices { derived, lookups, ..prices });
        (placement.homes, placement.cost, placement.displaced) = (homes, cost, displaced);
        Ok(())
    }
}

#[inline(never)]
fn cost(graph: &Graph<'_>, items: &[Item], rooms: &Rooms, prices: &Prices) -> u64 {
    let placed = items.iter().filter(|item| item.memory != NOWHERE);
    let mut cost = placed.fold(0u64, |cost, item| {
        cost.saturating_add(u64::from(item.traffic) * rooms.price(item.memory.into()))
    });
    let mut tick = 0;
    for node in graph.nodes.iter() {
        if node.tick != Step::CONTINUES {
            tick = node.tick;
        }
        let bands = node.bands(node.start, tick);
        let staged = node.extra_memories[Extra::Stage as usize] != NOWHERE;
        let reads =
            Fixed::of(graph, node, prices).price.saturating_mul(if staged { 1 } else { bands });
        let frame = graph.output_of(node).map_or(0, |value| frame_cost(node, value, value.stored));
        cost = cost.saturating_add(reads).saturating_add(bands * BAND_COST + frame);
    }
    cost
}
