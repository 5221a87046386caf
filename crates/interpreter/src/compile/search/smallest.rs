//! Finds the smallest schedules, and decides by them whether a model fits.

use super::best::Best;
use super::trials::{Candidate, Trials};
use crate::compile::graph::KernelMode;
use crate::compile::ids::{Id, MemoryId};
use crate::compile::memories::{Memories, Target};
use crate::compile::order::Order;
use crate::compile::placer::Assignment;
use crate::compile::scheduler::Policy;
use crate::cost::{Cost, Price};
use crate::error::Error;

/// A candidate for one memory, in less room, as two stay on the stack.
#[derive(Clone, Copy)]
struct Small {
    bytes: u64,
    cost: Cost,
    mode: KernelMode,
    /// Without one, layer by layer.
    budget: Option<u32>,
    /// The soft budget, in eighths of the budget.
    eighths: u8,
}

impl Small {
    fn candidate(&self) -> Candidate {
        let policy = self.budget.map(u64::from).map(|budget| Policy {
            soft_budget: budget * u64::from(self.eighths) / 8,
            ..Policy::within(budget)
        });
        Candidate { policy, ..Candidate::layers(self.mode, MemoryId::FIRST) }
    }
}

/// Puts the nodes in the order that has the smallest schedule.
#[inline(never)]
pub(super) fn choose_order(trials: &mut Trials<'_, '_>) {
    let orders = Order::choices(&trials.plan.graph);
    let (has_choice, mut least) =
        (orders.len() > 1 && trials.size.has_schedules, (u64::MAX, Order::File));
    for &order in orders.iter().filter(|_| has_choice) {
        trials.arrange(order);
        let budget = trials.least_budget(KernelMode::Frugal);
        if budget < least.0 {
            least = (budget, order);
        }
    }
    trials.arrange(least.1);
}

/// Offers the first of the smallest schedules that fits the memories, or says what is missing.
#[inline(never)]
pub(super) fn require_fit(trials: &mut Trials<'_, '_>, best: &mut Best) -> Result<(), Error> {
    let mut found = [None; 2];
    for (small, &mode) in found.iter_mut().zip(trials.modes(KernelMode::Frugal)) {
        find_smallest(trials, mode, small)?;
    }
    if let [Some(kept), Some(rederived)] = &found
        && rederived.bytes < kept.bytes
    {
        found.swap(0, 1);
    }
    offer_first_fit(trials, &found, best)
}

#[inline(never)]
fn find_smallest(
    trials: &mut Trials<'_, '_>,
    mode: KernelMode,
    found: &mut Option<Small>,
) -> Result<(), Error> {
    /// Soft budgets to try while packing wastes room. Segments that have no need to come close to
    /// the peak pack better if they do not, and 0 makes every segment as small as it can be.
    const EIGHTHS: [u8; 4] = [8, 7, 5, 0];
    /// A waste of 1/128, under 1%, is not worth another schedule.
    const TOLERATED: u64 = 128;
    let only = MemoryId::FIRST;
    let target = &Target {
        memories: &Memories::UNLIMITED,
        model_price: Price::FREE,
        pins: None,
        ..*trials.target
    };
    let mut try_with = |trials: &mut Trials<'_, '_>, budget, eighths| {
        let mut small = Small { bytes: 0, cost: Cost::ZERO, mode, budget, eighths };
        let is_scheduled = trials.run(&small.candidate(), target)?;
        (small.bytes, small.cost) = (trials.placement.used[only], trials.placement.cost);
        if is_scheduled && found.is_none_or(|it| (small.bytes, small.cost) < (it.bytes, it.cost)) {
            *found = Some(small);
        }
        Ok::<_, Error>(is_scheduled)
    };
    try_with(trials, None, 0)?;
    if trials.size.has_schedules {
        let budget = trials.least_budget(mode);
        let mut least = u64::MAX;
        for eighths in EIGHTHS {
            let is_scheduled = try_with(trials, Some(budget as u32), eighths)?;
            let packed = trials.placement.activations[only];
            if !is_scheduled || packed <= budget + budget / TOLERATED || packed > least {
                break;
            }
            least = packed;
        }
    }
    Ok(())
}

#[inline(never)]
fn offer_first_fit(
    trials: &mut Trials<'_, '_>,
    found: &[Option<Small>],
    best: &mut Best,
) -> Result<(), Error> {
    let (memories, mut advice) = (trials.target.memories, None);
    for small in found.iter().flatten() {
        let mut candidate = small.candidate();
        for home in memories.homes() {
            (candidate.choices.home, candidate.choices.assignment) = (home, Assignment::Cut);
            trials.repeat(&candidate)?;
            let Some((memory, missing)) = trials.shortfall() else {
                best.offer(trials, &candidate);
                if memories.len() > 1 {
                    candidate.choices.assignment = Assignment::BusiestFirst;
                    trials.repeat(&candidate)?;
                    best.offer(trials, &candidate);
                }
                return Ok(());
            };
            // Advice is best if one memory alone must grow, and a cheap one is hard to grow.
            let is_overfull = |&it: &MemoryId| trials.placement.used[it] > memories.free(it);
            let overfull = memories.cheapest_first().filter(is_overfull).count();
            let rank = (overfull, core::cmp::Reverse(memories[memory].price), missing);
            if advice.is_none_or(|(least, _)| rank < least) {
                advice = Some((rank, memory));
            }
        }
    }
    let ((.., missing), memory) = advice.ok_or(Error::Memories)?;
    let available = memories.free(memory);
    Err(Error::TooSmall { memory: memory.index(), needed: available + missing, available })
}
