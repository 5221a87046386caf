use std::vec::Vec;

use super::*;
use crate::compile::carve::leaked;
use crate::compile::graph::testing::GraphBuilder;
use crate::compile::ids::Span;
use crate::compile::plan::Plan;
use crate::compile::traffic::Prices;
use crate::cost::Price;

fn scheduler(plan: &Plan<'_>) -> Scheduler<'static> {
    leaked(|carver| Scheduler::carve(carver, &Size::of(&plan.graph)))
}

fn least_budget(plan: &Plan<'_>) -> u64 {
    scheduler(plan).least_budget(&plan.graph, plan.schedule.mode)
}

fn schedule(plan: &mut Plan<'_>, policy: &Policy) -> Option<Cost> {
    scheduler(plan).cheapest(&plan.graph, policy, &mut plan.schedule)
}

fn lengths(plan: &Plan<'_>) -> Vec<usize> {
    plan.schedule.segments().map(|segment| segment.nodes().count()).collect()
}

/// 256 bytes in and out, and two tensors of 16,384 between.
fn bottleneck() -> Plan<'static> {
    let mut builder = GraphBuilder::default();
    let x = builder.input(16, 16);
    let wide = builder.conv(x, 1, 1024, 100);
    let filtered = builder.conv(wide, 1, 1024, 100);
    let y = builder.conv(filtered, 1, 16, 100);
    Plan::of(builder.finish_with_data(&[y]))
}

#[test]
fn with_room_every_node_runs_alone_in_one_band() {
    let plan = &mut bottleneck();
    schedule(plan, &Policy::within(1 << 20)).unwrap();
    assert!(plan.schedule.tasks.iter().all(|task| task.tick == Tick::WHOLE));
}

#[test]
fn the_least_budget_holds_three_rows_for_each_window() {
    let plan = &mut bottleneck();
    // The output overwrites the input, which is consumed sooner.
    let least = 2 * 3 * 1024 + 256;
    assert_eq!(least_budget(plan), least);
    schedule(plan, &Policy::within(least + 256)).unwrap();
    let ring = Output::Ring { is_transient: false, bytes: 3 * 1024 };
    assert!(plan.schedule.tasks.iter().map(|task| task.output).eq([ring, ring, Output::Whole]));
}

#[test]
fn a_skip_connection_is_a_deeper_ring() {
    let mut builder = GraphBuilder::default();
    let x = builder.input(32, 16);
    let skipped = builder.conv(x, 1, 1024, 100);
    let inner = builder.conv(skipped, 1, 1024, 100);
    let inner = builder.conv(inner, 1, 1024, 100);
    let inner = builder.conv(inner, 1, 1024, 100);
    let sum = builder.zip(skipped, inner);
    let y = builder.conv(sum, 1, 16, 100);
    let plan = &mut Plan::of(builder.finish_with_data(&[y]));
    schedule(plan, &Policy::within(least_budget(plan))).unwrap();
    let rings = [0, 3].map(|node| plan.schedule.tasks[node].output);
    let ring = |rows: u32, is_transient| Output::Ring { is_transient, bytes: rows * 1024 };
    assert_eq!(rings, [ring(4, false), ring(1, true)]);
}

#[test]
fn a_node_that_needs_its_input_whole_cuts_the_segment() {
    let mut builder = GraphBuilder::default();
    let x = builder.input(16, 16);
    let wide = builder.conv(x, 1, 1024, 100);
    let narrow = builder.conv(wide, 1, 16, 100);
    let y = builder.dense(narrow, 16, 100);
    let plan = &mut Plan::of(builder.finish_with_data(&[y]));
    schedule(plan, &Policy::within(least_budget(plan))).unwrap();
    assert_eq!(lengths(plan), [2, 1]);
}

#[test]
fn an_output_overwrites_the_rows_that_its_window_has_left() {
    let mut builder = GraphBuilder::default();
    let x = builder.input(16, 1024);
    let y = builder.conv(x, 1, 1024, 100);
    let plan = &mut Plan::of(builder.finish_with_data(&[y]));
    assert_eq!(least_budget(plan), 18 * 1024);
    schedule(plan, &Policy::within(18 * 1024)).unwrap();
    let (writer, lead) = (NodeId::FIRST, 2 * 1024);
    let overwrite = plan.schedule.overwrite_in(Span::of(writer));
    assert_eq!(overwrite, Some(Overwrite { writer, input: x, lead }));
}

#[test]
fn weights_are_staged_only_from_a_dearer_memory() {
    for (model, is_staged) in [(Price::FREE, false), (Price { wait: 15, is_cached: false }, true)] {
        let (plan, prices) = (&mut bottleneck(), Prices { model, ..Prices::FREE });
        schedule(plan, &Policy { prices, ..Policy::within(8000) }).unwrap();
        assert!(plan.schedule.tasks.iter().all(|task| task.is_staged == is_staged));
    }
}

#[test]
fn the_least_budget_is_exact_and_more_never_costs_more() {
    for seed in 0..60 {
        let plan = &mut Plan::of(GraphBuilder::random(seed, 12));
        let least = least_budget(plan);
        let costs = [least - 1, least, least + 2000, 4 * least]
            .map(|budget| schedule(plan, &Policy::within(budget)));
        assert!(costs[0].is_none() && costs[1].is_some(), "seed {seed}");
        assert!(costs[1] >= costs[2] && costs[2] >= costs[3], "seed {seed}");
    }
}
