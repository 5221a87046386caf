//! `arenite run` on recordings.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use arenite_flags::{LoadFlags, notify};
use arenite_host::files::{self, HeldOutputs};
use arenite_host::markup::for_terminal;
use arenite_host::sound::{
    Criteria, Detection, Features, Listener, Manifest, Recording, SAMPLE_RATES, Spotter,
};
use arenite_host::{LoadedModel, ModelFile, Options, Purpose, Setup, labels};
use serde::Serialize;

use super::boxes::share;
use crate::streams;

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Sound")]
pub(super) struct SoundFlags {
    /// An ESPHome wake word's .json, which sets the label and the defaults below. It can also stand
    /// in for MODEL. Any of these flags means that the inputs are WAV files
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,

    /// A .tflite file that turns a window of samples into a frame of features
    #[arg(long, value_name = "FILE")]
    preprocessor: Option<PathBuf>,

    /// What else makes the features [default: micro, or none for a model with signal operators]
    #[arg(long, value_name = "NAME", conflicts_with = "preprocessor")]
    front_end: Option<FrontEnd>,

    /// The rate that the model is trained on, to which recordings are converted [default: 16000]
    #[arg(long, value_name = "HZ", value_parser = sample_rate)]
    sample_rate: Option<u32>,

    /// The time from one frame to the next [default: 20, or 10 for a model with state that takes
    /// the micro front end]
    #[arg(long, value_name = "MS")]
    step: Option<u32>,

    /// The mean probability above which a class is heard [default: 0.8]
    #[arg(long, value_name = "SCORE", value_parser = share)]
    cutoff: Option<f32>,

    /// How many inferences that mean is taken over [default: 5]
    #[arg(long, value_name = "N")]
    average: Option<usize>,

    /// How long a class is ignored after it is heard [default: 1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    hold_off: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum FrontEnd {
    Micro,
    None,
}

fn sample_rate(text: &str) -> Result<u32> {
    let rate = text.parse().ok().filter(|rate| SAMPLE_RATES.contains(rate));
    rate.context("a rate is a whole number from 1000 to 384000")
}

fn seconds(text: &str) -> Result<f64> {
    text.parse().ok().filter(|seconds| *seconds >= 0.0).context("a time is a number of 0 or more")
}

/// What the rest of the command line asks for.
pub(super) struct Request<'a> {
    pub load: &'a LoadFlags,
    pub recordings: &'a [PathBuf],
    pub outputs: &'a [PathBuf],
    pub labels: Option<&'a PathBuf>,
    pub is_json: bool,
}

/// What was heard in one file. The names of the fields are the keys of its JSON.
#[derive(Serialize)]
struct Heard {
    file: String,
    detections: Vec<Detection>,
    highest: Option<Detection>,
}

impl SoundFlags {
    pub(super) fn are_wanted(&self, model: &Path, inputs: &[PathBuf]) -> bool {
        *self != Self::default()
            || Manifest::is_named(model)
            || inputs.iter().any(|path| Recording::is_named(path))
    }

    pub(super) fn run(&self, request: &Request<'_>) -> Result<()> {
        let Request { recordings, outputs, is_json, .. } = *request;
        ensure!(!recordings.is_empty(), "there is nothing to listen to; pass a WAV file with -i");
        let (manifest, load) = self.manifest(request.load)?;
        let read = recordings.iter().chain(&self.preprocessor).chain(&self.manifest);
        files::require_apart(outputs, read.chain(request.labels).chain(load.files()))?;
        let mut listener = self.listener(&load, manifest.as_ref())?;

        let interface = listener.model().interface();
        let mut held =
            (!outputs.is_empty()).then(|| HeldOutputs::new(outputs, interface)).transpose()?;
        let detects = held.is_none() || is_json || manifest.is_some() || request.labels.is_some();
        let spotter = detects.then(|| self.spotter(&listener, manifest.as_ref(), request.labels));
        let spotter = spotter.transpose()?;

        let (mut out, mut all) = (streams::beside(outputs), Vec::new());
        for path in recordings {
            let file = path.display().to_string();
            let place = if recordings.len() > 1 { format!("{file}: ") } else { String::new() };
            let mut say = |text: String| match is_json {
                true => Ok(()),
                false => {
                    writeln!(out, "{}", for_terminal(&format!("{place}{text}").replace('\n', " ")))
                        // Files are still wanted when whoever reads the text has left.
                        .or_else(|error| if outputs.is_empty() { Err(error) } else { Ok(()) })
                }
            };
            let (mut spotter, mut detections) = (spotter.clone(), Vec::new());
            listener.listen(
                Recording::open(path, self.rate(), notify)?,
                |time, frame| -> Result<()> {
                    held.iter_mut().try_for_each(|held| held.write(frame))?;
                    let Some(spotter) = &mut spotter else { return Ok(()) };
                    for detection in spotter.push(time, frame)? {
                        say(describe(&detection))?;
                        detections.push(detection);
                    }
                    Ok(())
                },
            )?;
            let highest = spotter.as_ref().and_then(Spotter::highest).cloned();
            if let Some(highest) = highest.as_ref().filter(|_| detections.is_empty()) {
                say(format!("nothing heard; the highest score is {}", describe(highest)))?;
            }
            all.push(Heard { file, detections, highest });
        }
        held.map(HeldOutputs::commit).transpose()?;
        if is_json {
            let json = BTreeMap::from([("recordings", all)]);
            serde_json::to_writer_pretty(&mut out, &json).map_err(io::Error::from)?;
            writeln!(out)?;
        }
        Ok(())
    }

