//! An audit for a terminal.

use std::io::{self, Write};

use arenite_prepare::Savings;

use super::buffers::Kind;
use super::estimate::{Estimate, Flash};
use super::report::Report;
use super::sweep::Point;
use crate::markup::{Terminal, count};

const MOST_AT_PEAK: usize = 8;

impl Report {
    /// Writes a summary that fits a screen.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let out = &mut Terminal(out);
        self.verdict().iter().try_for_each(|line| writeln!(out, "{line}"))?;
        totals(self, out)?;
        fast_memory(self, out)
    }

    /// Writes the long tables.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_details(&self, out: &mut dyn Write) -> io::Result<()> {
        let out = &mut Terminal(out);
        categories(self, out)?;
        peaks(self, out)?;
        segments(self, out)?;
        layers(self, out)
    }

    /// What a slim file has saved.
    pub(super) fn savings(&self) -> Option<String> {
        let Savings { source_bytes, channels, weights, multiply_adds, packed_layers, .. } =
            self.slim?;
        let [bytes, source_bytes, channels, weights, multiply_adds] =
            [self.flash.model, source_bytes, channels, weights, multiply_adds].map(count);
        Some(format!(
            "slim: {bytes} bytes of flash, from {source_bytes}; {channels} channels folded away, with \
             {weights} weights and {multiply_adds} multiply-adds; {packed_layers} layers packed"
        ))
    }

    /// Whether the model fits the chip, and how long it takes there.
    pub(super) fn verdict(&self) -> Vec<String> {
        let Some((chip, time)) = self.chip.as_ref().zip(self.estimate.milliseconds) else {
            return Vec::new();
        };
        let memories = self
            .memories
            .iter()
            .map(|it| format!("{} of {} in {}", count(it.used), count(it.size), it.name));
        let Flash { model, code } = self.flash;
        let fits = if self.flash.total() <= chip.flash { "fits" } else { "does not fit" };
        vec![
            format!("RAM fits the {}: {}", chip.name, Vec::from_iter(memories).join(", ")),
            format!(
                "flash {fits}: {} of model and about {} of code, of {}",
                count(model),
                count(code),
                count(chip.flash)
            ),
            format!(
                "time is about {} ms at {} MHz: an estimate from the kernels' loops and a model of the cache, never checked on this chip",
                rounded(time),
                chip.clock_mhz
            ),
            format!("  {}\n", chip.source),
        ]
    }
}

/// With three digits that count, which tells two estimates apart.
pub(super) fn rounded(number: f64) -> String {
    format!("{number:.2e}").parse::<f64>().unwrap_or(number).to_string()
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
    let Estimate { multiply_adds, cycles, bus_bytes, wait_cycles, .. } = report.estimate;
    writeln!(out, "  {multiply_adds} multiply-adds, in an estimated {cycles} cycles")?;
    if bus_bytes != 0 {
        writeln!(
            out,
            "  and {wait_cycles} more of waiting for an estimated {bus_bytes} bytes on the bus"
        )?;
    }
    report.slide.iter().try_for_each(|slide| writeln!(out, "  {slide}"))?;
    report.savings().iter().try_for_each(|line| writeln!(out, "  {line}"))?;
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
    writeln!(out, "{:<44}{:>14}", "(model)", report.model_traffic)
}

fn categories(report: &Report, out: &mut dyn Write) -> io::Result<()> {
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
    let Some(fastest) = report.memories.first().filter(|_| !report.fast_memory.is_empty()) else {
        return Ok(());
    };
    let (size, unit) =
        (format!("bytes of {}", fastest.name), if report.chip.is_some() { "ms" } else { "cycles" });
    writeln!(out, "\n{size:>20}{:>20}{:>20}", "estimated bus bytes", format!("estimated {unit}"))?;
    for Point { size, estimate, .. } in &report.fast_memory {
        let time = estimate.milliseconds.map_or(estimate.all_cycles().to_string(), rounded);
        writeln!(out, "{size:>20}{:>20}{time:>20}", estimate.bus_bytes)?;
    }
    Ok(())
}

fn layers(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "\n{:<6}{:<30}{:>14}{:>18}{:>12}",
        "step", "operator", "multiply-adds", "estimated cycles", "bus bytes"
    )?;
    for (index, step) in report.steps.iter().enumerate() {
        let Estimate { multiply_adds, cycles, bus_bytes, .. } = step.estimate;
        writeln!(out, "{index:<6}{:<30}{multiply_adds:>14}{cycles:>18}{bus_bytes:>12}", step.name)?;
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
