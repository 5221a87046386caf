//! The order in which the parts of the search run.

use super::best::Best;
use super::trials::Trials;
use super::{fastest, layers, smallest};
use crate::compile::graph::Node;
use crate::error::Error;
use crate::options::Goal;

/// Leaves the plan scheduled and placed.
// Each part has a frame of its own, as the scheduler and the planner run on top of them.
#[inline(never)]
pub(crate) fn search(trials: &mut Trials<'_, '_>, goal: Goal) -> Result<(), Error> {
    // Layer by layer would hold the whole of an input that the caller pushes.
    let is_fed = trials.plan.graph.nodes.iter().any(Node::is_feed);
    if goal == Goal::Speed && !is_fed && layers::fit_plainly(trials)? {
        return Ok(());
    }
    let mut best = Best::default();
    smallest::choose_order(trials);
    smallest::require_fit(trials, &mut best)?;
    if goal == Goal::Speed {
        fastest::speed_up(trials, &mut best)?;
    }
    let (_, candidate) = best.0.as_ref().ok_or(Error::Internal("no schedule fits"))?;
    trials.repeat(candidate)
}

#[cfg(test)]
mod tests;
