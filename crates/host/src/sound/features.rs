//! Turning samples into the frames that a model takes.

use arenite::TensorType::{Float32, Int8, Int16, Uint8, Uint16};
use arenite_audio::FrontEnd;

use crate::error::{Error, FileError, Result};
use crate::files::Encoder;
use crate::{Frame, Interface, LoadedModel, Port, values};

/// What stands between the samples and a model.
#[derive(Debug)]
#[non_exhaustive]
pub enum Features {
    /// The micro front end.
    Micro,
    /// A model that maps a window of samples to one frame.
    Preprocessor(Box<LoadedModel>),
    /// Nothing: the model takes the samples themselves.
    Samples,
}

/// [`Features`] that are fitted to a model's input.
pub(super) struct Extractor {
    source: Source,
    /// Makes the stored values of the model's input.
    encoder: Encoder,
    /// The samples that a frame describes, and those from one frame to the next.
    pub window: usize,
    pub step: usize,
    /// The values in a frame.
    pub frame_len: usize,
}

enum Source {
    Micro(Box<FrontEnd>),
    Windows { pending: Vec<i16>, preprocessor: Option<Box<Preprocessor>> },
}

struct Preprocessor {
    model: LoadedModel,
    frame: Frame,
    encoder: Encoder,
    /// Whether its output and the model's input both say what their values stand for.
    gives_reals: bool,
}

/// The one input of a model that listens.
pub(super) fn only_input<'a>(interface: &'a Interface, role: &str) -> Result<&'a Port> {
    match &interface.inputs[..] {
        [input] if input.elements() > 0 => Ok(input),
        inputs => Err(Error::sound(format_args!(
            "the {role} has {} inputs, and sound fills one that is not empty; pass arrays instead",
            inputs.len()
        ))),
    }
}

fn has_reals(port: &Port) -> bool {
    port.quantizer.is_some() || port.element_type == Float32
}

/// Samples are stored as they are in plain `int16`, and otherwise stand for -1 to 1.
fn sample_encoder(port: &Port, role: &str) -> Result<Encoder> {
    match port.element_type {
        _ if has_reals(port) => Ok(Encoder::real(port)),
        Int16 => Ok(Encoder::stored(port)),
        other => Err(Error::sound(format_args!(
            "the {role} takes {other} with no scale, and samples need int16, float32 or a quantized \
             input; check which model takes the samples"
        ))),
    }
}

fn encode_samples(
    encoder: &mut Encoder,
    port: &Port,
    samples: &[i16],
    bytes: &mut Vec<u8>,
) -> Result<()> {
    let unit = if has_reals(port) { 1.0 / 32768.0 } else { 1.0 };
    encode(encoder, samples.iter().map(|&sample| f64::from(sample) * unit), bytes)
}

fn encode(
    encoder: &mut Encoder,
    numbers: impl IntoIterator<Item = f64>,
    bytes: &mut Vec<u8>,
) -> Result<()> {
    let mut numbers = numbers.into_iter();
    numbers.try_for_each(|number| encoder.encode(number, bytes)).map_err(|cause: FileError| {
        Error::sound(format_args!("{cause}; check that the preprocessor belongs to the model"))
    })
}

