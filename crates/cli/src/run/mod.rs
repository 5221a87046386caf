//! `arenite run`.

mod labels;
mod outputs;
mod sequence;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

pub use self::outputs::Outputs;
use crate::frame::Interface;
use crate::input::InputOptions;
use crate::model_file::ModelFile;
use crate::options::LoadOptions;
use crate::output_file;
use crate::setup::{Purpose, Setup};

/// Runs a model on one input, or on a sequence
#[derive(Debug, clap::Args)]
pub(crate) struct Run {
    #[command(flatten)]
    inputs: InputOptions,

    /// One .npy file for each of the model's outputs [default: print a summary]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// Names of the classes, one on each line: prints the best for each inference
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,

    /// How many classes --labels prints
    #[arg(long, value_name = "N", default_value = "3", requires = "labels")]
    top: NonZeroUsize,

    /// Threads for a sequence, if the model has no state [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    #[command(flatten)]
    load: LoadOptions,
}

impl Run {
    pub(crate) fn run(self) -> Result<()> {
        output_file::require_apart(&self.output, self.labels.iter().chain([&self.load.model]))?;
        let file = ModelFile::open(&self.load.model)?;
        let setup = Setup::new(&file, &self.load, Purpose::Run)?;
        // Loading clears the whole arena, so arrays that do not fit the model are refused first,
        // unless the model is itself at fault.
        let inputs = match self.inputs.open(setup.model) {
            Err(error) if setup.with_builder(|builder| builder.load_bytes().is_ok()) => {
                return Err(error);
            }
            inputs => inputs,
        };
        setup.load(|model, _| {
            let interface = Interface::of(model);
            let mut inputs = inputs?;
            let mut outputs = Outputs::create(&self.output, &interface, inputs.sequence())?;
            if let Some(path) = &self.labels {
                let classes: Vec<_> = interface.outputs.iter().map(outputs::classes).collect();
                outputs.name_classes(labels::read(path, &classes)?, self.top.get());
            }
            sequence::run(&setup, model, self.threads, &mut inputs, &mut outputs)?;
            outputs.finish(&setup, model)
        })
    }
}
