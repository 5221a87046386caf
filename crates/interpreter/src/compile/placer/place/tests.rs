use std::string::ToString;

use arenite_plan::Greedy;

use super::*;
use crate::audit::Audit;
use crate::compile::carve::leaked;
use crate::compile::emit::{write_steps, write_tensors};
use crate::compile::graph::testing::GraphBuilder;
use crate::compile::graph::{Details, Storage};
use crate::compile::ids::ValueId;
use crate::compile::job::KernelSet;
use crate::compile::scheduler::{Scheduler, Size, layer_by_layer};
use crate::estimate::{PriceList, each_step};
use crate::kernel::{Allowance, KernelNeeds};
use crate::options::Options;
use crate::program::{Header, Program};

fn place(
    plan: &mut Plan<'_>,
    memories: &Memories,
    policy: Option<&Policy>,
    by: Assignment,
) -> Placement {
    let (count, nodes) = (BufferCount::of(&plan.graph), plan.graph.nodes.len());
    let choices = Choices { home: MemoryId::new(memories.len() - 1), assignment: by };
    let mut placement = Placement::default();
    let mut placer = leaked(|carver| Placer::carve(carver, &Greedy, count, nodes));
    placer.place(plan, &memories.target(), policy, choices, &mut placement).unwrap();
    assert!(plan.layout.buffers.len() <= count.total);
    placement
}

fn layers(builder: GraphBuilder, output: ValueId) -> Plan<'static> {
    let mut plan = Plan::of(builder.finish_with_data(&[output]));
    layer_by_layer(&plan.graph, &mut plan.schedule);
    plan
}

fn memory_of(plan: &Plan<'_>, value: ValueId) -> Option<usize> {
    plan.layout.buffer(plan.layout.home_of(value)?).memory.map(Id::index)
}

#[test]
fn an_element_wise_node_shares_its_inputs_buffer() {
    let mut builder = GraphBuilder::default();
    let x = builder.input(4, 16);
    let wide = builder.conv(x, 1, 32, 10);
    builder.detail(Details { scratch: [40; 2], ..Details::NONE });
    let y = builder.map(wide);
    let plan = &mut layers(builder, y);
    let placement = place(plan, &Memories::of_sizes(&[1000]), None, Assignment::BusiestFirst);
    assert_eq!(placement.activations.0[0], 128 + 64 + 48);
    let expected = "\
n0 (operator 0.0): v1 = kernel 1 of v0 by rows, 10 B; 4 x 32 B; output at 0:0; scratch at 0:192
n1 (operator 0.1): v2 = kernel 1 of v1 by rows; 4 x 32 B; over v1 with a lead of 0 B; output at 0:0
";
    assert_eq!(plan.to_string(), expected);
}

#[test]
fn the_cheapest_memory_takes_the_busiest_buffer_unless_it_is_pinned() {
    for pin in [None, Some(MemoryId::new(1))] {
        let mut builder = GraphBuilder::default();
        let x = builder.input(4, 64);
        let busy = builder.conv(x, 1, 64, 10);
        let [a, b] = [(); 2].map(|()| builder.conv(busy, 1, 64, 10));
        let y = builder.zip(a, b);
        builder.values[busy.index()].storage = Storage::Arena(pin);
        let (plan, memories) = (&mut layers(builder, y), &mut Memories::of_sizes(&[256, 4000]));
        memories.cache = Default::default();
        let placement = place(plan, memories, None, Assignment::BusiestFirst);
        assert_eq!(memory_of(plan, busy), Some(pin.map_or(0, Id::index)));
        assert!(placement.is_displaced && placement.shortfall(memories).is_none());
    }
}

#[test]
fn a_cut_layout_that_fits_still_fits_with_more_memory() {
    for seed in 0..30 {
        let plan = &mut Plan::of(GraphBuilder::random(seed, 12));
        layer_by_layer(&plan.graph, &mut plan.schedule);
        let slow = (0..40).map(|step| {
            let memories = Memories::of_sizes(&[step * 512, 1 << 20]);
            place(plan, &memories, None, Assignment::Cut).activations.0[1]
        });
        assert!(slow.is_sorted_by(|less, more| less >= more), "seed {seed}");
    }
}