    fn rate(&self) -> u32 {
        self.sample_rate.unwrap_or(16_000)
    }

    /// The manifest, and the flags with its model if it stands in for one.
    fn manifest(&self, load: &LoadFlags) -> Result<(Option<Manifest>, LoadFlags)> {
        let mut load = load.clone();
        if !Manifest::is_named(&load.model) {
            return Ok((self.manifest.as_deref().map(Manifest::open).transpose()?, load));
        }
        ensure!(self.manifest.is_none(), "there are two manifests; pass the .tflite file as MODEL");
        let manifest = Manifest::open(&load.model)?;
        ensure!(
            manifest.model.exists(),
            "the manifest's model {} is missing; put it there, or pass a model with --manifest {}",
            manifest.model.display(),
            load.model.display()
        );
        load.model.clone_from(&manifest.model);
        Ok((Some(manifest), load))
    }

    fn listener(&self, load: &LoadFlags, manifest: Option<&Manifest>) -> Result<Listener> {
        let model = LoadedModel::new(&load.setup(Purpose::Run)?)?;
        let has_front_end =
            model.model().main().operators().any(|op| op.signal_operator().is_some());
        let (features, source) = match (&self.preprocessor, self.front_end) {
            (Some(path), _) => {
                let setup = Setup::new(ModelFile::open(path)?, &Options::default(), Purpose::Run)?;
                let preprocessor =
                    LoadedModel::new(&setup).context("cannot load the preprocessor")?;
                (Features::Preprocessor(Box::new(preprocessor)), "a frame of the preprocessor")
            }
            (None, choice) if choice.map_or(has_front_end, |choice| choice == FrontEnd::None) => {
                (Features::Samples, "a window of samples")
            }
            (None, _) => (Features::Micro, "a frame of the micro front end"),
        };
        let stated = self.step.or(manifest.map(|manifest| manifest.step));
        let streams = model.has_state() && matches!(features, Features::Micro);
        let step = stated.unwrap_or(if streams { 10 } else { 20 });
        let listener = Listener::new(model, features, self.rate(), step)?;
        if stated.is_none() {
            notify(&format!("the model gets {source} every {step} ms; --step sets another time"));
        }
        Ok(listener)
    }

    fn spotter(
        &self,
        listener: &Listener,
        manifest: Option<&Manifest>,
        labels: Option<&PathBuf>,
    ) -> Result<Spotter> {
        let outputs = listener.model().interface().outputs.iter();
        let counts = Vec::from_iter(outputs.map(|port| port.elements()));
        let labels = match labels {
            Some(path) => labels::read(path, &counts, notify)?,
            None => Vec::from_iter(manifest.map(|manifest| manifest.wake_word.clone())),
        };
        let criteria = Criteria {
            cutoff: self.cutoff.or(manifest.map(|manifest| manifest.cutoff)).unwrap_or(0.8),
            average: self.average.or(manifest.map(|manifest| manifest.average)).unwrap_or(5),
            hold_off: self.hold_off.unwrap_or(1.0),
        };
        Ok(Spotter::new(listener, criteria, &labels)?)
    }
}

fn describe(Detection { time, label, score, .. }: &Detection) -> String {
    format!("{label} {score:.3} at {time:.2} s")
}
