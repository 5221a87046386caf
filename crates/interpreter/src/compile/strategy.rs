//! The parts of the compiler that firmware chooses at build time. It links only its own choice.

use arenite_plan::{Linear, Planner};

use super::carve::Bytes;
use super::job::Job;
use super::lower::{Catalog, Lowered, OfflinePlan};
use super::search::{Trials, WorkSize, search, small};
use crate::error::Error;
use crate::options::{Goal, Io};

/// The operators that are linked, and the strategy.
pub(crate) trait Toolchain: Catalog {
    fn strategy(&self) -> &'static dyn Strategy;
}

/// Leaves a plan scheduled and placed.
type Decide = fn(&mut Trials<'_, '_>, Goal) -> Result<(), Error>;

/// Decides when each node runs, and where each buffer lies.
pub(crate) trait Strategy {
    /// Refuses the options that it cannot keep.
    fn check_options(&self, _: &Job<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// Checks the plan that TFLM's tools may have left in the file.
    fn check_offline_plan(&self, _: &Job<'_>, _work: &mut Bytes) -> Lowered {
        Ok(())
    }

    /// The bytes that it decides in.
    fn work_bytes(&self, job: &Job<'_>, size: &WorkSize) -> u64;

    fn planner<'a>(&self, job: &Job<'a>) -> &'a dyn Planner;

    /// The caller calls it, which spares the stack a frame under the search.
    fn decider(&self) -> Decide;
}

/// Searches among orders, schedules and placements.
pub(crate) struct Searching;

impl Strategy for Searching {
    fn check_offline_plan(&self, job: &Job<'_>, work: &mut Bytes) -> Lowered {
        OfflinePlan::of(job.model).map_or(Ok(()), |plan| plan.check(work))
    }

    fn work_bytes(&self, job: &Job<'_>, size: &WorkSize) -> u64 {
        size.bytes(job.planner())
    }

    fn planner<'a>(&self, job: &Job<'a>) -> &'a dyn Planner {
        job.planner()
    }

    fn decider(&self) -> Decide {
        search
    }
}

/// Runs layer by layer, in little code.
pub(crate) struct Layers;

impl Strategy for Layers {
    fn check_options(&self, Job { options, .. }: &Job<'_>) -> Result<(), Error> {
        let require =
            |holds, what| if holds { Ok(()) } else { Err(Error::NeedsFullCompiler(what)) };
        require(options.hints.is_empty(), "hints")?;
        require(options.planner.is_none(), "a planner")?;
        require(matches!(options.io(), Io::Arena | Io::Caller), "rows or streams")?;
        require(options.slide == 0, "a sliding input")
    }

    fn work_bytes(&self, _: &Job<'_>, size: &WorkSize) -> u64 {
        small::work_bytes(size)
    }

    /// It packs buffers itself, so it names the planner that has the least code.
    fn planner<'a>(&self, _: &Job<'a>) -> &'a dyn Planner {
        &Linear
    }

    fn decider(&self) -> Decide {
        small::lay_out
    }
}
