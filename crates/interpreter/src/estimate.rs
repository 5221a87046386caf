//! The time that a finished program takes, by the [cost model](crate::cost).

use crate::audit::{self, Audit};
use crate::compile::KernelSet;
use crate::cost::{Bill, Cache, Cost, Price, Profile, Run};
use crate::limits;
use crate::operators::cycles;
use crate::options::Options;
use crate::program::{Program, Region, Role, Step, Table, control};

/// What one step takes in an inference. A step inside IF or WHILE counts as if it ran once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    /// Those of convolutions, dense layers, matrix products and recurrent layers.
    pub multiply_adds: u64,
    /// On the backend's core, if no memory makes it wait.
    pub cycles: u64,
    /// What crosses to the model, and to every memory but the first.
    pub bus_bytes: u64,
    /// The cycles that the core waits for memory.
    pub wait_cycles: u64,
}

/// The prices of the places that a program uses.
pub(crate) struct PriceList {
    cache: Cache,
    memories: [Price; limits::MEMORIES],
    model: Price,
}

impl PriceList {
    /// `costs` has what each memory states.
    pub(crate) fn new(options: &Options<'_>, costs: &[Option<u32>]) -> Self {
        let cache = Cache::of(options.cache, costs.len());
        let price = |index| costs.get(index).map(|&cost| Price::of_memory(index, cost, cache));
        let memories = core::array::from_fn(|index| price(index).unwrap_or_default());
        let dearest = memories.into_iter().max().unwrap_or_default();
        Self { cache, memories, model: Price::of_model(options.model_cost, dearest, cache) }
    }

    /// Prices at which a cost is the bytes on the bus. One memory with no cache has no bus.
    fn of_bus(&self, memories: usize) -> Self {
        let price =
            |is_far: bool| Price { wait: is_far.into(), is_cached: is_far && self.cache.exists() };
        let model = price(memories > 1 || self.cache.exists());
        Self { cache: self.cache, memories: core::array::from_fn(|index| price(index > 0)), model }
    }

    fn of_table(&self, program: &Program<'_>, table: Table) -> Price {
        let home = self.memories.get(program.header.home(table).index());
        home.filter(|_| program.header.is_resident(table)).copied().unwrap_or(self.model)
    }

    /// What a step waits for, and the cycles that its operands add to its kernel's.
    fn of_step(&self, program: &Program<'_>, step: &Step, run: &Run) -> (Bill, Cost) {
        let (mut bill, mut cycles) =
            (self.of_table(program, Table::Steps).of(run.records()), run.cycles());
        for operand in program.operands_of(step) {
            let price = match (operand.region.table(), operand.region.as_memory()) {
                (Some(table), _) => self.of_table(program, table),
                (_, Some(memory)) => self.memories[memory],
                _ if operand.region == Region::MODEL => self.model,
                _ => Price::FREE,
            };
            let window = program.window_of(operand).filter(|_| operand.role.is_input());
            let (flow, more) = run.of_operand(operand, window);
            bill += price.of(flow);
            cycles += more;
        }
        (bill, cycles)
    }
}

/// Visits the estimate of each step, in order.
pub(crate) fn each_step(
    audit: Audit<'_>,
    kernels: &dyn KernelSet,
    prices: &PriceList,
    visit: &mut dyn FnMut(Estimate),
) {
    let program = &audit.program();
    let bus = prices.of_bus(program.header.memories.into());
    let describe = |index: usize| {
        let step = &program.steps[index];
        let needs = (!control::is_control(step.kernel)).then(|| {
            kernels.needs(step.kernel, program.params_of(step), program.header.allowance())?.ok()
        });
        let needs = needs.flatten().unwrap_or_default();
        (step, needs.cycles, run_of(program, index, needs.profile, prices.cache))
    };
    for clock in program.segments() {
        let bills =
            clock.steps().map(&describe).map(|(step, _, run)| bus.of_step(program, step, &run).0);
        let footprint = bills.map(|bill| bill.footprint).sum();
        for (step, layer_cycles, run) in clock.steps().map(&describe) {
            let (waiting, overhead) = prices.of_step(program, step, &run);
            let (multiply_adds, cycles) = cycles::of_step(program, step, layer_cycles);
            visit(Estimate {
                multiply_adds,
                cycles: (overhead + Cost(cycles)).0,
                bus_bytes: bus.of_step(program, step, &run).0.within(footprint, prices.cache).0,
                wait_cycles: waiting.within(footprint, prices.cache).0,
            });
        }
    }
}

fn run_of(program: &Program<'_>, index: usize, profile: Profile, cache: Cache) -> Run {
    let step = &program.steps[index];
    let bands = audit::Step::new(program, index, step).bands().count().max(1) as u32;
    let (operands, rows, row_bytes) = (program.operands_of(step), step.rows, step.row_bytes);
    let find = |role| operands.iter().find(|operand| operand.role == role);
    let has_lookup = find(Role::LOOKUP).is_some();
    let run = Run { profile, cache, rows, row_bytes, bands, has_lookup, fetched: 0 };
    match find(Role::FETCH).zip(operands.get(1).and_then(|input| program.window_of(input))) {
        Some((room, window)) => run.fetching(window.rows_within(room.bytes), room.bytes),
        None => run,
    }
}
