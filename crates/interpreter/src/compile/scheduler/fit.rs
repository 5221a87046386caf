//! How one segment is made to fit a budget, and what it then costs.

use super::overlap::{self, Overlap, free_overwrite};
use super::segment::{Segment, Spare};
use crate::compile::schedule::Tick;
use crate::cost::{Cost, Flow};

#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub cost: Cost,
    pub peak: u64,
    pub spare: Spare,
    pub overlap: Option<Overlap>,
}

/// The least near memory that a segment needs, if that is more than `enough` and at most `limit`.
/// Otherwise some size on the same side of them.
pub(super) fn squeeze(segment: &Segment<'_>, enough: u64, limit: u64) -> (u64, Option<Overlap>) {
    let peak = segment.peak();
    let overlap = if segment.tick == Tick::WHOLE {
        overlap::of_lone(segment, enough)
    } else if peak > enough && peak - segment.largest_output <= limit {
        overlap::best(segment)
    } else {
        None
    };
    (peak - overlap.map_or(0, |overlap| overlap.saved), overlap)
}

/// `None` if the segment does not fit, or surely costs more than `to_beat`.
pub(super) fn fit(segment: &Segment<'_>, to_beat: Cost) -> Option<Fit> {
    /// What a byte beyond the soft budget costs: more than it could save in all but the thinnest
    /// rings, where a row of a few bytes more saves many bands.
    const CROWDING: Cost = Cost(1 << 12);
    let policy = segment.cx.policy;
    let in_place =
        (segment.tick == Tick::WHOLE).then(|| free_overwrite(segment.cx.graph, segment.nodes.last));
    let saved_in_place =
        in_place.flatten().map_or(Cost::ZERO, |it| segment.cost_of_reading(it.input));
    let crowding =
        |peak: u64| CROWDING.times(peak.min(policy.budget).saturating_sub(policy.soft_budget));
    if segment.tick != Tick::WHOLE
        && segment.least_cost() + crowding(segment.peak() - segment.largest_output) > to_beat
    {
        return None;
    }
    let (peak, overlap) = squeeze(segment, policy.soft_budget, policy.budget);
    let excess = peak.saturating_sub(policy.budget);
    // A lone node can always run, with its scratch in the far memory.
    let spills = segment.tick == Tick::WHOLE && policy.has_far_memory();
    if excess > if spills { segment.working_bytes() } else { 0 } {
        return None;
    }
    let (cost, spare) = segment.cost(policy.soft_budget.saturating_sub(peak));
    let cost = cost - saved_in_place
        + overlap.map_or(Cost::ZERO, |overlap| overlap.cost)
        + policy.far_price.of(Flow::written_once(excess as u32)).cold
        + crowding(peak);
    Some(Fit { cost, peak, spare, overlap })
}
