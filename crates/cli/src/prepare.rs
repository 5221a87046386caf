//! `arenite prepare`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use arenite::Tier;
use arenite_flags::LoadFlags;
use arenite_host::files::{self, OutputFile};
use arenite_host::{ModelFile, Purpose, Setup};

/// Stores a model's compiled program in its file, so that it runs from flash
#[derive(Debug, clap::Args)]
pub(crate) struct Prepare {
    /// The file to write. Other runtimes still run it
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    load: LoadFlags,
}

impl Prepare {
    pub(crate) fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.load.model)?;
        if file.is_source() {
            // A .tflite file may be replaced, since the prepared one holds all of it.
            files::require_apart([&self.output], [&self.load.model])?;
        }
        files::require_format(&self.output, "tflite")?;
        let setup = Setup::new(file, &self.load.options(), Purpose::Prepare)?;
        let prepared = setup.prepare()?;

        let mut output = OutputFile::create(&self.output)?;
        output.write_all(prepared.bytes())?;
        output.commit()?;
        let mut out = io::stdout().lock();
        writeln!(
            out,
            "{}: {} bytes, for backend {}",
            self.output.display(),
            prepared.bytes().len(),
            setup.backend().name()
        )?;
        for (index, memory) in (0..).zip(setup.settings().memories()) {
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
