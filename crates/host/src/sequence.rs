//! Runs any number of inferences in constant memory, on several threads where they are independent.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use crate::error::{Error, Result};
use crate::files::{InputFiles, Origin};
use crate::{Frame, LoadedModel, Setup};

/// Each thread loads the model anew, which pays only for this many inferences.
const LEAST_FOR_A_THREAD: u64 = 4;

/// A thread takes up to this many inferences at once, or as many as fill these bytes.
const BATCH: u64 = 64;
const BATCH_BYTES: usize = 1 << 18;

/// When a model's state is put back as it was after loading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reset {
    /// It is carried through all inferences.
    Never,
    /// Before the first inference of each file.
    EachFile,
    /// Before each inference.
    EachInference,
}

impl LoadedModel {
    /// Runs every inference that `inputs` has, as [`run_sequence`](Self::run_sequence) does.
    ///
    /// # Errors
    /// The first of a file, `write` or an inference.
    pub fn run_files<E: From<Error>>(
        &mut self,
        inputs: &mut InputFiles,
        reset: Reset,
        threads: Option<NonZeroUsize>,
        mut write: impl FnMut(&Frame, Origin) -> Result<(), E>,
    ) -> Result<(), E> {
        let (interface, count) = (&self.interface().clone(), inputs.count());
        if !self.has_state() {
            let under_way = RefCell::new(VecDeque::new());
            let read = |frame: &mut Frame| {
                under_way.borrow_mut().push_back(inputs.read(frame, interface)?);
                Ok(())
            };
            let write = |frame: &Frame| {
                write(frame, under_way.borrow_mut().pop_front().unwrap_or_default())
            };
            return self.run_sequence(count, threads, read, write);
        }
        let mut frame = Frame::new(interface)?;
        (0..count).try_for_each(|_| {
            let origin = inputs.read(&mut frame, interface)?;
            if reset == Reset::EachInference || (reset == Reset::EachFile && origin.index == 0) {
                self.reset();
            }
            self.run(&mut frame)?;
            write(&frame, origin)
        })
    }

    /// Runs `count` inferences. On this thread and in order, `read` fills the inputs of each, and
    /// `write` takes its outputs.
    ///
    /// A model without state runs on up to `threads` threads, by default one for each core. Inputs
    /// are then read some way ahead of the outputs.
    ///
    /// # Errors
    /// The first of `read`, `write` or an inference.
    pub fn run_sequence<E: From<Error>>(
        &mut self,
        count: u64,
        threads: Option<NonZeroUsize>,
        mut read: impl FnMut(&mut Frame) -> Result<(), E>,
        mut write: impl FnMut(&Frame) -> Result<(), E>,
    ) -> Result<(), E> {
        // Asking the system for its cores takes longer than a small inference.
        let useful = count / LEAST_FOR_A_THREAD;
        let threads = threads.or_else(|| (useful > 1).then(thread::available_parallelism)?.ok());
        let threads = threads.map_or(1, |threads| threads.get() as u64).min(useful);
        if threads > 1 && !self.has_state() {
            return self.in_parallel(count, threads, read, write);
        }
        let mut frame = Frame::new(self.interface())?;
        (0..count).try_for_each(|_| {
            read(&mut frame)?;
            self.run(&mut frame)?;
            write(&frame)
        })
    }

    /// Batches go to the threads in turn, and come back in the same order.
    fn in_parallel<E: From<Error>>(
        &self,
        count: u64,
        threads: u64,
        mut read: impl FnMut(&mut Frame) -> Result<(), E>,
        mut write: impl FnMut(&Frame) -> Result<(), E>,
    ) -> Result<(), E> {
        let (setup, interface) = (self.setup(), self.interface());
        let ports = interface.inputs.iter().chain(&interface.outputs);
        let frames_that_fit = BATCH_BYTES / ports.map(|port| port.bytes).sum::<usize>().max(1);
        let batch = BATCH.min(frames_that_fit as u64).min(count / threads).max(1);
        thread::scope(|scope| {
            let mut workers = Vec::new();
            for _ in 0..threads {
                let ((give, take), (answer, answers)) = (mpsc::channel(), mpsc::channel());
                let work = move || {
                    if let Err(error) = serve(setup, &take, &answer) {
                        _ = answer.send(Err(error));
                    }
                };
                let spawned = thread::Builder::new().spawn_scoped(scope, work);
                spawned.map_err(|cause| Error::NoThread { cause })?;
                workers.push((give, answers));
            }

            let (batches, ahead) = (count.div_ceil(batch), 2 * threads);
            for turn in 0..batches + ahead {
                let (give, answers) = &workers[(turn % threads) as usize];
                let mut frames = Vec::new();
                if turn >= ahead {
                    // A thread ends unanswered only if it panics, which the scope passes on.
                    let Ok(answer) = answers.recv() else { break };
                    frames = answer?;
                    frames.iter().try_for_each(&mut write)?;
                }
                if turn < batches {
                    let length = batch.min(count - turn * batch) as usize;
                    frames.truncate(length);
                    while frames.len() < length {
                        frames.push(Frame::new(interface)?);
                    }
                    frames.iter_mut().try_for_each(&mut read)?;
                    // A thread that has failed says why when its answer is due.
                    _ = give.send(frames);
                }
            }
            Ok(())
        })
    }
}

/// Loads the model, and runs each batch that arrives.
fn serve(
    setup: &Setup,
    batches: &Receiver<Vec<Frame>>,
    answers: &Sender<Result<Vec<Frame>>>,
) -> Result<()> {
    let mut model = LoadedModel::new(setup)?;
    for mut frames in batches {
        frames.iter_mut().try_for_each(|frame| model.run(frame))?;
        _ = answers.send(Ok(frames));
    }
    Ok(())
}
