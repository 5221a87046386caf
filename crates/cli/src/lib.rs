#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod audit;
mod bench;
mod diff;
mod eval;
mod inspect;
mod layers;
mod pack;
mod prepare;
mod run;
mod streams;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// Runs, audits and prepares .tflite models for microcontrollers.
#[derive(Debug, Parser)]
#[command(name = "arenite", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Run(run::Run),
    Eval(eval::Eval),
    Audit(audit::Audit),
    Diff(diff::Diff),
    Bench(bench::Bench),
    Prepare(prepare::Prepare),
    Inspect(inspect::Inspect),
    Dump(layers::Dump),
    Compare(layers::Compare),
    Pack(pack::Pack),
    /// Prints a script that completes the command in a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Run(run) => run.run(),
            Self::Eval(eval) => eval.run(),
            Self::Diff(diff) => diff.run(),
            Self::Audit(audit) => audit.run(),
            Self::Bench(bench) => bench.run(),
            Self::Inspect(inspect) => inspect.run(),
            Self::Dump(dump) => dump.run(),
            Self::Compare(compare) => compare.run(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut command(), "arenite", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
            Self::Prepare(prepare) => prepare.run(),
            Self::Pack(pack) => pack.run(),
        }
    }
}

/// Every subcommand and flag.
pub fn command() -> clap::Command {
    Arguments::command()
}

/// Runs the command line. The status is 0 on success, 1 for a refusal and 2 for a wrong call.
pub fn main() -> ExitCode {
    match Arguments::try_parse().map(|arguments| arguments.command.run()) {
        Err(usage) => usage.exit(),
        Ok(Ok(())) => ExitCode::SUCCESS,
        // Whoever reads the output, such as `head`, has seen enough.
        Ok(Err(error)) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            arenite_flags::notify(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let cause = error.root_cause().downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
