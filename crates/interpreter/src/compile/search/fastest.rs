//! Looks for the cheapest schedule that fits, once the smallest is known to.

use super::best::Best;
use super::trials::{Candidate, Trials};
use crate::compile::graph::{KernelMode, Value};
use crate::compile::ids::{MemoryId, ValueId, numbered};
use crate::compile::memories::MemorySet;
use crate::compile::placer::{Assignment, resident_bytes};
use crate::compile::scheduler::{PROMOTIONS, Policy};
use crate::compile::traffic::Prices;
use crate::error::Error;
use crate::limits;

/// Replaces the best candidate with a faster one, if one fits.
#[inline(never)]
pub(super) fn speed_up(trials: &mut Trials<'_, '_>, best: &mut Best) -> Result<(), Error> {
    let mut cheapest = Best::default();
    for &mode in trials.modes(KernelMode::Generous) {
        if cheapest.0.is_none() {
            try_mode(trials, mode, &mut cheapest)?;
            promote(trials, &mut cheapest)?;
        }
    }
    if let Some((cost, _)) = cheapest.0
        && best.0.as_ref().is_none_or(|(smallest, _)| cost <= *smallest)
    {
        *best = cheapest;
    }
    Ok(())
}

/// Tries the schedules that could be the cheapest with kernels of one kind.
#[inline(never)]
fn try_mode(trials: &mut Trials<'_, '_>, mode: KernelMode, best: &mut Best) -> Result<(), Error> {
    let (target, memories) = (trials.target, trials.target.memories);
    let Some(dearest) = memories.homes().next() else { return Ok(()) };
    let mut candidate = Candidate::layers(mode, dearest);
    trials.schedule(&candidate);
    let persistent: u64 = resident_bytes(trials.plan, target).iter().sum();
    let Some(home) = memories.homes().find(|&home| persistent <= memories.free(home)) else {
        return Ok(());
    };
    candidate.choices.home = home;
    for assignment in
        [Assignment::BusiestFirst, Assignment::SmallestFirst].into_iter().take(memories.len())
    {
        candidate.choices.assignment = assignment;
        trials.place(&candidate, target)?;
        best.offer(trials, &candidate);
    }
    candidate.choices.assignment = Assignment::BusiestFirst;
    if trials.size.has_schedules {
        try_pools(trials, &mut candidate, persistent, best)
    } else {
        Ok(())
    }
}

/// The near memory is the cheapest one, then the two cheapest together, and so on.
fn try_pools(
    trials: &mut Trials<'_, '_>,
    candidate: &mut Candidate,
    persistent: u64,
    best: &mut Best,
) -> Result<(), Error> {
    /// Shares of the near memory, in eighths, above which a whole tensor goes to the far one. They
    /// span from none to all, more finely where several tensors must fit together.
    const THRESHOLDS: [u64; 6] = [0, 1, 2, 4, 6, 8];
    let (memories, home) = (trials.target.memories, candidate.choices.home);
    let prices = Prices::of(trials.target, home);
    let mut pool = Policy { near: MemorySet::EMPTY, prices, ..Policy::within(0) };
    let mut rest = memories.for_activations().peekable();
    while let Some(memory) = rest.next() {
        let far = rest.peek().copied();
        pool.near = pool.near.with(memory);
        pool.budget += memories.free(memory) - if memory == home { persistent } else { 0 };
        (pool.near_price, pool.far_price) =
            (memories[memory].price, memories[far.unwrap_or(memory)].price);
        let mut tried = None;
        for eighths in THRESHOLDS {
            let share = (pool.budget * eighths / 8).min(limits::MEMORY_BYTES as u64) as u32;
            let threshold = if far.is_some() { share } else { u32::MAX };
            let values = trials.plan.graph.values.iter();
            let near_values =
                Some(values.filter(|it| it.needs_buffer() && it.bytes <= threshold).count());
            if core::mem::replace(&mut tried, near_values) != near_values {
                candidate.policy = Some(Policy { threshold, soft_budget: pool.budget, ..pool });
                try_policy(trials, candidate, best)?;
            }
        }
    }
    Ok(())
}

/// Tries a policy, with less room each time that its schedule does not pack as promised.
fn try_policy(
    trials: &mut Trials<'_, '_>,
    candidate: &mut Candidate,
    best: &mut Best,
) -> Result<(), Error> {
    /// The least that each retry takes away, as the log2 of its share. Packing usually wastes under
    /// 2%, and no try gives up more than an eighth, which is the step between two thresholds.
    const CUTS: [u32; 4] = [6, 5, 4, 3];
    for cut in CUTS {
        if !trials.run(candidate, trials.target)?
            || (best.offer(trials, candidate) && !trials.placement.is_displaced)
        {
            break;
        }
        let missing = trials.shortfall().map_or(0, |(_, missing)| missing);
        if let Some(Policy { budget, soft_budget, .. }) = &mut candidate.policy {
            *budget -= missing.clamp(*budget >> cut, *budget / 8);
            *soft_budget = *budget;
        }
    }
    Ok(())
}

/// No threshold suits a whole graph. This tries the busiest far tensors of the best candidate in
/// the near memory, one at a time, and keeps each that makes it cheaper.
#[inline(never)]
fn promote(trials: &mut Trials<'_, '_>, best: &mut Best) -> Result<(), Error> {
    let mut tried = [None; PROMOTIONS];
    for turn in 0..PROMOTIONS {
        let Some((_, mut candidate)) = best.0 else { break };
        if !candidate.policy.is_some_and(|it| it.has_far_memory())
            || !trials.run(&candidate, trials.target)?
        {
            break;
        }
        let Some(policy) = &mut candidate.policy else { break };
        tried[turn] = busiest_far(trials, policy, &tried);
        if tried[turn].is_none() {
            break;
        }
        (policy.promoted[turn], policy.soft_budget) = (tried[turn], policy.budget);
        try_policy(trials, &mut candidate, best)?;
    }
    Ok(())
}

#[inline(never)]
fn busiest_far(
    trials: &Trials<'_, '_>,
    policy: &Policy,
    tried: &[Option<ValueId>],
) -> Option<ValueId> {
    let layout = &trials.plan.layout;
    let memory_of = |id: ValueId| -> Option<MemoryId> { layout.buffer(layout.home_of(id)?).memory };
    let could_be_near =
        |value: &Value| u64::from(value.bytes) <= policy.budget && value.pin().is_none();
    numbered(trials.plan.graph.values)
        .filter(|&(id, value)| could_be_near(value) && !tried.contains(&Some(id)))
        .filter(|&(id, _)| memory_of(id).is_some_and(|memory| !policy.near.contains(memory)))
        .max_by_key(|(_, value)| u64::from(value.bytes) * (1 + u64::from(value.life.readers)))
        .map(|(id, _)| id)
}
