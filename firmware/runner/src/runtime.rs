//! All use of the library. Without `RUNTIME` none of it is linked, which is the baseline for `code`.

use core::{array, hint::black_box, ops::Range};

use arenite::audit::Step;
use arenite::{Arena, Goal, Input, Io, Model, Observer, Output, Progress, Single, Tiered};
use board::{Cost, Instant};

use crate::host::lend;
use crate::protocol::{Job, PORTS, REFUSED, STEPS};

#[cfg(generated)]
include!(env!("RUNNER_CHOICES"));
#[cfg(not(generated))]
include!("choices.rs");

type Builder = arenite::Builder<'static, 'static, Kernels, Operators>;
type Interpreter = arenite::Interpreter<'static, 'static, Kernels>;

#[derive(Default)]
pub(crate) struct Runtime(Option<Interpreter>);

impl Runtime {
    /// # Safety
    /// It keeps the job's model and memories.
    pub(crate) unsafe fn load(&mut self, job: &Job) {
        if !RUNTIME {
            black_box(job);
            return;
        }
        let memory = |index: usize| {
            // SAFETY: each is lent once.
            let memory = Single::new(unsafe { lend(job.memories[index]) });
            if job.costs[index] == 0 { memory } else { memory.with_cost(job.costs[index]) }
        };
        let arena: &mut dyn Arena<'static> = match MEMORIES {
            1 => &mut memory(0),
            _ => &mut Tiered::<_, MEMORIES>::new(array::from_fn(memory)),
        };
        // SAFETY: it is lent once.
        let model = or_exit(Model::new(unsafe { lend(job.model) }));
        let builder = arenite::Interpreter::builder(model).backend(Kernels).operators();
        let builder = configure(builder);
        let slot = &mut self.0;
        or_exit(if PREPARED {
            builder.build_prepared_into(slot, arena)
        } else {
            let goal = if job.goal == 0 { Goal::Speed } else { Goal::Ram };
            let builder = builder
                .goal(goal)
                .io([Io::Arena, Io::Caller, Io::Rows, Io::Streams][job.io as usize]);
            match PLANS_APART {
                // SAFETY: it is lent once.
                true => builder.build_with_planning_into(
                    slot,
                    arena,
                    &mut Single::new(unsafe { lend(job.planning) }),
                ),
                false => builder.build_into(slot, arena),
            }
        });
    }

    pub(crate) fn arena(&self) -> usize {
        self.0.as_ref().filter(|_| RUNTIME).map_or(0, |model| model.needs().total())
    }

    /// Measures one inference. As for TFLM, filling and reading tensors in the arena is not counted.
    ///
    /// # Safety
    /// It borrows the job's inputs and outputs.
    pub(crate) unsafe fn infer(
        &mut self,
        job: &Job,
        is_first: bool,
        steps: Option<&mut [u64; STEPS]>,
    ) -> Cost {
        // SAFETY: each is lent once.
        let sources: [&[u8]; PORTS] = array::from_fn(|index| unsafe { &*lend(job.inputs[index]) });
        // SAFETY: the same.
        let target = |index: usize| unsafe { lend(job.outputs[index]) };
        let mut stopwatch = steps.map(|steps| Stopwatch { steps, start: Instant::default() });
        let Some(model) = self.0.as_mut().filter(|_| RUNTIME) else {
            black_box((sources, stopwatch));
            return board::measure(&mut || ());
        };

        let (mut inputs, mut row_bytes) = ([Input::none(); PORTS], [0; PORTS]);
        let mut outputs: [_; PORTS] = array::from_fn(|index| Output::bytes(target(index)));
        let (input_count, in_arena) = (model.input_count().min(PORTS), job.io == 0);
        let output_count = if in_arena { 0 } else { model.output_count().min(PORTS) };
        for index in usize::from(SLIDES)..input_count {
            if in_arena {
                copy(sources[index], or_exit(model.input_bytes_mut(index)));
            } else if let Some(bytes) =
                BY_ROWS.then(|| or_exit(model.input_info(index)).row_bytes()).flatten()
            {
                row_bytes[index] = bytes;
            } else {
                inputs[index] = Input::bytes(sources[index]);
            }
        }
        let old =
            if is_first { 0 } else { sources[0].len().saturating_sub(job.hop_bytes as usize) };
        let cost = board::measure(&mut || {
            if SLIDES {
                or_exit(model.slide(Input::bytes(&sources[0][old..])));
            }
            let (inputs, outputs) = (&inputs[..input_count], &mut outputs[..output_count]);
            let mut inference = or_exit(model.start(inputs, outputs));
            if let Some(stopwatch) = &mut stopwatch {
                inference = inference.observed_by(stopwatch);
            }
            while BY_ROWS
                && let Progress::NeedsRow { input, row, .. } = or_exit(inference.step(u64::MAX))
            {
                let bytes = &sources[input][row * row_bytes[input]..][..row_bytes[input]];
                or_exit(inference.push_row(input, Input::bytes(bytes)));
            }
            or_exit(inference.finish());
        });
        for index in output_count..model.output_count().min(PORTS) {
            copy(or_exit(model.output_bytes(index)), target(index));
        }
        cost
    }
}

fn copy(from: &[u8], to: &mut [u8]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

#[inline(always)]
fn or_exit<T, E>(outcome: Result<T, E>) -> T {
    match outcome {
        Ok(value) => value,
        Err(ref error) => refuse(error),
    }
}

/// The host words the error: text would count as code here.
#[inline(never)]
fn refuse<E>(error: &E) -> ! {
    // It stays whole, as in firmware that reports it.
    black_box(error);
    board::exit(REFUSED)
}

struct Stopwatch<'a> {
    steps: &'a mut [u64; STEPS],
    start: Instant,
}

impl Observer for Stopwatch<'_> {
    fn begin(&mut self, _: Step<'_>, _: Range<usize>) {
        self.start = Instant::now();
    }

    fn end(&mut self, step: Step<'_>) {
        let end = Instant::now();
        if let Some(total) = self.steps.get_mut(step.index()) {
            *total += end.since(self.start);
        }
    }
}
