//! Offsets for any buffers that have lifetimes, with scratch from the heap.

use arenite_plan::{Buffer, Error, Greedy, Linear, Outcome, Planner, Search};

const EFFORT_TO_MINIMISE: u64 = 1_000_000_000;
const EFFORT_TO_FIT: u64 = 5_000_000_000;

/// How to find offsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// End to end, with no reuse.
    Linear,
    /// A good layout, fast.
    Greedy,
    /// The lowest layout, or the best within the effort.
    Search,
}

impl Method {
    /// Each with its name.
    pub const ALL: &[(&str, Self)] =
        &[("linear", Self::Linear), ("greedy", Self::Greedy), ("search", Self::Search)];
}

/// Offsets that the checker has confirmed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Layout {
    /// One for each buffer.
    pub offsets: Vec<u64>,
    /// The bytes that they take.
    pub height: u64,
    /// No layout takes fewer.
    pub lower_bound: u64,
}

impl Layout {
    /// Checks offsets from anywhere.
    ///
    /// # Errors
    /// If two buffers overlap, one is misaligned, or the problem is past a limit.
    pub fn checked(buffers: &[Buffer], offsets: Vec<u64>) -> Result<Self, Error> {
        let height = arenite_plan::check(buffers, &offsets, &mut check_scratch(buffers))?;
        Ok(Self { offsets, height, lower_bound: live_at_once(buffers)? })
    }
}

fn check_scratch(buffers: &[Buffer]) -> Vec<u8> {
    vec![0; arenite_plan::check_scratch_bytes(buffers.len())]
}

/// The most bytes that are live at one time.
///
/// # Errors
/// If the problem is past a limit.
pub fn live_at_once(buffers: &[Buffer]) -> Result<u64, Error> {
    arenite_plan::lower_bound(buffers, &mut check_scratch(buffers))
}

/// Finds a layout. The search stops at the first within `capacity`, and returns its best if it finds
/// none. It tells `progress` how it is doing, and what share of its `effort` it has spent.
///
/// # Errors
/// If the problem is past a limit.
pub fn plan(
    buffers: &[Buffer],
    method: Method,
    capacity: Option<u64>,
    effort: Option<u64>,
    mut progress: impl FnMut(Outcome, f64),
) -> Result<Layout, Error> {
    let (mut offsets, mut proved) = (vec![0; buffers.len()], 0);
    let scratch_for = |planner: &dyn Planner| vec![0; planner.scratch_bytes(buffers.len())];
    match method {
        Method::Linear => {
            _ = Linear.plan(buffers, &mut offsets, capacity, &mut scratch_for(&Linear))?
        }
        Method::Greedy => {
            _ = Greedy.plan(buffers, &mut offsets, capacity, &mut scratch_for(&Greedy))?
        }
        Method::Search => {
            let effort = effort.unwrap_or(capacity.map_or(EFFORT_TO_MINIMISE, |_| EFFORT_TO_FIT));
            let search = Search::new().with_effort(effort);
            let report = |outcome: Outcome| {
                progress(outcome, (outcome.steps() as f64 / effort as f64).min(1.0))
            };
            proved = search
                .solve(buffers, &mut offsets, capacity, &mut scratch_for(&search), report)?
                .lower_bound();
        }
    }
    let layout = Layout::checked(buffers, offsets)?;
    Ok(Layout { lower_bound: layout.lower_bound.max(proved), ..layout })
}
