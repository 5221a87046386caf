//! `arenite run`.

mod inputs;
mod outputs;
mod sequence;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;

use self::inputs::Inputs;
use self::outputs::Outputs;
use crate::frame::Interface;
use crate::model_file::ModelFile;
use crate::options::LoadOptions;
use crate::setup::{Purpose, Setup};

/// Runs a model on one input, or on a sequence
#[derive(Debug, clap::Args)]
pub(crate) struct Run {
    /// One for each of the model's inputs. An array with one more leading axis is a sequence
    /// [default: seeded noise]
    #[arg(short, long, value_name = "FILE")]
    input: Vec<PathBuf>,

    /// One .npy file for each of the model's outputs [default: print a summary]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,

    /// Threads for a sequence, if the model has no state [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    #[command(flatten)]
    load: LoadOptions,
}

impl Run {
    pub(crate) fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.load.model)?;
        let setup = Setup::new(&file, &self.load, Purpose::Run)?;
        // Loading clears the whole arena, so arrays that do not fit the model are refused first,
        // unless the model is itself at fault.
        let inputs = match Inputs::open(&self.input, setup.model) {
            Err(error) if setup.with_builder(|builder| builder.load_bytes().is_ok()) => {
                return Err(error);
            }
            inputs => inputs,
        };
        setup.load(|model, _| {
            let interface = Interface::of(model);
            let mut inputs = inputs?;
            let mut outputs = Outputs::create(&self.output, &interface, inputs.sequence())?;
            sequence::run(&setup, model, self.threads, &mut inputs, &mut outputs)?;
            outputs.finish(&setup, model)
        })
    }
}
