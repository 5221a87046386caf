//! What a model must be to have an accuracy.

use crate::error::{Error, Result};
use crate::{Interface, Port, classes};

/// The confusion matrix has the square of this.
const MOST_CLASSES: usize = 4096;

/// A model with one input, and an output that has a score for each class. An output with a single
/// value is the probability of the second of two classes.
#[derive(Clone, Debug)]
pub struct Classifier {
    pub(super) input: Port,
    pub(super) position: usize,
    output: Port,
}

impl Classifier {
    /// `output` is the position of the scores, which a model with one output need not be told.
    ///
    /// # Errors
    /// If the model is no such classifier, or has more than 4,096 classes.
    pub fn new(interface: &Interface, output: Option<usize>) -> Result<Self> {
        let refusal = |cause: String| Err(Error::NoClassifier { cause });
        let [input] = &interface.inputs[..] else {
            return refusal(format!("it has {} inputs; use `arenite run`", interface.inputs.len()));
        };
        let outputs = interface.outputs.len();
        let position =
            output.or((outputs == 1).then_some(0)).filter(|&position| position < outputs);
        let Some(position) = position else {
            return refusal(format!(
                "it has {outputs} outputs; choose the scores with --scores, from 0"
            ));
        };
        let output = interface.outputs[position].clone();
        if output.elements() != classes::count(&output)
            || !(1..=MOST_CLASSES).contains(&output.elements())
        {
            let shape = &output.shape;
            return refusal(format!(
                "its output {shape:?} is not one vector of up to {MOST_CLASSES} scores; use `arenite run`"
            ));
        }
        Ok(Self { input: input.clone(), position, output })
    }

    /// How many classes it tells apart.
    pub fn classes(&self) -> usize {
        self.output.elements().max(2)
    }

    /// The classes for this output, from the likeliest on.
    pub(super) fn ranking(&self, output: &[u8]) -> Result<Vec<usize>> {
        match self.output.reals(output)[..] {
            // A logit changes class at 0, so its accuracy would be wrong.
            [score] if !classes::PROBABILITIES.contains(&score) => Err(Error::NoClassifier {
                cause: format!(
                    "its only score is {}, which is no probability; export it with its last sigmoid",
                    score as f32
                ),
            }),
            [second] => Ok(classes::order(&[0.5, second])),
            ref scores => Ok(classes::order(scores)),
        }
    }
}
