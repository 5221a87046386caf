//! `arenite run`.

mod boxes;
mod json;
mod results;
mod sound;
mod text;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use arenite_flags::{InputFlags, LoadFlags, notify};
use arenite_host::detect::Detector;
use arenite_host::files::{self, Conversion, Fit, InputFiles, OutputFiles};
use arenite_host::{Interface, LoadedModel, Purpose, Reset, Setup, classes, labels};
use indicatif::ProgressBar;

use self::boxes::BoxFlags;
use self::json::Json;
use self::results::{Inference, Printer, Selection};
use self::sound::{Request, SoundFlags};
use self::text::Text;
use crate::streams;

/// Runs a model on one input, on a sequence, or along WAV recordings
#[derive(Debug, clap::Args)]
pub(crate) struct Run {
    #[command(flatten)]
    inputs: InputFlags,

    /// One .npy file for each of the model's outputs [default: print a summary]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// Names of the classes, one on each line: prints the best for each inference, or a detector's boxes
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// How many classes --labels prints
    #[arg(long, value_name = "N", default_value = "3", requires = "labels")]
    top: NonZeroUsize,

    /// Prints JSON
    #[arg(long)]
    json: bool,

    /// Resets the model's state before each inference, or with --reset=file before each file
    #[arg(long, value_name = "WHEN", num_args = 0..=1, require_equals = true, default_missing_value = "inference")]
    reset: Option<When>,

    /// Threads for a sequence, if the model has no state [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    #[command(flatten)]
    load: LoadFlags,

    /// More inputs, after those of -i, such as photos/*.jpg
    #[arg(value_name = "FILE", help_heading = None)]
    files: Vec<PathBuf>,

    #[command(flatten)]
    boxes: BoxFlags,

    #[command(flatten)]
    sound: SoundFlags,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum When {
    Inference,
    File,
}

/// What the outputs stand for, as far as the user has said.
enum Meaning {
    /// Without labels, nothing.
    Classes(Vec<String>),
    Boxes(Box<Detector>),
}

impl Run {
    pub(crate) fn run(self) -> Result<()> {
        let paths = [self.inputs.files(), &self.files].concat();
        if self.sound.are_wanted(&self.load.model, &paths) {
            return self.listen(&paths);
        }
        let drawings = self.boxes.drawings(&paths)?;
        let read = paths.iter().chain(&self.labels).chain(self.load.files());
        files::require_apart(self.output.iter().chain(&drawings), read)?;
        let setup = self.load.setup(Purpose::Run)?;
        // Loading clears the whole arena, so arrays that do not fit the model are refused first,
        // unless the model is itself at fault.
        let opened = match self.open(&setup, &paths) {
            Err(error) if setup.is_supported() => return Err(error),
            opened => opened,
        };
        let mut model = LoadedModel::new(&setup)?;
        let (meaning, inputs) = opened?;
        self.infer(&mut model, inputs, &meaning, &drawings, paths.len())
    }

    fn listen(&self, recordings: &[PathBuf]) -> Result<()> {
        let Conversion { quantize, pixels, fit, header, format, .. } = self.inputs.conversion();
        let converts = quantize || pixels.is_some() || fit.is_some() || header.is_some();
        let resets = matches!(self.reset, Some(When::Inference));
        ensure!(
            !(converts || format.is_some() || resets || self.boxes.are_wanted()),
            "--reset and the flags for pictures, tables and boxes do not apply to sound; leave them out"
        );
        let (outputs, labels) = (&self.output, self.labels.as_ref());
        self.sound.run(&Request {
            load: &self.load,
            recordings,
            outputs,
            labels,
            is_json: self.json,
        })
    }

