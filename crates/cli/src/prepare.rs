//! `arenite prepare`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use arenite::Tier;
use arenite_flags::{LoadFlags, notify};
use arenite_host::files::{self, OutputFile};
use arenite_host::markup::Terminal;
use arenite_host::{ModelFile, Purpose, Setup};

use crate::streams;

/// Stores a model's compiled program in its file, so that it runs from flash
#[derive(Debug, clap::Args)]
pub(crate) struct Prepare {
    /// The file to write: a .tflite file, which other runtimes still run unless it is slim, or a .h or .rs file that holds one
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    #[command(flatten)]
    load: LoadFlags,
}

impl Prepare {
    pub(crate) fn run(self) -> Result<()> {
        let file = ModelFile::open(&self.load.model)?;
        let extension = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        let (is_c, is_rust) = (extension == "h" || extension == "hpp", extension == "rs");
        let options = self.load.options();
        // The model's own file may be replaced by one that holds all of it.
        let holds_all = !(file.is_source() || is_c || is_rust || options.slim);
        let kept = self.load.files().filter(|&path| !holds_all || *path != self.load.model);
        files::require_apart([&self.output], kept)?;
        if !(is_c || is_rust) {
            files::require_format(&self.output, "tflite")?;
        }
        let setup = Setup::new(file, &options, Purpose::Prepare)?;
        let prepared = setup.prepare()?;
        if prepared.model_had_changed() {
            notify(
                "warning: the model has changed since it was prepared; unless you edited it, it is \
                 damaged, so prepare the original",
            );
        }

        let mut out = Terminal(streams::beside([&self.output]));
        let mut output = OutputFile::create(&self.output)?;
        if is_c {
            let name = self.output.file_stem().unwrap_or_default().to_string_lossy();
            output.write_all(prepared.c_header(&name).as_bytes())?;
        } else if is_rust {
            output.write_all(prepared.rust_source().as_bytes())?;
        } else {
            output.write_all(prepared.bytes())?;
        }
        output.commit()?;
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
