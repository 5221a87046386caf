//! What an inference will take on the device, as far as that can be foretold.

use std::collections::BTreeSet;

use arenite::internals;
use serde::Serialize;

use crate::LoadedModel;
use crate::chip::Chip;

/// An estimate from the kernels' loops and a model of the cache. Nothing in it is measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Those of convolutions, dense layers, matrix products and recurrent layers.
    pub multiply_adds: u64,
    /// On the backend's core, with no wait states.
    pub cycles: u64,
    /// What crosses to the model and to every memory but the first: lines, if there is a cache.
    pub bus_bytes: u64,
    /// The cycles that the core waits for those, at their costs.
    pub wait_cycles: u64,
    /// All those cycles, at the clock of the chip if one is named.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub milliseconds: Option<f64>,
}

impl Estimate {
    /// That of one inference. A step inside IF or WHILE counts as if it ran once.
    pub fn of(model: &LoadedModel) -> Self {
        Self::sum(&model.estimates(), model.setup().chip())
    }

    pub(super) fn sum(steps: &[internals::Estimate], chip: Option<&Chip>) -> Self {
        let sum = |part: fn(&internals::Estimate) -> u64| {
            steps.iter().map(part).fold(0, u64::saturating_add)
        };
        let (cycles, wait_cycles) = (sum(|it| it.cycles), sum(|it| it.wait_cycles));
        Self {
            multiply_adds: sum(|it| it.multiply_adds),
            cycles,
            bus_bytes: sum(|it| it.bus_bytes),
            wait_cycles,
            milliseconds: chip.map(|chip| chip.milliseconds(cycles, wait_cycles)),
        }
    }

    /// The cycles of computing and of waiting.
    pub fn all_cycles(&self) -> u64 {
        self.cycles.saturating_add(self.wait_cycles)
    }
}

/// What the model and the runtime take of the flash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Flash {
    /// The model's file.
    pub model: u64,
    /// An estimate of the runtime's code, with only this model's operators.
    pub code: u64,
}

impl Flash {
    pub(crate) fn of(model: &LoadedModel) -> Self {
        // A line through what `cargo xtask emulate m4` gives for networks of one to eight operators.
        let (base, each) =
            if model.setup().is_prepared() { (24_000, 3_000) } else { (112_000, 5_000) };
        let operators = BTreeSet::from_iter(
            model.model().operator_types().map(|(it, kind)| (it.code(), kind.code())),
        );
        Self {
            model: model.model().bytes().len() as u64,
            code: base + each * operators.len() as u64,
        }
    }

    /// The two together.
    pub fn total(&self) -> u64 {
        self.model + self.code
    }
}

/// The chip that an audit is for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Device {
    /// As its description has them.
    pub name: String,
    /// Its processor core.
    pub core: String,
    /// Its core's clock.
    pub clock_mhz: f64,
    /// The bytes of its flash.
    pub flash: u64,
    /// Where its figures come from.
    pub source: String,
}

impl From<&Chip> for Device {
    fn from(chip: &Chip) -> Self {
        let Chip { name, core, source, clock_mhz, flash, .. } = chip.clone();
        Self { name, core, clock_mhz, flash: flash.size, source }
    }
}
