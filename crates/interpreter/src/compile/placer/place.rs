//! Places one schedule, and says what that takes and costs.

use arenite_plan::Planner;

use super::demands::{BufferCount, Demand, Lister};
use super::pack::{Assignment, Packer, Workspace};
use crate::compile::carve::Carver;
use crate::compile::emit::{Counts, each_operand, table_bytes};
use crate::compile::ids::{Id, MemoryId, numbered};
use crate::compile::layout::Purpose;
use crate::compile::memories::{Memories, MemorySet, PerMemory, Pin, Target};
use crate::compile::plan::Plan;
use crate::compile::scheduler::Policy;
use crate::compile::traffic::{self, Prices};
use crate::cost::{Bill, Cost, Price};
use crate::error::Error;
use crate::program::{ALIGN, PerTable, Region, Role, Table};

/// What the search leaves to try about placing a schedule.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choices {
    /// Where persistent data goes first, unless it is pinned.
    pub home: MemoryId,
    pub assignment: Assignment,
}

/// What a layout takes and costs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Placement {
    pub activations: PerMemory<u64>,
    /// Activations and persistent data.
    pub used: PerMemory<u64>,
    /// The memory of each table.
    homes: PerTable<Pin>,
    /// Of the activations in each memory. `used` allows for it.
    pub alignment: u32,
    /// All that depends on the schedule and the layout.
    pub cost: Cost,
    /// Some buffer that the schedule counted on having near found no room there.
    pub is_displaced: bool,
}

/// The bytes that each table takes in the arena.
#[inline(never)]
pub(crate) fn resident_bytes(plan: &Plan<'_>, target: &Target<'_>) -> PerTable<u64> {
    let mut sizes = table_bytes(plan, &Counts::of(plan));
    for table in Table::ALL.into_iter().filter(|&it| target.is_stored && it != Table::Variables) {
        sizes[table as usize] = 0;
    }
    sizes
}

fn table_pins(target: &Target<'_>) -> PerTable<Pin> {
    target.pins.map(|pins| pins.tables).unwrap_or_default()
}

impl Placement {
    /// With all activations in one memory, where they reach a `height`, and all tables at `home`.
    pub(crate) fn plain(
        plan: &Plan<'_>,
        target: &Target<'_>,
        memory: MemoryId,
        height: u32,
        home: MemoryId,
    ) -> Self {
        let mut plain = Self { alignment: ALIGN as u32, homes: [Some(home); _], ..Self::default() };
        plain.activations[memory] = height.into();
        plain.add_tables(&resident_bytes(plan, target));
        plain
    }

    pub(crate) fn home(&self, table: Table) -> MemoryId {
        self.homes[table as usize].unwrap_or(MemoryId::FIRST)
    }

    /// The first memory that it does not fit, and the bytes that are missing there.
    pub(crate) fn shortfall(&self, memories: &Memories) -> Option<(MemoryId, u64)> {
        let missing = |memory| (memory, self.used[memory].saturating_sub(memories.free(memory)));
        memories.cheapest_first().map(missing).find(|&(_, missing)| missing > 0)
    }

    /// Starts again with the tables alone, the unpinned ones in memory `home`.
    #[inline(never)]
    fn start(&mut self, plan: &Plan<'_>, target: &Target<'_>, home: MemoryId) {
        let is_staged = plan.layout.buffers.filled().iter().any(|it| it.purpose == Purpose::Stage);
        let alignment = if is_staged { target.memories.cache.line } else { 0 }.max(ALIGN as u32);
        *self = Self {
            alignment,
            homes: table_pins(target).map(|pin| pin.or(Some(home))),
            ..Self::default()
        };
        self.add_tables(&resident_bytes(plan, target));
    }

    fn add_tables(&mut self, sizes: &PerTable<u64>) {
        let slack = u64::from(self.alignment) - ALIGN as u64;
        self.used.0 = self.activations.0.map(|bytes| if bytes == 0 { 0 } else { bytes + slack });
        for table in Table::ALL {
            let home = self.home(table);
            self.used[home] += sizes[table as usize];
        }
    }

    /// Moves tables up into the room that the activations have left, first those that bands read.
    #[inline(never)]
    fn settle_tables(&mut self, plan: &Plan<'_>, target: &Target<'_>) {
        let (memories, sizes, pins) =
            (target.memories, resident_bytes(plan, target), table_pins(target));
        self.add_tables(&sizes);
        for table in Table::ALL.into_iter().rev().filter(|&table| pins[table as usize].is_none()) {
            let (from, bytes) = (self.home(table), sizes[table as usize]);
            let is_better = |&to: &MemoryId| {
                memories[to].takes_persistent
                    && memories[to].price < memories[from].price
                    && self.used[to] + bytes <= memories.free(to)
            };
            if let Some(to) = memories.cheapest_first().find(is_better) {
                self.used[from] -= bytes;
                self.used[to] += bytes;
                self.homes[table as usize] = Some(to);
            }
        }
    }

