//! `arenite run`.

mod labels;
mod printer;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use arenite_flags::{InputFlags, LoadFlags};
use arenite_host::files::{self, InputFiles, OutputFiles};
use arenite_host::{Frame, LoadedModel, Purpose};
use indicatif::ProgressBar;

use self::printer::Printer;

/// Runs a model on one input, or on a sequence
#[derive(Debug, clap::Args)]
pub(crate) struct Run {
    #[command(flatten)]
    inputs: InputFlags,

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
    load: LoadFlags,
}

impl Run {
    pub(crate) fn run(self) -> Result<()> {
        files::require_apart(&self.output, self.labels.iter().chain([&self.load.model]))?;
        let setup = self.load.setup(Purpose::Run)?;
        // Loading clears the whole arena, so arrays that do not fit the model are refused first,
        // unless the model is itself at fault.
        let inputs = match self.inputs.open(setup.model()) {
            Err(error) if setup.is_supported() => return Err(error.into()),
            inputs => inputs,
        };
        let mut model = LoadedModel::new(&setup)?;
        match self.infer(&mut model, inputs?)? {
            Some(files) => files.commit()?,
            None => printer::print_arena(&model)?,
        }
        Ok(())
    }

    /// Runs every inference, and returns the output files if there are any.
    fn infer(
        &self,
        model: &mut LoadedModel,
        mut inputs: InputFiles,
    ) -> Result<Option<OutputFiles>> {
        let (interface, sequence) = (&model.interface().clone(), inputs.sequence());
        let create = || OutputFiles::create(&self.output, interface, sequence);
        let mut files = (!self.output.is_empty()).then(create).transpose()?;
        let classes: Vec<_> = interface.outputs.iter().map(printer::classes).collect();
        let labels = self.labels.as_ref().map(|path| labels::read(path, &classes)).transpose()?;
        let printer = Printer {
            interface,
            is_sequence: sequence.is_some(),
            prints_values: files.is_none(),
            labels: labels.unwrap_or_default(),
            top: self.top.get(),
        };

        let count = sequence.unwrap_or(1);
        // The bar draws only on a terminal, where printed lines would run through it.
        let has_bar = count > 1 && printer.is_silent();
        let progress = if has_bar { ProgressBar::new(count) } else { ProgressBar::hidden() };
        let read = |frame: &mut Frame| Ok(inputs.read(frame, interface)?);
        let mut done = 0;
        let write = |frame: &Frame| -> Result<()> {
            files.iter_mut().try_for_each(|files| files.write(frame))?;
            let printed = printer.print(done, frame);
            done += 1;
            progress.inc(1);
            // Files are still wanted when whoever reads the text has left.
            if files.is_some() { Ok(()) } else { Ok(printed?) }
        };
        let outcome = model.run_sequence(count, self.threads, read, write);
        progress.finish_and_clear();
        outcome.map(|()| files)
    }
}
