//! An audit as one page, with no script and nothing to fetch.

use std::io::{self, Write};

use super::buffers::Kind;
use super::chart::{Chart, ticks};
use super::estimate::Estimate;
use super::report::{Memory, Report, Step};
use crate::markup::{count, escaped};

const KINDS: [(Kind, &str, &str); 5] = [
    (Kind::Tensor, "tensor", "tensor"),
    (Kind::Ring, "ring", "ring of rows"),
    (Kind::Scratch, "scratch", "scratch"),
    (Kind::Held, "held", "sums or multipliers"),
    (Kind::Staged, "staged", "staged constants"),
];

fn table(
    out: &mut dyn Write,
    headings: &[&str],
    rows: impl Iterator<Item = Vec<String>>,
) -> io::Result<()> {
    write!(out, "<table><tr>")?;
    headings.iter().try_for_each(|heading| write!(out, "<th>{}", escaped(heading)))?;
    for cells in rows {
        write!(out, "\n<tr>")?;
        cells.iter().try_for_each(|cell| write!(out, "<td>{}", escaped(cell)))?;
    }
    writeln!(out, "</table>")
}

impl Report {
    /// Writes a page that draws it all. `title` and the model's names stay text in it.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_html(&self, title: &str, out: &mut dyn Write) -> io::Result<()> {
        write!(out, r#"<!doctype html><html lang="en">"#)?;
        head(title, out)?;
        body(self, out)
    }
}

fn head(title: &str, out: &mut dyn Write) -> io::Result<()> {
    let (title, style) = (escaped(title), include_str!("page.css"));
    writeln!(out, r#"<meta charset="utf-8"><meta name="viewport" content="width=device-width">"#)?;
    writeln!(
        out,
        r#"<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"#
    )?;
    writeln!(out, "<title>{title}: arenite audit</title><style>{style}</style><h1>{title}</h1>")
}

fn body(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    report.verdict().iter().try_for_each(|line| writeln!(out, "<p>{}</p>", escaped(line)))?;
    let [arena, persistent, activations, planning] =
        [report.arena, report.persistent, report.activations, report.planning].map(count);
    writeln!(
        out,
        "<p>It needs <b>{arena} bytes</b> with the backend {}: {persistent} persistent and {activations} of activations. Loading holds {planning} for a moment.</p>",
        report.backend
    )?;
    report.savings().iter().try_for_each(|line| writeln!(out, "<p>The file is {line}.</p>"))?;
    let memories = report
        .memories
        .iter()
        .map(|m| vec![m.name.clone(), count(m.size), count(m.used), count(m.traffic)]);
    let model =
        vec!["the model's file".into(), String::new(), String::new(), count(report.model_traffic)];
    table(
        out,
        &["Memory", "Size", "Used", "Bytes moved in an inference"],
        memories.chain([model]),
    )?;

    for (index, memory) in
        report.memories.iter().enumerate().filter(|(_, memory)| memory.activations != 0)
    {
        layout(report, index, memory, out)?;
        live_bytes(report, index, memory, out)?;
    }
    time(report, out)?;
    report.slide.iter().try_for_each(|slide| writeln!(out, "<p>Sliding: {slide}.</p>"))?;
    fast_memory(report, out)?;

    writeln!(out, "<h2>Categories</h2>")?;
    let tallies = report.categories.iter().filter(|tally| tally.count != 0);
    let rows = tallies.map(|t| {
        vec![
            t.name.into(),
            count(t.requested),
            count(t.used),
            count(t.count),
            count(t.live),
            count(t.peak),
        ]
    });
    table(out, &["Category", "Requested", "Used", "Blocks", "Live", "Peak"], rows)?;
    segments(report, out)
}

/// Starts a chart over the steps, with a shade behind each segment that streams.
fn over_steps<'a>(
    report: &Report,
    memory: &Memory,
    height: f64,
    out: &'a mut dyn Write,
) -> io::Result<Chart<'a>> {
    let (steps, bytes) = (report.steps.len(), memory.activations as u64);
    let mut chart = Chart::start(out, steps, bytes, height)?;
    for segment in report.segments.iter().filter(|segment| segment.bands > 1) {
        let title = format!(
            "steps {} to {} stream in {} bands",
            segment.first_step, segment.last_step, segment.bands
        );
        chart.block("band", segment.first_step..segment.last_step + 1, 0..bytes, &title)?;
    }
    chart.axes(
        ticks(steps.saturating_sub(1) as u64, 16).map(|step| (step as usize, step.to_string())),
    )?;
    Ok(chart)
}

