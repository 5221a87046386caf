//! Everything that an audit says. The field names are the keys of its JSON.

use arenite::{Category, Tier};
use serde::Serialize;

use super::buffers::{self, Buffer};
use super::sweep::Point;
use crate::frame::Interface;
use crate::names;
use crate::setup::{Loaded, Recorded, Setup};

#[derive(Serialize)]
pub(super) struct Report {
    pub backend: &'static str,
    pub prepared: bool,
    pub arena: usize,
    pub persistent: usize,
    pub activations: usize,
    pub planning: usize,
    pub scratch: usize,
    pub memories: Vec<Memory>,
    pub model_traffic: u64,
    pub cost: u64,
    pub categories: Vec<Tally>,
    pub inputs: Vec<Input>,
    pub segments: Vec<Segment>,
    pub steps: Vec<Step>,
    pub buffers: Vec<Buffer>,
    pub fast_memory: Vec<Point>,
}

#[derive(Serialize)]
pub(super) struct Memory {
    pub name: String,
    pub size: u64,
    pub used: usize,
    pub traffic: u64,
    pub persistent: usize,
    pub activations: usize,
    /// The most bytes of activations that are alive at once, and the first step at which they are.
    pub lower_bound: usize,
    pub peak_step: usize,
}

#[derive(Serialize)]
pub(super) struct Tally {
    pub name: &'static str,
    pub requested: u64,
    pub used: u64,
    pub count: u64,
    pub live: usize,
    pub peak: usize,
}

#[derive(Serialize)]
pub(super) struct Input {
    pub name: String,
    pub bytes: usize,
    pub row_bytes: Option<usize>,
    pub streams: bool,
}

#[derive(Serialize)]
pub(super) struct Segment {
    pub first_step: usize,
    pub last_step: usize,
    /// The most bands that any of its steps runs in.
    pub bands: usize,
    /// For each memory.
    pub used: Vec<usize>,
    pub traffic: Vec<u64>,
    pub model_traffic: u64,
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

#[derive(Serialize)]
pub(super) struct Step {
    pub subgraph: usize,
    pub operator: Option<usize>,
    pub name: String,
    pub bands: usize,
    /// Bytes of activations in each memory.
    pub live: Vec<usize>,
}

impl Report {
    pub(super) fn of(setup: &Setup<'_>, model: &Loaded<'_>, arena: &Recorded<'_>) -> Self {
        let (needs, audit, memories) = (model.needs(), model.audit(), setup.settings.memories());
        let tiers = || (0..memories.len() as u8).map(Tier::new);
        let buffers = buffers::of(model);
        let mut live = buffers::live_bytes(&buffers, memories.len());
        let (mut steps, mut segments) = (Vec::new(), Vec::new());
        for segment in audit.segments() {
            let first_step = steps.len();
            steps.extend(segment.steps().map(|step| Step {
                subgraph: step.subgraph(),
                operator: step.operator(),
                name: names::operator_of(setup.model, step),
                bands: step.bands().count(),
                live: live.next().unwrap_or_default(),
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

        let memory = |(tier, memory): (Tier, &arenite_prepare::settings::Memory)| {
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
        let tally = |&category: &Category| {
            let tally = arena.category(category);
            Tally {
                name: category.name(),
                requested: tally.requested(),
                used: tally.used(),
                count: tally.count(),
                live: tally.live(),
                peak: tally.peak(),
            }
        };
        let inputs = Interface::of(model).inputs.into_iter().map(|info| Input {
            name: info.tensor().name().to_string(),
            bytes: info.bytes(),
            row_bytes: info.row_bytes(),
            streams: info.streams(),
        });
        Self {
            backend: setup.backend.name(),
            prepared: setup.original.is_some(),
            arena: needs.total(),
            persistent: tiers().map(|tier| needs.persistent(tier)).sum(),
            activations: tiers().map(|tier| needs.activations(tier)).sum(),
            planning: needs.load(),
            scratch: audit.scratch(),
            memories: tiers().zip(&memories).map(memory).collect(),
            model_traffic: segments.iter().map(|segment| segment.model_traffic).sum(),
            cost: cost(setup, model),
            categories: Category::ALL.iter().map(tally).collect(),
            inputs: inputs.collect(),
            segments,
            steps,
            buffers,
            fast_memory: Vec::new(),
        }
    }
}

/// What the compiler minimises, as the manual defines it.
pub(super) fn cost(setup: &Setup<'_>, model: &Loaded<'_>) -> u64 {
    let costs: Vec<_> = setup.settings.memories().iter().map(|memory| memory.cost).collect();
    arenite::internals::cost(model.audit(), &costs, setup.settings.model_cost)
}
