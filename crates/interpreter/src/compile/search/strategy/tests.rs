use arenite_plan::Greedy;

use super::*;
use crate::compile::carve::leaked_block;
use crate::compile::graph::KernelMode;
use crate::compile::graph::testing::GraphBuilder;
use crate::compile::memories::Memories;
use crate::compile::placer::Placement;
use crate::compile::plan::Plan;
use crate::compile::schedule::Tick;
use crate::compile::search::WorkSize;

fn searched(seed: u64, sizes: &[u32], goal: Goal) -> Result<(Plan<'static>, Placement), Error> {
    let (mut plan, memories) =
        (Plan::of(GraphBuilder::random(seed, 10)), Memories::of_sizes(sizes));
    let (size, target) = (WorkSize::of(&plan.graph), memories.target());
    let mut trials =
        Trials::new(&mut plan, &target, &Greedy, &size, leaked_block(size.bytes(&Greedy)));
    search(&mut trials, goal)?;
    let placement = trials.placement;
    assert_eq!(placement.shortfall(&memories), None);
    Ok((plan, placement))
}

fn least(seed: u64) -> u32 {
    searched(seed, &[1 << 20], Goal::Ram).unwrap().1.used.0[0] as u32
}

#[test]
fn with_room_the_search_ends_at_whole_layers_and_generous_kernels() {
    let (plan, _) = searched(1, &[1 << 20, 1 << 20], Goal::Speed).unwrap();
    assert_eq!(plan.schedule.mode, KernelMode::Generous);
    assert!(plan.schedule.tasks.iter().all(|task| task.tick == Tick::WHOLE));
}

#[test]
fn a_refusal_names_the_size_that_would_do() {
    for seed in 0..20 {
        let least = least(seed);
        for goal in [Goal::Ram, Goal::Speed] {
            assert!(searched(seed, &[least], goal).is_ok(), "seed {seed}");
            let (needed, available) = (least.into(), (least - 16).into());
            let refusal = searched(seed, &[least - 16], goal).err();
            assert_eq!(refusal, Some(Error::TooSmall { memory: 0, needed, available }));
        }
    }
}

#[test]
fn speed_costs_no_more_than_the_smallest_schedule() {
    let mut cheaper = 0;
    for seed in 0..20 {
        let sizes = [least(seed) / 32 * 16, 1 << 20];
        let [small, fast] =
            [Goal::Ram, Goal::Speed].map(|goal| searched(seed, &sizes, goal).unwrap().1);
        assert!(fast.cost <= small.cost, "seed {seed}");
        cheaper += usize::from(fast.cost < small.cost);
    }
    assert!(cheaper > 10, "only {cheaper} were cheaper");
}
