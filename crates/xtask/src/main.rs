//! Builds firmware, and runs models in it under QEMU.

#![forbid(unsafe_code)]

mod board;
mod emulate;
mod image;
mod layout;
#[path = "../../../firmware/runner/src/protocol.rs"]
mod protocol;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use clap::Parser;

use board::Board;

/// Builds firmware, and runs models in it under QEMU.
#[derive(Debug, Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    Emulate(Box<emulate::Emulate>),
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
