//! The planner that searches: [`Greedy`], then [`polish`], then the exact [`Solver`].

mod board;
mod choice;
mod job;
mod polish;
mod solver;

use self::job::Job;
pub use self::job::Outcome;
use self::solver::{Answer, Solver};
use crate::buffer::validate;
use crate::scratch::{Carver, require};
use crate::{Buffer, Error, Greedy, Planner, lower_bound};

/// The lowest layout, with a proof, or else the best that a fixed effort finds.
///
/// It starts from [`Greedy`]'s layout, so it is never worse. It takes 196 bytes of scratch for each
/// buffer and 2,024 more, and little stack. The same problem and effort give the same layout on
/// every target.
///
/// ```
/// use arenite_plan::{Buffer, Search};
///
/// // Alignment wastes a byte here, and the search proves that it has to.
/// let buffers = [Buffer::new(3, 0..2).with_alignment(4), Buffer::new(3, 1..3).with_alignment(4)];
/// let outcome = Search::new().solve(&buffers, &mut [0; 2], None, &mut [0; 4096], |_| {})?;
/// assert_eq!((outcome.height(), outcome.is_optimal()), (7, true));
/// # Ok::<(), arenite_plan::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Search {
    effort: u64,
}

impl Default for Search {
    fn default() -> Self {
        Self::new()
    }
}

impl Search {
    /// A search with an effort of ten million steps.
    pub const fn new() -> Self {
        Self { effort: 10_000_000 }
    }

    /// Sets the steps after which it gives up. A step is about one look at one table entry.
    ///
    /// [`Greedy`]'s work is not counted, and a pass over the buffers that has begun is finished.
    #[must_use]
    pub const fn with_effort(self, steps: u64) -> Self {
        Self { effort: steps }
    }

    /// Plans as [`Planner::plan`] does, and also says what was proved.
    ///
    /// With a `capacity`, it stops at the first layout that fits, or at the proof that none does.
    /// `progress` is called often, so it should be quick. Whatever the outcome, `offsets` holds a
    /// valid layout afterwards.
    ///
    /// # Errors
    /// The scratch is too short, `offsets` is not as long as `buffers`, or the problem is too large.
    pub fn solve(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        capacity: Option<u64>,
        scratch: &mut [u8],
        mut progress: impl FnMut(Outcome),
    ) -> Result<Outcome, Error> {
        validate(buffers, offsets.len())?;
        require(scratch, self.scratch_bytes(buffers.len()))?;
        let lower_bound = lower_bound(buffers, scratch)?;
        let height = Greedy.plan(buffers, offsets, capacity, scratch)?;
        let best = Outcome { height, lower_bound, steps: 0 };
        let mut job = Job { buffers, offsets, capacity, best, progress: &mut progress };
        job.spend(0);
        if !job.is_settled() {
            polish::run(&mut job, self.effort / 2, Carver::new(scratch));
        }
        if !job.is_settled() {
            narrow(&mut job, self.effort, Carver::new(scratch));
        }
        Ok(job.best)
    }
}

impl Planner for Search {
    fn scratch_bytes(&self, buffers: usize) -> usize {
        const { assert!(solver::BYTES_PER_BUFFER >= polish::BYTES_PER_BUFFER) };
        let fixed = solver::FIXED_BYTES + Carver::SLACK;
        buffers.saturating_mul(solver::BYTES_PER_BUFFER).saturating_add(fixed)
    }

    fn plan(
        &self,
        buffers: &[Buffer],
        offsets: &mut [u64],
        capacity: Option<u64>,
        scratch: &mut [u8],
    ) -> Result<u64, Error> {
        Ok(self.solve(buffers, offsets, capacity, scratch, |_| {})?.height)
    }
}

/// Asks the solver about one height after another, until the bound and the layout meet.
///
/// A tight height prunes hardest, so each round tries the goal first. Without a capacity, it then
/// bisects up to the best layout. What a round cannot decide, the next tries for longer.
fn narrow(job: &mut Job<'_>, effort: u64, scratch: Carver<'_>) {
    let mut solver = Solver::new(job.buffers, scratch);
    let unit = solver.unit();
    let mut allowance = solver.steps_of_one_descent().saturating_mul(4);
    while solver.steps_of_one_descent() <= effort.saturating_sub(job.best.steps) {
        let mut target = job.goal();
        let mut untried = target;
        while untried < job.best.height {
            let left = effort.saturating_sub(job.best.steps);
            let before = job.best;
            let mut tick =
                |steps| (job.progress)(Outcome { steps: before.steps + steps, ..before });
            let (answer, steps) = solver.fit(target, allowance.min(left), job.offsets, &mut tick);
            job.measure();
            if answer != Answer::Fits {
                untried = (target / unit + 1) * unit;
            }
            if answer == Answer::Infeasible {
                job.best.lower_bound = untried.min(job.best.height);
            }
            job.spend(steps);
            if job.is_settled() || job.best.steps >= effort {
                return;
            }
            if job.capacity.is_some() {
                break;
            }
            target = untried.midpoint(job.best.height - 1);
        }
        allowance = allowance.saturating_mul(2);
    }
}
