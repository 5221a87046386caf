//! Everything that an audit says.

use arenite::{Category, Tier};
use arenite_prepare::Savings;
use serde::Serialize;

use super::buffers::{self, Buffer};
use super::estimate::{Device, Estimate, Flash};
use super::sweep::Point;
use crate::{LoadedModel, names};

/// An audit. The names of the fields are the keys of its JSON, and sizes are bytes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The backend's name.
    pub backend: &'static str,
    /// Whether the file held the program.
    pub prepared: bool,
    /// The smallest buffer in which the model loads and runs, or the sum over several memories.
    pub arena: usize,
    /// What the model holds for good.
    pub persistent: usize,
    /// Tensors, rings and scratch.
    pub activations: usize,
    /// The most that loading holds for a moment.
    pub planning: usize,
    /// The largest scratch, which is a part of `activations`.
    pub scratch: usize,
    /// The fastest first.
    pub memories: Vec<Memory>,
    /// Read from the model's file in an inference.
    pub model_traffic: u64,
    /// What the compiler minimises: the estimate's cycles of computing and of waiting.
    pub cost: u64,
    /// Of one inference.
    pub estimate: Estimate,
    /// What a sliding input saves and costs, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slide: Option<Slide>,
    /// What the model and the runtime take there.
    pub flash: Flash,
    /// What the file does without, if it is slim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slim: Option<Savings>,
    /// The chip, if one is named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chip: Option<Device>,
    /// Empty, until you fill it from [`Limits`](super::Limits).
    pub refusals: Vec<String>,
    /// What loading asked of the arena.
    pub categories: Vec<Tally>,
    /// In the model's order.
    pub inputs: Vec<Input>,
    /// In the order in which they run.
    pub segments: Vec<Segment>,
    /// Those of all segments, in the same order.
    pub steps: Vec<Step>,
    /// Everything among the activations.
    pub buffers: Vec<Buffer>,
    /// Empty, until you fill it from [`sweep`](super::sweep()).
    pub fast_memory: Vec<Point>,
}

/// An inference after one hop. The report's other figures are of one that computes everything.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Slide {
    /// The values by which input 0 moves.
    pub values: u32,
    /// Its share of the multiply-adds, from 0 to 1.
    pub redone: f64,
    /// The window and the rows that are kept, which are a part of `persistent`.
    pub state: usize,
}

/// What a model takes of one memory.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Memory {
    /// As the options gave it.
    pub name: String,
    /// What it has, or `used` if it is as large as needed.
    pub size: u64,
    /// What the model needs of it.
    pub used: usize,
    /// Bytes written and read in an inference.
    pub traffic: u64,
    /// Held for good.
    pub persistent: usize,
    /// Tensors, rings and scratch.
    pub activations: usize,
    /// The most bytes of activations that are alive at once.
    pub lower_bound: usize,
    /// The first step at which they are.
    pub peak_step: usize,
}

/// The requests of one [`Category`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// The category's.
    pub name: &'static str,
    /// Bytes asked for.
    pub requested: u64,
    /// Bytes taken, with padding.
    pub used: u64,
    /// Blocks served.
    pub count: u64,
    /// Bytes still held after loading.
    pub live: usize,
    /// The most that were held at once.
    pub peak: usize,
}

/// One input of the model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// The tensor's.
    pub name: String,
    /// Its size.
    pub bytes: usize,
    /// The size of a row, if it is fed by rows.
    pub row_bytes: Option<usize>,
    /// Whether it is then never held whole.
    pub streams: bool,
}

/// Consecutive steps that take turns, each on a band of rows.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Segment {
    /// An index into [`Report::steps`].
    pub first_step: usize,
    /// The same for its last.
    pub last_step: usize,
    /// The most bands that any of its steps runs in.
    pub bands: usize,
    /// The most bytes of activations that are alive, for each memory.
    pub used: Vec<usize>,
    /// Bytes written and read, for each memory.
    pub traffic: Vec<u64>,
    /// Bytes read from the model's file.
    pub model_traffic: u64,
}

impl std::fmt::Display for Slide {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self { values, state, .. }, percent) = (self, 100.0 * self.redone);
        write!(
            f,
            "a hop of {values} values redoes {percent:.1}% of the multiply-adds, with {state} bytes of state"
        )
    }
}

