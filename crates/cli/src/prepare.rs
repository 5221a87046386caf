//! `arenite prepare`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use arenite::Tier;
use arenite_prepare::Preparation;
use arenite_prepare::settings::Settings;

use crate::backends;
use crate::model_file::ModelFile;
use crate::options::LoadOptions;
use crate::output_file::{self, OutputFile};

/// Stores a model's compiled program in its file, so that it runs from flash
#[derive(Debug, clap::Args)]
pub(crate) struct Prepare {
    /// The file to write. Other runtimes still run it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    load: LoadOptions,
}

impl Prepare {
    pub(crate) fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.load.model)?;
        if file.is_source() {
            // A .tflite file may be replaced, since the prepared one holds all of it.
            output_file::require_apart([&self.output], [&self.load.model])?;
        }
        output_file::require_format(&self.output, "tflite")?;
        let model = file.model()?;
        let stored = Settings::stored_in(model)?.map(|(settings, _)| settings);
        let settings = self.load.settings(stored.as_ref())?.or(stored.unwrap_or_default());
        let backend = backends::named(settings.backend.as_deref().unwrap_or("portable"), false)?;
        let memories = settings.memories();
        let prepared =
            Preparation::new(model.bytes()).settings(settings).backend(backend).prepare()?;

        let mut output = OutputFile::create(&self.output)?;
        output.write_all(prepared.bytes())?;
        output.commit()?;
        let mut out = io::stdout().lock();
        writeln!(
            out,
            "{}: {} bytes, for backend {}",
            self.output.display(),
            prepared.bytes().len(),
            backend.name()
        )?;
        for (index, memory) in (0..).zip(memories) {
            writeln!(
                out,
                "needs {} bytes of {}",
                prepared.needs().memory(Tier::new(index)),
                memory.name
            )?;
        }
        Ok(())
    }
}
