//! From a model's outputs to detections.

use arenite_audio::Detector;
use serde::Serialize;

use super::Listener;
use crate::classes::PROBABILITIES;
use crate::error::{Error, Result};
use crate::{Frame, Port};

/// When a class counts as heard.
#[derive(Clone, Copy, Debug)]
pub struct Criteria {
    /// The mean probability that it must pass.
    pub cutoff: f32,
    /// How many inferences that mean is taken over.
    pub average: usize,
    /// The seconds for which it is then ignored.
    pub hold_off: f64,
}

/// A class at a moment. The names of the fields are the keys of its JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Detection {
    /// The seconds from the start of the recording.
    pub time: f64,
    /// Its number, from 0.
    pub class: usize,
    /// Its name.
    pub label: String,
    /// Its probability.
    pub score: f32,
}

/// Follows one recording with a [`Detector`] for each class.
#[derive(Clone, Debug)]
pub struct Spotter {
    output: Port,
    classes: Vec<(String, Detector)>,
    /// How often the next scores count. A model without state starts with a whole window, which
    /// may be all that a clip has, so its first scores fill the mean.
    repeats: usize,
    highest: Option<Detection>,
}

impl Spotter {
    /// Without `labels`, classes are called by their numbers.
    ///
    /// # Errors
    /// If the model has not one output with a score for each label, or the average is too long.
    pub fn new(listener: &Listener, criteria: Criteria, labels: &[String]) -> Result<Self> {
        const MOST_CLASSES: usize = 1 << 16;
        let outputs = &listener.model().interface().outputs;
        let fits =
            |count| (1..=MOST_CLASSES).contains(&count) && [0, count].contains(&labels.len());
        let Some(output) =
            outputs.first().filter(|port| outputs.len() == 1 && fits(port.elements()))
        else {
            return Err(Error::sound(format_args!(
                "the model gives {:?}, and detections come from one output with a score for each \
                 label; pass only -o to keep the outputs",
                Vec::from_iter(outputs.iter().map(|port| &port.shape))
            )));
        };
        let hold_off = (criteria.hold_off / listener.period()).round() as u32;
        // ESPHome rounds its cutoff down too.
        let cutoff = (criteria.cutoff * 255.0) as u8;
        let detector = Detector::new(cutoff, criteria.average, hold_off).map_err(Error::sound)?;
        let name = |class| labels.get(class).cloned().unwrap_or_else(|| format!("class {class}"));
        Ok(Self {
            output: output.clone(),
            classes: (0..output.elements()).map(|class| (name(class), detector.clone())).collect(),
            repeats: if listener.model().has_state() { 1 } else { criteria.average },
            highest: None,
        })
    }

    /// The classes that are heard with this inference.
    ///
    /// # Errors
    /// If a score is no probability.
    pub fn push(&mut self, time: f64, frame: &Frame) -> Result<Vec<Detection>> {
        let reals = self.output.reals(frame.outputs.first().map_or(&[], Vec::as_slice));
        let mut heard = Vec::new();
        for (class, ((label, detector), real)) in self.classes.iter_mut().zip(reals).enumerate() {
            if !PROBABILITIES.contains(&real) {
                return Err(Error::sound(format_args!(
                    "the output has {real}, which is no probability; export the model with its last \
                     sigmoid or softmax, or pass only -o to keep the outputs"
                )));
            }
            // A quantized probability has steps of 1/256, so this is its stored value.
            let score = (real * 256.0).round() as u8;
            let detection = |score| Detection {
                time,
                class,
                label: label.clone(),
                score: f32::from(score) / 255.0,
            };
            if self.highest.as_ref().is_none_or(|best| f32::from(score) / 255.0 > best.score) {
                self.highest = Some(detection(score));
            }
            // The mean of a score's copies is that score, however few of them pass the cutoff.
            let hit = (0..self.repeats).find_map(|_| detector.push(score));
            heard.extend(hit.map(|mean| detection(if self.repeats > 1 { score } else { mean })));
        }
        self.repeats = 1;
        Ok(heard)
    }

    /// The highest score of any one inference so far.
    pub fn highest(&self) -> Option<&Detection> {
        self.highest.as_ref()
    }
}