    #[inline(never)]
    fn add_up(
        &mut self,
        plan: &Plan<'_>,
        demands: &[Demand],
        target: &Target<'_>,
        near: MemorySet,
    ) {
        for (buffer, demand) in plan.layout.buffers.filled().iter().zip(demands) {
            self.is_displaced |=
                demand.is_near && buffer.memory.is_none_or(|it| !near.contains(it));
        }
        let (Plan { graph, schedule, layout, .. }, cache) = (plan, target.memories.cache);
        let mut cost = if schedule.mode.is_frugal() { target.frugal_cost } else { Cost::ZERO };
        let (mut nodes, mut run, mut bill) =
            (numbered(graph.nodes).zip(schedule.tasks.iter()), None, Bill::default());
        each_operand(plan, &mut |operand| {
            if operand.role == Role::OUTPUT
                && let Some(((id, node), task)) = nodes.next()
            {
                if task.starts_segment {
                    cost += core::mem::take(&mut bill).settle(cache);
                }
                let fetched_rows = layout.find(id, Purpose::Fetch).map_or(0, |_| task.fetched_rows);
                let run =
                    run.insert(traffic::run_of(graph, node, task.bands(node), fetched_rows, cache));
                bill += self.price_of_table(Table::Steps, target).of(run.records());
                cost += run.cycles() + traffic::frame_penalty(node, operand.bytes);
            }
            let window =
                graph.windows.get(usize::from(operand.link)).filter(|_| operand.role.is_input());
            if let Some((flow, cycles)) = run.as_ref().map(|run| run.of_operand(&operand, window)) {
                bill += self.price_of(operand.region, target).of(flow);
                cost += cycles;
            }
        });
        self.cost = cost + bill.settle(cache);
    }

    fn price_of_table(&self, table: Table, target: &Target<'_>) -> Price {
        let is_stored = target.is_stored && table != Table::Variables;
        if is_stored { target.model_price } else { target.memories[self.home(table)].price }
    }

    fn price_of(&self, region: Region, target: &Target<'_>) -> Price {
        match (region.table(), region.as_memory()) {
            (Some(table), _) => self.price_of_table(table, target),
            (_, Some(memory)) => target.memories[MemoryId::new(memory)].price,
            _ if region == Region::MODEL => target.model_price,
            _ => Price::FREE,
        }
    }
}

pub(crate) struct Placer<'a> {
    planner: &'a dyn Planner,
    demands: &'a mut [Demand],
    workspace: Workspace<'a>,
    spare: usize,
}

impl<'a> Placer<'a> {
    pub(crate) fn carve(
        carver: &mut Carver<'a>,
        planner: &'a dyn Planner,
        buffers: BufferCount,
        nodes: usize,
    ) -> Self {
        Self {
            planner,
            demands: carver.table(buffers.total.max(1), Demand::NONE),
            workspace: Workspace::carve(carver, planner, buffers.total, nodes),
            spare: buffers.spare,
        }
    }

    /// Lays out the plan's schedule, which `policy` made unless it is layer by layer.
    pub(crate) fn place(
        &mut self,
        plan: &mut Plan<'_>,
        target: &Target<'_>,
        policy: Option<&Policy>,
        choices: Choices,
        placement: &mut Placement,
    ) -> Result<(), Error> {
        self.list(plan, target, policy, choices.home);
        if !plan.layout.buffers.is_whole() {
            return Err(Error::Internal("a schedule has more buffers than were counted"));
        }
        placement.start(plan, target, choices.home);
        let buffers = plan.layout.buffers.filled_mut();
        let (planner, demands) = (self.planner, &self.demands[..buffers.len()]);
        let mut packer = Packer {
            planner,
            workspace: &mut self.workspace,
            buffers,
            demands,
            alignment: placement.alignment,
        };
        packer.assign(
            target.memories,
            &placement.used,
            choices.assignment,
            &mut placement.activations,
        )?;
        for buffer in buffers.iter_mut().filter(|buffer| buffer.memory.is_none()) {
            buffer.purpose = Purpose::Unstaged;
        }
        placement.settle_tables(plan, target);
        let cheapest =
            target.memories.for_activations().take(1).fold(MemorySet::EMPTY, MemorySet::with);
        placement.add_up(plan, demands, target, policy.map_or(cheapest, |policy| policy.near));
        Ok(())
    }

    // Each part has a frame of its own, as the planner runs on top of the one that calls them.
    #[inline(never)]
    fn list(
        &mut self,
        plan: &mut Plan<'_>,
        target: &Target<'_>,
        policy: Option<&Policy>,
        home: MemoryId,
    ) {
        let (Plan { graph, schedule, layout, .. }, prices) = (plan, &Prices::of(target, home));
        let (demands, spare) = (&mut *self.demands, self.spare);
        Lister { graph, schedule, layout, demands, target, prices, policy, spare }.list();
    }
}

#[cfg(test)]
mod tests;
