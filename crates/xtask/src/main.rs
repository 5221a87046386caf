//! Builds firmware, and runs models in it under QEMU.

#![forbid(unsafe_code)]

mod board;
mod emulate;
mod image;
mod layout;
mod meter;
#[path = "../../../firmware/runner/src/protocol.rs"]
mod protocol;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use arenite_flags::LoadFlags;
use arenite_host::{ModelFile, Purpose, Setup};
use clap::Parser;

use board::Board;

/// Builds firmware, and runs models in it under QEMU.
#[derive(Debug, Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    Emulate(Box<emulate::Emulate>),
    /// Prints the graph, the schedule and the layout that the compiler gives a model
    Dump(Box<LoadFlags>),
    /// Runs a Cargo command in firmware/, for a board's target
    Cargo {
        board: Board,
        /// Such as build or clippy
        command: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Runs an ELF file on a board, with semihosting
    Boot {
        board: Board,
        image: PathBuf,
    },
}

impl Task {
    fn run(self) -> Result<()> {
        match self {
            Self::Emulate(emulate) => emulate.run(),
            Self::Dump(flags) => {
                let file = ModelFile::open(&flags.model)?;
                let text = Setup::new(file, &flags.options(), Purpose::Measure)?.dump()?;
                Ok(std::io::stdout().write_all(text.as_bytes())?)
            }
            Self::Cargo { board, command, arguments } => {
                succeed(board.cargo(&command)?.args(arguments))
            }
            Self::Boot { board, image } => succeed(&mut board.qemu(&image)?),
        }
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status()?;
    ensure!(status.success(), "{} ended with {status}", command.get_program().display());
    Ok(())
}

fn main() -> ExitCode {
    match Task::parse().run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
