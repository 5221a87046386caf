//! The `arenite` command.

fn main() -> std::process::ExitCode {
    arenite_cli::main()
}
