//! Runs any number of inferences in constant memory, on several threads where they are independent.

use std::num::NonZeroUsize;
use std::sync::mpsc;
use std::thread;

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use super::outputs::Outputs;
use crate::frame::{Frame, Interface};
use crate::input::Inputs;
use crate::setup::{Loaded, Setup};

/// Each thread loads the model anew, which pays only for this many inferences.
const LEAST_FOR_A_THREAD: u64 = 4;

/// A thread takes up to this many inferences at once, or as many as fill these bytes.
const BATCH: u64 = 64;
const BATCH_BYTES: usize = 1 << 18;

pub(super) fn run(
    setup: &Setup<'_>,
    model: &mut Loaded<'_>,
    threads: Option<NonZeroUsize>,
    inputs: &mut Inputs<'_>,
    outputs: &mut Outputs<'_>,
) -> Result<()> {
    let (interface, count) = (Interface::of(model), inputs.sequence().unwrap_or(1));
    // The bar draws only on a terminal, where a summary would run through it.
    let progress = if count > 1 && !outputs.prints() {
        ProgressBar::new(count)
    } else {
        ProgressBar::hidden()
    };
    let mut write = |frame: &Frame| outputs.write(frame).inspect(|()| progress.inc(1));

    let threads =
        threads.or(thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get) as u64;
    let threads = threads.min(count / LEAST_FOR_A_THREAD);
    let outcome = if threads > 1 && !model.has_state() {
        in_parallel(setup, &interface, (threads, count), inputs, &mut write)
    } else {
        let mut frame = Frame::new(&interface)?;
        (0..count).try_for_each(|_| {
            inputs.read(&mut frame, &interface)?;
            frame.infer(model, &interface, None)?;
            write(&frame)
        })
    };
    progress.finish_and_clear();
    outcome
}

/// Batches go to the threads in turn, and come back in the same order.
fn in_parallel(
    setup: &Setup<'_>,
    interface: &Interface<'_>,
    (threads, count): (u64, u64),
    inputs: &mut Inputs<'_>,
    write: &mut dyn FnMut(&Frame) -> Result<()>,
) -> Result<()> {
    let frame_bytes: usize =
        interface.inputs.iter().chain(&interface.outputs).map(|info| info.bytes()).sum();
    let batch = BATCH.min((BATCH_BYTES / frame_bytes.max(1)) as u64).min(count / threads).max(1);
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for _ in 0..threads {
            let ((give, take), (answer, answers)) =
                (mpsc::channel::<Vec<Frame>>(), mpsc::channel());
            thread::Builder::new()
                .spawn_scoped(scope, move || {
                    let served = setup.load(|model, _| {
                        take.iter().try_for_each(|mut frames| {
                            frames
                                .iter_mut()
                                .try_for_each(|frame| frame.infer(model, interface, None))?;
                            _ = answer.send(Ok(frames));
                            Ok(())
                        })
                    });
                    _ = served.map_err(|error| answer.send(Err(error)));
                })
                .context("cannot start a thread; ask for fewer with --threads")?;
            workers.push((give, answers));
        }

        let (batches, ahead) = (count.div_ceil(batch), 2 * threads);
        for turn in 0..batches + ahead {
            let (give, answers) = &workers[(turn % threads) as usize];
            let mut frames = Vec::new();
            if turn >= ahead {
                frames = answers.recv().context("a thread ended early")??;
                frames.iter().try_for_each(&mut *write)?;
            }
            if turn < batches {
                let length = batch.min(count - turn * batch) as usize;
                frames.truncate(length);
                while frames.len() < length {
                    frames.push(Frame::new(interface)?);
                }
                frames.iter_mut().try_for_each(|frame| inputs.read(frame, interface))?;
                // A thread that has failed says why when its answer is due.
                _ = give.send(frames);
            }
        }
        Ok(())
    })
}
