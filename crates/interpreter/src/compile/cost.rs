//! What a node adds to the [cost](crate::cost) of a schedule, beside its activations.

use super::graph::{Graph, Node, Value};
use crate::program::control;

/// The prices of what a band reads besides activations.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Prices {
    pub model: u32,
    /// Of the memory that is the home of persistent data.
    pub persistent: u32,
    /// Of these two tables, wherever they lie.
    pub derived: u32,
    pub lookups: u32,
}

impl Prices {
    pub(crate) const EVEN: Self = Self { model: 1, persistent: 1, derived: 1, lookups: 1 };
}

/// The constants that each band of a node reads.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fixed {
    pub bytes: u64,
    /// Of reading them once from where they lie.
    pub price: u64,
}

impl Fixed {
    pub(crate) fn of(graph: &Graph<'_>, node: &Node, prices: &Prices) -> Self {
        let weights: u64 = graph.weights_of(node).map(|input| u64::from(input.bytes)).sum();
        let (derived, lookup) = (u64::from(node.kept_derived()), u64::from(node.lookup_bytes()));
        let price = weights * u64::from(prices.model)
            + derived * u64::from(prices.derived)
            + lookup * u64::from(prices.lookups);
        Self { bytes: weights + derived + lookup, price }
    }

    /// What a copy in a memory of price `staged` saves over `bands` bands, if anything.
    pub(crate) fn staging_gain(&self, bands: u64, staged: u64) -> Option<u64> {
        let with_copy = (bands + 1).saturating_mul(self.bytes * staged).saturating_add(self.price);
        bands.saturating_mul(self.price).checked_sub(with_copy).filter(|&gain| gain > 0)
    }
}

/// A caller who pushes rows does so to hold no frame, so storing much of one costs more than any
/// traffic that it could save.
pub(crate) fn frame_cost(node: &Node, output: &Value, stored: u32) -> u64 {
    let hoards = node.kernel == control::FEED && stored > output.bytes / 4;
    if hoards { u64::from(stored) << 20 } else { 0 }
}
