//! What more or less of the fastest memory would buy.

use anyhow::Result;
use arenite::{Model, Tier};
use arenite_prepare::Preparation;
use arenite_prepare::settings::{Goal, Memory, Settings};
use serde::Serialize;

use crate::setup::{Loaded, Setup};

#[derive(Serialize)]
pub(super) struct Point {
    pub size: u64,
    /// Bytes moved in the fastest memory; and in all others together, with the model's.
    pub fast_traffic: u64,
    pub slow_traffic: u64,
    pub cost: u64,
}

/// Compiles again for a quarter to eight times the first memory. If that is the only one, a slow
/// one is added, and the sizes go up to the `arena`. Sizes that do not load are left out.
pub(super) fn fast_memory(setup: &Setup<'_>, arena: u64) -> Vec<Point> {
    let mut setup = setup.clone();
    let largest = match &setup.settings.memories[..] {
        [fast, _, ..] => fast.size.unwrap_or(arena).saturating_mul(8),
        _ => {
            setup.settings.memories = vec![Memory::unbounded(); 2];
            arena
        }
    };
    (0..6).rev().filter_map(|halvings| point(&setup, largest >> halvings).ok()).collect()
}

fn point(setup: &Setup<'_>, size: u64) -> Result<Point> {
    let mut settings = Settings { goal: Some(Goal::Speed), ..setup.settings.clone() };
    settings.memories[0].size = Some(size);
    let prepare = |original| {
        Preparation::new(original).settings(settings.clone()).backend(setup.backend).prepare()
    };
    let prepared = setup.original.map(prepare).transpose()?;
    let mut variant = setup.clone();
    variant.settings = settings;
    if let Some(prepared) = &prepared {
        variant.model = Model::new(prepared.bytes())?;
    }
    let measure = |model: &Loaded<'_>| {
        let (audit, others) = (model.audit(), 1..model.needs().memories() as u8);
        let slow: u64 = others.map(|memory| audit.traffic(Tier::new(memory))).sum();
        Point {
            size,
            fast_traffic: audit.traffic(Tier::FASTEST),
            slow_traffic: slow + audit.model_traffic(),
            cost: super::report::cost(&variant, model),
        }
    };
    variant.load(|model, _| Ok(measure(model)))
}
