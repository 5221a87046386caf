//! An audit for a terminal.

use std::io::{self, Write};

use super::buffers::Kind;
use super::report::Report;

const MOST_AT_PEAK: usize = 8;

impl Report {
    /// Writes tables for a terminal.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        totals(self, out)?;
        peaks(self, out)?;
        segments(self, out)?;
        fast_memory(self, out)
    }
}

fn totals(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Report { arena, persistent, activations, planning, scratch, backend, .. } = report;
    writeln!(
        out,
        "arena {arena} bytes, with backend {backend}{}",
        if report.prepared { ", prepared" } else { "" }
    )?;
    writeln!(
        out,
        "  persistent {persistent}, activations {activations} (largest scratch {scratch}), while loading {planning}"
    )?;
    for (index, input) in report.inputs.iter().enumerate() {
        if let Some(bytes) = input.row_bytes {
            writeln!(
                out,
                "  input {index} is fed in rows of {bytes} bytes, {}",
                if input.streams { "and never held whole" } else { "but held whole" }
            )?;
        }
    }

    writeln!(out, "\n{:<20}{:>12}{:>12}{:>14}", "memory", "size", "used", "traffic")?;
    for memory in &report.memories {
        writeln!(
            out,
            "{:<20}{:>12}{:>12}{:>14}",
            memory.name, memory.size, memory.used, memory.traffic
        )?;
    }
    writeln!(out, "{:<44}{:>14}", "(model)", report.model_traffic)?;

    writeln!(
        out,
        "\n{:<20}{:>12}{:>12}{:>8}{:>12}",
        "category", "requested", "used", "count", "live"
    )?;
    for tally in report.categories.iter().filter(|tally| tally.count != 0) {
        writeln!(
            out,
            "{:<20}{:>12}{:>12}{:>8}{:>12}",
            tally.name, tally.requested, tally.used, tally.count, tally.live
        )?;
    }
    Ok(())
}

fn fast_memory(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    if let Some(fastest) = report.memories.first().filter(|_| !report.fast_memory.is_empty()) {
        writeln!(
            out,
            "\n{:>20}{:>16}{:>16}",
            format!("with {} of", fastest.name),
            "its traffic",
            "slow traffic"
        )?;
        for point in &report.fast_memory {
            writeln!(
                out,
                "{:>20}{:>16}{:>16}",
                point.size, point.fast_traffic, point.slow_traffic
            )?;
        }
    }
    Ok(())
}

fn peaks(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    for (index, memory) in
        report.memories.iter().enumerate().filter(|(_, memory)| memory.activations != 0)
    {
        let Some(step) = report.steps.get(memory.peak_step) else { continue };
        let above = memory.activations.saturating_sub(memory.lower_bound);
        writeln!(
            out,
            "\npeak of {}: {} bytes at step {} ({}); the layout is {above} above this lower bound",
            memory.name, memory.lower_bound, memory.peak_step, step.name
        )?;
        let mut alive: Vec<_> = report
            .buffers
            .iter()
            .filter(|b| {
                b.memory == index && (b.first_step..=b.last_step).contains(&memory.peak_step)
            })
            .collect();
        alive.sort_by_key(|buffer| std::cmp::Reverse(buffer.bytes));
        for buffer in alive.iter().take(MOST_AT_PEAK) {
            let name: String = buffer.name.chars().take(80).collect();
            writeln!(
                out,
                "{:>12}  {}{name}",
                buffer.bytes,
                if buffer.kind == Kind::Ring { "rows of " } else { "" }
            )?;
        }
        if let Some(rest) = alive.get(MOST_AT_PEAK..).filter(|rest| !rest.is_empty()) {
            writeln!(
                out,
                "{:>12}  in {} smaller buffers",
                rest.iter().map(|buffer| buffer.bytes).sum::<usize>(),
                rest.len()
            )?;
        }
    }
    Ok(())
}

fn segments(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    write!(out, "\n{:<12}{:<24}{:>6}", "steps", "first", "bands")?;
    for memory in &report.memories {
        write!(out, "{:>14}{:>12}", format!("{} used", memory.name), "moved")?;
    }
    writeln!(out, "{:>12}", "model")?;
    for segment in &report.segments {
        let (first, steps) = (segment.first_step, segment.steps());
        write!(out, "{steps:<12}{:<24}{:>6}", report.steps[first].name, segment.bands)?;
        for (used, traffic) in segment.used.iter().zip(&segment.traffic) {
            write!(out, "{used:>14}{traffic:>12}")?;
        }
        writeln!(out, "{:>12}", segment.model_traffic)?;
    }
    Ok(())
}