impl Segment {
    pub(super) fn steps(&self) -> String {
        let Self { first_step, last_step, .. } = self;
        if first_step == last_step {
            first_step.to_string()
        } else {
            format!("{first_step}-{last_step}")
        }
    }
}

/// One kernel with one output.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The subgraph that it comes from.
    pub subgraph: usize,
    /// The operator's index there, unless it only moves an input or output.
    pub operator: Option<usize>,
    /// The operator's name.
    pub name: String,
    /// The pieces in which it writes its output.
    pub bands: usize,
    /// Bytes of activations that are alive in each memory.
    pub live: Vec<usize>,
    /// Its share of an inference.
    pub estimate: Estimate,
}

impl Report {
    /// The audit of a loaded model.
    pub fn new(model: &LoadedModel) -> Self {
        let setup = model.setup();
        let (needs, audit, memories) = (model.needs(), model.audit(), setup.settings().memories());
        let tiers = || (0..memories.len() as u8).map(Tier::new);
        let buffers = buffers::of(model);
        let mut live = buffers::live_bytes(&buffers, memories.len());
        let estimates = model.estimates();
        let estimate = Estimate::sum(&estimates, setup.chip());
        let (mut steps, mut segments) = (Vec::new(), Vec::new());
        for segment in audit.segments() {
            let first_step = steps.len();
            steps.extend(segment.steps().map(|step| Step {
                subgraph: step.subgraph(),
                operator: step.operator(),
                name: names::operator_of(setup.model(), step),
                bands: step.bands().count(),
                live: live.next().unwrap_or_default(),
                estimate: Estimate::sum(&estimates[step.index()..=step.index()], setup.chip()),
            }));
            let own = &steps[first_step..];
            segments.push(Segment {
                first_step,
                last_step: steps.len() - 1,
                bands: own.iter().map(|step| step.bands).max().unwrap_or(0),
                used: tiers()
                    .map(|tier| own.iter().map(|step| step.live[tier.index()]).max().unwrap_or(0))
                    .collect(),
                traffic: tiers().map(|tier| segment.traffic(tier)).collect(),
                model_traffic: segment.model_traffic(),
            });
        }
        drop(live);

        let memory = |(tier, memory): (Tier, &crate::Memory)| {
            let live = steps.iter().map(|step| step.live[tier.index()]).enumerate();
            let (peak_step, lower_bound) =
                live.rev().max_by_key(|&(_, bytes)| bytes).unwrap_or((0, needs.activations(tier)));
            Memory {
                name: memory.name.clone(),
                size: memory.size.unwrap_or(needs.memory(tier) as u64),
                used: needs.memory(tier),
                traffic: segments.iter().map(|segment| segment.traffic[tier.index()]).sum(),
                persistent: needs.persistent(tier),
                activations: needs.activations(tier),
                lower_bound,
                peak_step,
            }
        };
        let tally = |(category, tally): &(Category, arenite::arena::Tally)| Tally {
            name: category.name(),
            requested: tally.requested(),
            used: tally.used(),
            count: tally.count(),
            live: tally.live(),
            peak: tally.peak(),
        };
        let inputs = model.interface().inputs.iter().map(|port| Input {
            name: port.name.clone(),
            bytes: port.bytes,
            row_bytes: port.row_bytes,
            streams: port.streams,
        });
        Self {
            backend: setup.backend().name(),
            prepared: setup.is_prepared(),
            arena: needs.total(),
            persistent: tiers().map(|tier| needs.persistent(tier)).sum(),
            activations: tiers().map(|tier| needs.activations(tier)).sum(),
            planning: needs.load(),
            scratch: audit.scratch(),
            memories: tiers().zip(&memories).map(memory).collect(),
            model_traffic: segments.iter().map(|segment| segment.model_traffic).sum(),
            cost: estimate.all_cycles(),
            estimate,
            slide: audit.sliding().zip(setup.settings().slide).map(|(sliding, values)| Slide {
                values,
                redone: sliding.redone as f64 / sliding.fresh.max(1) as f64,
                state: sliding.state_bytes,
            }),
            flash: Flash::of(model),
            slim: Savings::of(setup.model()),
            chip: setup.chip().map(Device::from),
            refusals: Vec::new(),
            categories: model.tallies().iter().map(tally).collect(),
            inputs: inputs.collect(),
            segments,
            steps,
            buffers,
            fast_memory: Vec::new(),
        }
    }
}
