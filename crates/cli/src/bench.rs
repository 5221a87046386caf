//! `arenite bench`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use arenite::audit::Step;
use arenite::{Model, Observer};
use arenite_flags::LoadFlags;
use arenite_host::{Frame, LoadedModel, Purpose, names};
use cpu_time::ThreadTime;
use serde::Serialize;

/// Times one inference on one thread
#[derive(Debug, clap::Args)]
pub(crate) struct Bench {
    /// How long to measure for
    #[arg(long, value_name = "S", default_value = "1", value_parser = seconds)]
    seconds: Duration,

    /// Also shows the time of each operator
    #[arg(long)]
    layers: bool,

    /// Prints JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    load: LoadFlags,
}

fn seconds(text: &str) -> Result<Duration> {
    let seconds = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(seconds <= Duration::from_secs(86_400), "the limit is one day");
    Ok(seconds)
}

#[derive(Serialize)]
struct Timing {
    backend: &'static str,
    median_us: f64,
    inferences: u64,
    load_us: f64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    layers: Vec<Layer>,
}

#[derive(Serialize)]
struct Layer {
    subgraph: usize,
    operator: Option<usize>,
    name: String,
    shape: Vec<u32>,
    multiply_adds: u64,
    /// The least over all inferences, which other processes disturb least.
    us: f64,
}

fn microseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}

impl Bench {
    pub(crate) fn run(self) -> Result<()> {
        let setup = self.load.setup(Purpose::Time)?;
        let loading = ThreadTime::try_now()?;
        let mut model = LoadedModel::new(&setup)?;
        let load_us = microseconds(loading.elapsed());
        let mut frame = Frame::new(model.interface())?;
        frame.fill_with_noise(model.interface());
        let hop = model.audit().sliding().map(|it| it.hop_bytes % frame.inputs[0].len().max(1));
        let (median_us, inferences) = median(self.seconds, || {
            hop.into_iter().for_each(|hop| frame.inputs[0].rotate_left(hop));
            Ok(model.run(&mut frame)?)
        })?;
        let layers =
            if self.layers { layers(self.seconds, &mut model, &mut frame)? } else { Vec::new() };
        let timing =
            Timing { backend: setup.backend().name(), median_us, inferences, load_us, layers };
        let mut out = io::stdout().lock();
        if self.json {
            Ok(writeln!(out, "{}", serde_json::to_string_pretty(&timing)?)?)
        } else {
            Ok(timing.print(&mut out)?)
        }
    }
}

/// The median CPU time of a call, and the number of calls.
fn median(length: Duration, mut call: impl FnMut() -> Result<()>) -> Result<(f64, u64)> {
    // Reading the thread's clock is a system call, so short inferences are timed in groups.
    const SHORTEST_SAMPLE: Duration = Duration::from_micros(200);
    call()?;
    let (mut samples, mut calls, mut group, start) = (Vec::new(), 0, 1u32, ThreadTime::try_now()?);
    while samples.len() < 3 || start.elapsed() < length {
        let sample = ThreadTime::try_now()?;
        (0..group).try_for_each(|_| call())?;
        let time = sample.elapsed();
        if time < SHORTEST_SAMPLE && samples.is_empty() && group < 1 << 20 {
            group *= 2;
        } else {
            samples.push(microseconds(time) / f64::from(group));
            calls += u64::from(group);
        }
    }
    samples.sort_by(f64::total_cmp);
    Ok((samples[samples.len() / 2], calls))
}

struct Stopwatch {
    started: Instant,
    times: Vec<Duration>,
}

impl Observer for Stopwatch {
    fn begin(&mut self, _: Step<'_>, _: std::ops::Range<usize>) {
        self.started = Instant::now();
    }

    fn end(&mut self, step: Step<'_>) {
        self.times[step.index()] += self.started.elapsed();
    }
}

fn layers(length: Duration, model: &mut LoadedModel, frame: &mut Frame) -> Result<Vec<Layer>> {
    let mut layers = Vec::new();
    for segment in model.audit().segments() {
        layers.extend(segment.steps().map(|step| Layer::of(model.model(), step)));
    }
    let start = Instant::now();
    loop {
        let mut stopwatch = Stopwatch { started: start, times: vec![Duration::ZERO; layers.len()] };
        model.run_observed(frame, &mut stopwatch)?;
        for (layer, time) in layers.iter_mut().zip(stopwatch.times) {
            layer.us = layer.us.min(microseconds(time));
        }
        if start.elapsed() >= length {
            return Ok(layers);
        }
    }
}

impl Layer {
    fn of(model: Model<'_>, step: Step<'_>) -> Self {
        let shape = names::tensor_of(model, step).map(|tensor| tensor.shape().iter().collect());
        let (subgraph, operator, name) =
            (step.subgraph(), step.operator(), names::operator_of(model, step));
        Self {
            subgraph,
            operator,
            name,
            shape: shape.unwrap_or_default(),
            multiply_adds: step.work(),
            us: f64::INFINITY,
        }
    }
}

impl Timing {
    fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let total: f64 = self.layers.iter().map(|layer| layer.us).sum();
        let mut kinds = BTreeMap::<&str, f64>::new();
        for Layer { operator, name, shape, multiply_adds, us, .. } in &self.layers {
            *kinds.entry(name).or_default() += us;
            let (index, shape) =
                (operator.map(|index| index.to_string()).unwrap_or_default(), format!("{shape:?}"));
            writeln!(
                out,
                "{index:>5} {name:<28} {shape:<22} {multiply_adds:>12} MACs {us:>11.1} µs"
            )?;
        }
        let mut kinds: Vec<_> = kinds.into_iter().collect();
        kinds.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (name, us) in kinds {
            writeln!(
                out,
                "{:>5} {name:<28} {:>38.1} % {us:>11.1} µs",
                "all",
                100.0 * us / total.max(f64::MIN_POSITIVE)
            )?;
        }
        let Self { backend, median_us, inferences, load_us, .. } = self;
        writeln!(
            out,
            "{median_us:.1} µs for an inference with backend {backend} (median of {inferences}); {load_us:.0} µs to load"
        )
    }
}
