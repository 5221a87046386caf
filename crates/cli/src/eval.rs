//! `arenite eval`.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use arenite_flags::{ConversionFlags, LoadFlags, notify};
use arenite_host::eval::{Classifier, Data, Dataset};
use arenite_host::{LoadedModel, Purpose, labels};
use indicatif::ProgressBar;

/// Measures a classifier's accuracy on a dataset, in the device's arithmetic
#[derive(Debug, clap::Args)]
pub(crate) struct Eval {
    /// The true class of each input in DATA: an array of numbers or one-hot rows, or a table
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,

    /// The inputs and their classes in a .npz file [default: its two arrays, or x_test,y_test]
    #[arg(long, value_name = "X,Y", value_parser = pair)]
    arrays: Option<[String; 2]>,

    /// Names of the classes in the model's order [default: the folders' names, sorted]
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// Also counts the examples whose class is among this many of the best
    #[arg(long, value_name = "K", default_value = "3")]
    top: NonZeroUsize,

    /// The output that has the scores, from 0, if there are several
    #[arg(long, value_name = "N")]
    scores: Option<usize>,

    /// Prints JSON
    #[arg(long)]
    json: bool,

    /// Threads, if the model has no state [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    #[command(flatten)]
    conversion: ConversionFlags,

    #[command(flatten)]
    load: LoadFlags,

    /// A folder with one of inputs for each class, a .npz file, or a sequence of inputs with --truth
    data: PathBuf,
}

fn pair(text: &str) -> Result<[String; 2]> {
    let (inputs, truth) = text.split_once(',').context("write two names, such as x_val,y_val")?;
    Ok([inputs.into(), truth.into()])
}

impl Eval {
    pub(crate) fn run(self) -> Result<()> {
        let setup = self.load.setup(Purpose::Run)?;
        let mut model = LoadedModel::new(&setup)?;
        let classifier = Classifier::new(model.interface(), self.scores)?;
        let labels = self.labels.map(|path| labels::read(&path, &[classifier.classes()], notify));
        let labels = labels.transpose()?.unwrap_or_default();
        let data = Data { path: self.data, truth: self.truth, arrays: self.arrays, labels };
        let dataset =
            Dataset::open(&data, setup.model(), classifier, self.conversion.conversion())?;

        let progress = ProgressBar::new(dataset.examples());
        let evaluation =
            dataset.evaluate(&mut model, self.top.get(), self.threads, || progress.inc(1));
        progress.finish_and_clear();
        let (evaluation, mut out) = (evaluation?, io::stdout().lock());
        if self.json {
            writeln!(out, "{}", serde_json::to_string(&evaluation)?)?;
        } else {
            evaluation.write_text(&mut out)?;
        }
        Ok(())
    }
}
