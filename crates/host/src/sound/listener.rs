//! Running a model along a recording.

use std::fmt;

use arenite_audio::FrontEnd;

use super::features::{Extractor, only_input};
use super::{Features, Recording};
use crate::error::{Error, FileError, Result};
use crate::{Frame, LoadedModel, Port};

/// A model with what feeds it.
///
/// A model with state is *streaming*: it remembers, so each frame is given to it once. Any other
/// sees the latest frames again after each new one.
pub struct Listener {
    model: LoadedModel,
    input: Port,
    extractor: Extractor,
    rate: u32,
    /// The frames in the model's input, and those from one inference to the next.
    frames: usize,
    hop: usize,
}

impl Listener {
    /// `rate` is the model's samples in a second, and `step` the milliseconds between frames.
    ///
    /// # Errors
    /// If the features do not fit the model's input, or the step or the rate does not fit them.
    pub fn new(model: LoadedModel, features: Features, rate: u32, step: u32) -> Result<Self> {
        if matches!(features, Features::Micro) && rate != FrontEnd::SAMPLE_RATE {
            return Err(Error::sound(
                "the micro front end takes 16,000 Hz; leave out --sample-rate",
            ));
        }
        let input = only_input(model.interface(), "model")?.clone();
        let step = (u64::from(step) * u64::from(rate) / 1000).try_into().unwrap_or(usize::MAX);
        let extractor = Extractor::new(features, step, &input)?;

        // Frames follow one another, so some of the last axes must hold exactly one. A flat input
        // does not say.
        let (len, axes) = (extractor.frame_len, crate::values::axes(&input.shape));
        let holds_one = |first| axes[first..].iter().product::<u64>() == len as u64;
        let is_flat = axes.len() <= 1 && input.elements().is_multiple_of(len);
        if !is_flat && !(0..axes.len()).any(holds_one) {
            return Err(Error::sound(format_args!(
                "the model takes {:?}, which is not frames of {len} features; pass the \
                 --preprocessor that it was trained with, or --front-end none if it takes samples",
                input.shape
            )));
        }
        let frames = input.elements() / len;
        let hop = if model.has_state() { frames } else { 1 };
        Ok(Self { model, input, extractor, rate, frames, hop })
    }

    /// The model.
    pub fn model(&self) -> &LoadedModel {
        &self.model
    }

    /// The seconds from one inference to the next.
    pub fn period(&self) -> f64 {
        (self.hop * self.extractor.step) as f64 / f64::from(self.rate)
    }

    /// Starts afresh, and calls `hear` after each inference with the time, in seconds, of the last
    /// sample that went into it. A recording too short for one is followed by silence.
    ///
    /// # Errors
    /// If the recording is damaged or empty, an operator fails, or `hear` does.
    pub fn listen<E: From<Error>>(
        &mut self,
        mut recording: Recording,
        mut hear: impl FnMut(f64, &Frame) -> Result<(), E>,
    ) -> Result<(), E> {
        self.model.reset();
        self.extractor.reset();
        let (mut frame, mut pending) = (Frame::new(self.model.interface())?, Vec::new());
        let hop_bytes = self.input.bytes / self.frames * self.hop;
        let first_end = self.extractor.window + (self.frames - 1) * self.extractor.step;
        let (mut taken, mut end) = (0, first_end);
        loop {
            let samples = match recording.read()? {
                Some(samples) => samples,
                None if taken == 0 => {
                    let cause = FileError::contents(
                        "it has no samples, or its recorder stopped before counting them in the \
                         header; record it again, or repair it in a sound editor",
                    );
                    return Err(Error::read(recording.path(), cause).into());
                }
                None if taken < first_end => {
                    recording.tell("it is shorter than the model's input, so silence is added");
                    vec![0; first_end - taken]
                }
                None => return Ok(()),
            };
            taken += samples.len();
            // A step at a time, since a frame can be far larger than its step.
            for samples in samples.chunks(self.extractor.step) {
                self.extractor.push(samples, &self.input, &mut pending)?;
                self.extractor.take_warning().inspect(|warning| recording.tell(warning));
                if let Some(input) = pending.get(..self.input.bytes) {
                    frame.inputs[0].copy_from_slice(input);
                    pending.drain(..hop_bytes);
                    self.model.run(&mut frame)?;
                    hear(end as f64 / f64::from(self.rate), &frame)?;
                    end += self.hop * self.extractor.step;
                }
            }
        }
    }
}

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener").field("model", &self.model).finish_non_exhaustive()
    }
}
