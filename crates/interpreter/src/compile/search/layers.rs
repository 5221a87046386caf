//! The shortcut for a model that has room to spare.

use super::trials::{Candidate, Trials};
use crate::compile::graph::KernelMode;
use crate::compile::order::Order;
use crate::error::Error;

/// Runs the graph layer by layer with generous kernels, in the order that takes least memory.
/// If that leaves every buffer in the cheapest memory or where a hint wants it, nothing costs less.
#[inline(never)]
pub(super) fn fit_plainly(trials: &mut Trials<'_, '_>) -> Result<bool, Error> {
    let Some(home) = trials.target.memories.homes().next_back() else { return Ok(false) };
    let candidate = &Candidate::layers(KernelMode::Generous, home);
    let (orders, mut least) = (Order::choices(&trials.plan.graph), (u64::MAX, Order::File));
    for &order in orders.iter().filter(|_| orders.len() > 1) {
        trials.arrange(order);
        trials.repeat(candidate)?;
        let used = trials.placement.used.0.iter().sum();
        if used < least.0 {
            least = (used, order);
        }
    }
    trials.arrange(least.1);
    trials.repeat(candidate)?;
    Ok(trials.shortfall().is_none() && !trials.placement.is_displaced)
}