#[test]
fn the_scheduler_and_the_placer_agree_on_the_cost() {
    for seed in 0..60 {
        let plan = &mut Plan::of(GraphBuilder::random(seed, 12));
        let size = Size::of(&plan.graph);
        let scheduler = || leaked(|carver| Scheduler::carve(carver, &size));
        let least = scheduler().least_budget(&plan.graph, plan.schedule.mode);
        for budget in [least, least + least / 4, 2 * least] {
            let (policy, memories) = (&Policy::within(budget), &Memories::of_sizes(&[1 << 20]));
            let promised = scheduler().cheapest(&plan.graph, policy, &mut plan.schedule).unwrap();
            let placed = place(plan, memories, Some(policy), Assignment::BusiestFirst).cost;
            // The scheduler prices moves that the placer can sometimes avoid or must add.
            let has_moves = plan.schedule.segments().any(|segment| {
                let overwrite = plan.schedule.overwrite_in(segment);
                overwrite.is_some() && plan.schedule.tasks[segment.first].pitch != 0
            });
            assert!(
                has_moves || placed == promised,
                "seed {seed}: {placed:?}, {promised:?}\n{plan}"
            );
        }
    }
}

#[test]
fn the_placer_and_the_audit_agree_on_the_cost() {
    let mut staged = 0;
    for seed in 0..60 {
        let plan = &mut Plan::of(GraphBuilder::random(seed, 12));
        let size = Size::of(&plan.graph);
        let scheduler = || leaked(|carver| Scheduler::carve(carver, &size));
        let budget = scheduler().least_budget(&plan.graph, plan.schedule.mode) + 100 * seed;
        let memories = &Memories::of_sizes(&[budget as u32, 1 << 20]);
        let prices = Prices::of(&memories.target(), MemoryId::new(1));
        let policy = &Policy { prices, ..Policy::within(budget) };
        scheduler().cheapest(&plan.graph, policy, &mut plan.schedule).unwrap();
        let placement = place(plan, memories, Some(policy), Assignment::BusiestFirst);
        staged +=
            plan.layout.buffers.filled().iter().filter(|it| it.purpose == Purpose::Stage).count();
        // Each step's share of a segment's cost is rounded by itself.
        let difference = audited_cost(plan, &placement).0.abs_diff(placement.cost.0);
        assert!(difference <= 16 * 12, "seed {seed}: {difference}\n{plan}");
    }
    assert!(staged > 20, "only {staged} nodes were staged");
}

/// Writes the program, and has the audit work its cost out from that alone.
fn audited_cost(plan: &Plan<'_>, placement: &Placement) -> Cost {
    let counts = Counts::of(plan);
    let header = &Header {
        steps: counts.steps as u32,
        memories: 2,
        ports: counts.ports as u32,
        windows: counts.windows as u16,
        operands: counts.operands as u32,
        homes: Table::ALL.map(|table| placement.home(table).index() as u8),
        ..bytemuck::Zeroable::zeroed()
    };
    let mut tables = table_bytes(plan, &counts).map(|bytes| std::vec![0; bytes as usize]);
    write_tensors(plan, &mut tables[Table::Tensors as usize]);
    let operands = Program::new(header, |table| &tables[table as usize]).operands.to_vec();
    write_steps(
        plan.graph.nodes,
        plan.graph.details,
        plan.schedule.tasks,
        &operands,
        &mut tables[Table::Steps as usize],
    );
    let (audit, mut cost) = (Audit::new(Program::new(header, |table| &tables[table as usize])), 0);
    each_step(audit, &NoWork, &PriceList::new(&Options::DEFAULT, &[None; 2]), &mut |step| {
        cost += step.cycles + step.wait_cycles - NoWork::CYCLES;
    });
    Cost(cost)
}

/// Kernels whose rows take next to no time, as the placer leaves that out.
struct NoWork;

impl NoWork {
    const CYCLES: u64 = 1;
}

impl KernelSet for NoWork {
    fn packing(&self) -> Option<arenite_kernels::Packing> {
        None
    }

    fn is_listed(&self, _: (crate::Builtin, crate::TensorType), _: u8) -> bool {
        true
    }

    fn allows(&self, _: arenite_kernels::Shortcut) -> bool {
        true
    }

    fn needs(&self, _: u8, _: &[u8], _: Allowance) -> Option<Result<KernelNeeds, u32>> {
        Some(Ok(KernelNeeds { cycles: Self::CYCLES, ..KernelNeeds::default() }))
    }
}
