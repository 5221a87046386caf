//! The cheapest candidate that fits, so far.

use super::trials::{Candidate, Trials};
use crate::cost::Cost;

#[derive(Default)]
pub(super) struct Best(pub Option<(Cost, Candidate)>);

impl Best {
    /// Keeps the candidate that has just been placed if it is the cheapest yet. Says whether it fits.
    pub(super) fn offer(&mut self, trials: &Trials<'_, '_>, candidate: &Candidate) -> bool {
        let (fits, cost) = (trials.shortfall().is_none(), trials.placement.cost);
        if fits && self.0.as_ref().is_none_or(|(least, _)| cost < *least) {
            self.0 = Some((cost, *candidate));
        }
        fits
    }
}
