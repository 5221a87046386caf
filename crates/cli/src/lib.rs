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

use std::ffi::OsString;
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

/// Runs this process's command line.
pub fn main() -> ExitCode {
    run(std::env::args_os().collect()).into()
}

/// Runs a command line, which starts with the program's name. The status is 0 on success, 1 for a
/// refusal and 2 for a wrong call.
pub fn run(arguments: Vec<OsString>) -> u8 {
    let status = match Arguments::try_parse_from(arguments).map(|arguments| arguments.command.run())
    {
        Err(usage) => {
            _ = usage.print();
            if usage.use_stderr() { 2 } else { 0 }
        }
        Ok(Ok(())) => 0,
        // Whoever reads the output, such as `head`, has seen enough.
        Ok(Err(error)) if is_broken_pipe(&error) => 0,
        Ok(Err(error)) => {
            arenite_flags::notify(&format!("error: {error:#}"));
            1
        }
    };
    // Inside Python, nothing else would.
    _ = io::stdout().flush();
    status
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    let cause = error.root_cause().downcast_ref::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
