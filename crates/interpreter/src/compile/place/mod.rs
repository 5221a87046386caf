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
use super::cost::{Fixed, Prices, frame_cost};
use super::emit::{Counts, table_sizes};
use super::graph::{Extra, Graph, Pin};
use super::lower::Census;
use super::schedule::Policy;
use crate::cost::BAND;
use crate::program::{PerTable, Step, Table};

/// What placement must respect, whatever the schedule.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub rooms: &'a Rooms,
    pub model_price: u32,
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
        let (model, persistent) = (self.model_price, self.rooms.get(home).price);
        let program = if self.stored { model } else { persistent };
        Prices { model, persistent, derived: program, lookups: program }
    }

    /// The bytes that each table takes in the arena.
    #[inline(never)]
    pub(crate) fn resident(&self, graph: &Graph<'_>) -> PerTable<u64> {
        let mut sizes = table_sizes(graph, &Counts::of(graph));
        for table in Table::ALL.into_iter().filter(|&t| self.stored && t != Table::Variables) {
            sizes[table as usize] = 0;
        }
        sizes
    }

    fn table_pins(&self) -> PerTable<Pin> {
        self.pins.map(|pins| pins.tables).unwrap_or_default()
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

    /// Starts again with the tables alone, the unpinned ones in memory `home`.
    #[inline(never)]
    fn start(&mut self, graph: &Graph<'_>, terms: &Terms<'_>, home: usize) {
        let homes = terms.table_pins().map(|pin| pin.memory().unwrap_or(home) as u8);
        *self = Self { homes, ..Self::default() };
        add_tables(&terms.resident(graph), &homes, &mut self.used);
    }

    /// Once the activations are packed, gives the tables their final homes and works out the cost.
    #[inline(never)]
    fn finish(
        &mut self,
        graph: &Graph<'_>,
        items: &[Item],
        terms: &Terms<'_>,
        (policy, home): (Option<&Policy>, usize),
    ) {
        let (rooms, sizes) = (terms.rooms, terms.resident(graph));
        let Self { used, homes, activations, .. } = self;
        *used = *activations;
        add_tables(&sizes, homes, used);
        // What bands read moves up first into the room that activations have left.
        for table in Table::ALL.into_iter().rev().map(|table| table as usize) {
            let (from, bytes) = (usize::from(homes[table]), sizes[table]);
            let better = |&to: &usize| {
                let room = rooms.get(to);
                room.takes_persistent
                    && rooms.price(to) < rooms.price(from)
                    && used[to] + bytes <= room.free.into()
            };
            let movable = terms.table_pins()[table].memory().is_none();
            if let Some(to) = rooms.cheapest_first().find(better).filter(|_| movable) {
                (used[from], used[to], homes[table]) =
                    (used[from] - bytes, used[to] + bytes, to as u8);
            }
        }

        let is_near =
            |memory: u8| policy.is_none_or(|p| memory != NOWHERE && p.near >> memory & 1 == 1);
        let displaced = items.iter().filter(|item| item.near == 1 && !is_near(item.memory));
        self.displaced = displaced.map(|item| u64::from(item.bytes)).sum();
        let [derived, lookups] = [Table::Derived, Table::Lookups]
            .map(|table| terms.prices(homes[table as usize].into()).derived);
        self.cost = cost(graph, items, rooms, &Prices { derived, lookups, ..terms.prices(home) });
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
        let items = list(self.items, self.spare_items, graph, terms, (policy, home));
        placement.start(graph, terms, home);
        let Placement { used, activations, .. } = placement;
        self.packer.share(items, terms.rooms, used, sharing, activations)?;
        items::settle(graph, items);
        placement.finish(graph, items, terms, (policy, home));
        Ok(())
    }
}

// Each stage has a frame of its own, as the planner runs on top of the one that calls them.
#[inline(never)]
fn list<'i>(
    items: &'i mut [Item],
    spare: usize,
    graph: &mut Graph<'_>,
    terms: &Terms<'_>,
    (policy, home): (Option<&Policy>, usize),
) -> &'i mut [Item] {
    let (items, default_pin) = (Filling::new(items), terms.pins.map(|pins| pins.activations));
    let (rooms, prices) = (terms.rooms, &terms.prices(home));
    let mut lister = Lister { items, graph, rooms, prices, policy, default_pin, spare };
    lister.list();
    lister.items.finish().unwrap_or_default()
}

fn add_tables(sizes: &PerTable<u64>, homes: &PerTable<u8>, used: &mut PerMemory) {
    sizes.iter().zip(homes).for_each(|(bytes, &home)| used[usize::from(home)] += bytes);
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
        cost = cost.saturating_add(reads).saturating_add(bands * BAND + frame);
    }
    cost
}