    fn open(&self, setup: &Setup, paths: &[PathBuf]) -> Result<(Meaning, InputFiles)> {
        let meaning = self.meaning(&Interface::of_model(setup.model()))?;
        let mut conversion = self.inputs.conversion();
        if let Meaning::Boxes(detector) = &meaning {
            conversion.fit.get_or_insert(Fit::Letterbox);
            notify(&format!(
                "the output is read as that of {}; classes: {}",
                detector.family(),
                detector.classes()
            ));
        }
        Ok((meaning, InputFiles::open(paths, setup.model(), conversion)?))
    }

    /// Labels that fit a detector, and no output's last axis, ask for boxes too.
    fn meaning(&self, interface: &Interface) -> Result<Meaning> {
        let mut counts = Vec::new();
        let detector = if self.boxes.are_wanted() {
            Some(self.boxes.detector(interface)?)
        } else {
            counts.extend(interface.outputs.iter().map(classes::count));
            self.boxes.detector(interface).ok()
        };
        let axes = counts.clone();
        counts.extend(detector.iter().flat_map(Detector::label_counts));
        let labels =
            self.labels.as_ref().map(|path| labels::read(path, &counts, notify)).transpose()?;
        let names_boxes = labels.as_ref().is_some_and(|labels| !axes.contains(&labels.len()));
        let labels = labels.unwrap_or_default();
        Ok(match detector {
            Some(detector) if self.boxes.are_wanted() || names_boxes => {
                Meaning::Boxes(Box::new(detector.with_labels(&labels)))
            }
            Some(detector) if self.output.is_empty() => {
                notify(&format!(
                    "the output is shaped like that of {}; --boxes decodes it",
                    detector.family()
                ));
                Meaning::Classes(labels)
            }
            _ => Meaning::Classes(labels),
        })
    }

    fn infer(
        &self,
        model: &mut LoadedModel,
        mut inputs: InputFiles,
        meaning: &Meaning,
        drawings: &[PathBuf],
        file_count: usize,
    ) -> Result<()> {
        let interface = &model.interface().clone();
        let create = || OutputFiles::create(&self.output, interface, &inputs);
        let mut files = (!self.output.is_empty()).then(create).transpose()?;
        let (labels, detector) = match meaning {
            Meaning::Classes(labels) => (&labels[..], None),
            Meaning::Boxes(detector) => (&[][..], Some(detector)),
        };
        let has_values = files.is_none() && detector.is_none();
        let selection = Selection { interface, has_values, labels, top: self.top.get() };
        let out = streams::beside(self.output.iter().chain(drawings));
        let mut printer: Box<dyn Printer> = match self.json {
            true => Box::new(Json::new(out, selection)),
            false => {
                let names_files = file_count > interface.inputs.len();
                Box::new(Text {
                    out,
                    selection,
                    names_files,
                    is_sequence: inputs.sequence().is_some(),
                })
            }
        };

        // The bar draws only on a terminal, where printed lines would run through it.
        let is_silent = !has_values && labels.is_empty() && detector.is_none() && !self.json;
        let has_bar = inputs.count() > 1 && is_silent;
        let progress =
            if has_bar { ProgressBar::new(inputs.count()) } else { ProgressBar::hidden() };
        let reset = self.reset.map_or(Reset::Never, |when| match when {
            When::Inference => Reset::EachInference,
            When::File => Reset::EachFile,
        });
        let writes_files = files.is_some() || !drawings.is_empty();
        let outcome =
            model.run_files(&mut inputs, reset, self.threads, |frame, origin| -> Result<()> {
                files.iter_mut().try_for_each(|files| files.write(frame))?;
                let find =
                    |detector| boxes::find(detector, frame, &origin, drawings.get(origin.set));
                let found = detector.map(|detector| find(detector)).transpose()?;
                let printed =
                    printer.print(&Inference { frame, origin: &origin, found: found.as_ref() });
                progress.inc(1);
                // Files are still wanted when whoever reads the text has left.
                if writes_files { Ok(()) } else { Ok(printed?) }
            });
        progress.finish_and_clear();
        outcome?;
        files.map(OutputFiles::commit).transpose()?;
        Ok(printer.finish(model)?)
    }
}