impl Extractor {
    /// `step` is in samples.
    pub(super) fn new(features: Features, step: usize, input: &Port) -> Result<Self> {
        let windows = |preprocessor| Source::Windows { pending: Vec::new(), preprocessor };
        let (source, encoder, window, frame_len) = match features {
            Features::Micro => {
                if !has_reals(input) {
                    return Err(Error::sound(format_args!(
                        "the model takes {} with no scale, so features cannot be quantized for it; \
                         pass its --preprocessor, or --front-end none if it takes samples",
                        input.element_type
                    )));
                }
                let front_end = Box::new(FrontEnd::with_step(step).map_err(Error::sound)?);
                (
                    Source::Micro(front_end),
                    Encoder::real(input),
                    FrontEnd::WINDOW,
                    FrontEnd::CHANNELS,
                )
            }
            Features::Preprocessor(model) => {
                let preprocessor = Preprocessor::new(*model, input)?;
                let Interface { inputs, outputs } = preprocessor.model.interface();
                let (window, frame_len) = (inputs[0].elements(), outputs[0].elements());
                let encoder = if preprocessor.gives_reals {
                    Encoder::real(input)
                } else {
                    Encoder::stored(input)
                };
                (windows(Some(Box::new(preprocessor))), encoder, window, frame_len)
            }
            Features::Samples => {
                (windows(None), sample_encoder(input, "model")?, input.elements(), input.elements())
            }
        };
        if !(1..=window).contains(&step) {
            return Err(Error::sound(format_args!(
                "frames of {window} samples cannot be {step} apart; choose another --step"
            )));
        }
        Ok(Self { source, encoder, window, step, frame_len })
    }

    /// Takes samples, and appends the frames that they complete, as `input` stores them.
    pub(super) fn push(
        &mut self,
        mut samples: &[i16],
        input: &Port,
        frames: &mut Vec<u8>,
    ) -> Result<()> {
        match &mut self.source {
            Source::Micro(front_end) => {
                while let Some(features) = front_end.next_frame(&mut samples) {
                    let real = |feature| f64::from(f32::from(feature) * FrontEnd::FEATURE_UNIT);
                    encode(&mut self.encoder, features.map(real), frames)?;
                }
            }
            Source::Windows { pending, preprocessor } => {
                pending.extend(samples);
                let windows = pending.windows(self.window).step_by(self.step);
                let used = windows.len() * self.step;
                for window in windows {
                    match preprocessor {
                        Some(model) => encode(&mut self.encoder, model.run(window)?, frames)?,
                        None => encode_samples(&mut self.encoder, input, window, frames)?,
                    }
                }
                pending.drain(..used);
            }
        }
        Ok(())
    }

    /// Says once that features have been clipped, unless they are the front end's, whose loudest
    /// always are.
    pub(super) fn take_warning(&mut self) -> Option<String> {
        self.encoder.take_warning().filter(|_| !matches!(self.source, Source::Micro(_)))
    }

    pub(super) fn reset(&mut self) {
        match &mut self.source {
            Source::Micro(front_end) => front_end.reset(),
            Source::Windows { pending, preprocessor } => {
                pending.clear();
                preprocessor.iter_mut().for_each(|preprocessor| preprocessor.model.reset());
            }
        }
    }
}

impl Preprocessor {
    fn new(model: LoadedModel, consumer: &Port) -> Result<Self> {
        let interface = model.interface();
        let encoder = sample_encoder(only_input(interface, "preprocessor")?, "preprocessor")?;
        let [output] = &interface.outputs[..] else {
            return Err(Error::sound(format_args!(
                "the preprocessor has {} outputs; pass one that gives only a frame",
                interface.outputs.len()
            )));
        };
        let gives_reals = has_reals(output) && has_reals(consumer);
        let is_number = matches!(output.element_type, Int8 | Uint8 | Int16 | Uint16 | Float32);
        if !(gives_reals || is_number && output.element_type == consumer.element_type) {
            return Err(Error::sound(format_args!(
                "the preprocessor gives {} and the model takes {}, and no scale relates them; pass \
                 the preprocessor that belongs to the model",
                output.element_type, consumer.element_type
            )));
        }
        Ok(Self { frame: Frame::new(interface)?, encoder, gives_reals, model })
    }

    fn run(&mut self, window: &[i16]) -> Result<Vec<f64>> {
        let input = &mut self.frame.inputs[0];
        input.clear();
        encode_samples(&mut self.encoder, &self.model.interface().inputs[0], window, input)?;
        self.model.run(&mut self.frame)?;
        let (port, bytes) = (&self.model.interface().outputs[0], &self.frame.outputs[0]);
        Ok(if self.gives_reals {
            port.reals(bytes)
        } else {
            values::decode(port.element_type, bytes)
        })
    }
}