fn layout(report: &Report, index: usize, memory: &Memory, out: &mut dyn Write) -> io::Result<()> {
    write!(
        out,
        "<h2>{}: address against step</h2><p>Hover for names. Shaded steps stream.",
        escaped(&memory.name)
    )?;
    KINDS
        .iter()
        .try_for_each(|(_, class, meaning)| write!(out, r#"<i class="{class}"></i>{meaning}"#))?;
    writeln!(out, "</p>")?;
    let mut chart = over_steps(report, memory, 280.0, out)?;
    for buffer in report.buffers.iter().filter(|buffer| buffer.memory == index) {
        let (_, class, meaning) =
            KINDS.iter().find(|(kind, ..)| *kind == buffer.kind).unwrap_or(&KINDS[0]);
        let title = format!(
            "{} ({meaning}): {} bytes at {}, {} moved",
            buffer.name,
            count(buffer.bytes),
            count(buffer.offset),
            count(buffer.traffic)
        );
        chart.block(
            class,
            buffer.first_step..buffer.last_step + 1,
            buffer.offset as u64..(buffer.offset + buffer.bytes) as u64,
            &title,
        )?;
    }
    chart.finish()
}

fn live_bytes(
    report: &Report,
    index: usize,
    memory: &Memory,
    out: &mut dyn Write,
) -> io::Result<()> {
    let above = count(memory.activations.saturating_sub(memory.lower_bound));
    writeln!(
        out,
        "<h2>{}: live bytes by step</h2><p>The layout is {above} bytes above the peak, which no layout can be below.</p>",
        escaped(&memory.name)
    )?;
    let mut chart = over_steps(report, memory, 110.0, out)?;
    for (column, step) in report.steps.iter().enumerate() {
        let operator =
            step.operator.map(|operator| format!(", operator {operator}")).unwrap_or_default();
        let title =
            format!("step {column}{operator}, {}: {} bytes", step.name, count(step.live[index]));
        chart.block("tensor", column..column + 1, 0..step.live[index] as u64, &title)?;
    }
    if let Some(step) = report.steps.get(memory.peak_step) {
        chart.mark(
            memory.peak_step,
            &format!("peak: {} bytes at {}", count(memory.lower_bound), step.name),
        )?;
    }
    chart.finish()
}

fn time(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let Estimate { cycles, bus_bytes, wait_cycles, .. } = report.estimate;
    let [cycles, bus_bytes, wait_cycles] = [cycles, bus_bytes, wait_cycles].map(count);
    writeln!(
        out,
        r#"<h2>Estimated cycles by step</h2><p>{cycles} of computing, and {wait_cycles} of waiting for {bus_bytes} bytes on the bus.<i class="tensor"></i>computing<i class="staged"></i>waiting</p>"#
    )?;
    let most = report.steps.iter().map(|step| step.estimate.all_cycles()).max().unwrap_or(0);
    let mut chart = Chart::start(out, report.steps.len(), most, 160.0)?;
    let last = report.steps.len().saturating_sub(1) as u64;
    chart.axes(ticks(last, 16).map(|step| (step as usize, step.to_string())))?;
    for (column, Step { name, estimate, .. }) in report.steps.iter().enumerate() {
        let title = format!(
            "step {column}, {name}: {} cycles, {} bus bytes",
            count(estimate.cycles),
            count(estimate.bus_bytes)
        );
        chart.block("tensor", column..column + 1, 0..estimate.cycles, &title)?;
        chart.block(
            "staged",
            column..column + 1,
            estimate.cycles..estimate.all_cycles(),
            &title,
        )?;
    }
    chart.finish()
}

fn fast_memory(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let cycles: Vec<_> =
        report.fast_memory.iter().map(|point| point.estimate.all_cycles()).collect();
    let Some(&most) = cycles.iter().max() else { return Ok(()) };
    writeln!(
        out,
        "<h2>What more fast memory would buy</h2><p>The estimated cycles of computing and of waiting, for each size of the fastest memory.</p>"
    )?;
    let mut chart = Chart::start(out, cycles.len(), most, 160.0)?;
    chart.axes(report.fast_memory.iter().map(|point| count(point.size)).enumerate())?;
    chart.curve(&cycles)?;
    chart.finish()
}

fn segments(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<h2>Segments</h2>")?;
    let by_memory: Vec<_> = report
        .memories
        .iter()
        .flat_map(|memory| ["used", "moved"].map(|what| format!("{} {what}", memory.name)))
        .collect();
    let headings: Vec<_> = ["Steps", "First", "Bands"]
        .into_iter()
        .chain(by_memory.iter().map(String::as_str))
        .chain(["Model read"])
        .collect();
    let rows = report.segments.iter().map(|segment| {
        let figures = segment
            .used
            .iter()
            .zip(&segment.traffic)
            .flat_map(|(&used, &moved)| [count(used), count(moved)]);
        let start =
            [segment.steps(), report.steps[segment.first_step].name.clone(), count(segment.bands)];
        start.into_iter().chain(figures).chain([count(segment.model_traffic)]).collect()
    });
    table(out, &headings, rows)
}
