//! Puts the plugin `arenite-meter` under QEMU, and reads what it records.

use std::env::{self, consts};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::board::repository;
use crate::protocol::Report;

/// Builds the plugin, and has a `qemu` that runs in `folder` load it.
pub(crate) fn attach(qemu: &mut Command, folder: &Path) -> Result<()> {
    let target = repository().join("target/meter");
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(repository()).args(["rustc", "--quiet", "--release"]);
    cargo.args(["--package=arenite-meter", "--features=plugin", "--crate-type=cdylib"]);
    ensure!(cargo.arg("--target-dir").arg(&target).status()?.success(), "the meter did not build");
    // QEMU would split a path at its commas.
    let built = format!("release/{}arenite_meter{}", consts::DLL_PREFIX, consts::DLL_SUFFIX);
    fs::copy(target.join(built), folder.join("meter"))?;
    qemu.args(["-plugin", "./meter"]);
    Ok(())
}

/// The modelled cycles of the first inference.
pub(crate) fn invoke_cycles(folder: &Path, report: &Report) -> Result<u64> {
    /// More than reading the counter takes, which the firmware leaves out of its figures.
    const OVERHEAD: u64 = 200;
    let text = fs::read_to_string(folder.join("intervals")).context("the meter left no record")?;
    let mut intervals = text.lines().filter_map(|line| {
        let (instructions, cycles) = line.split_once(' ')?;
        instructions.parse::<u64>().ok().zip(cycles.parse().ok())
    });
    let mut next_of = |length| intervals.find(|it| (length..length + OVERHEAD).contains(&it.0));
    let found = next_of(report.load_instructions).and_then(|_| next_of(report.invoke_instructions));
    Ok(found.context("the meter and the firmware count different instructions")?.1)
}
