//! What more or less of the fastest memory would buy.

use arenite::Tier;
use arenite_prepare::host::{Goal, Memory, Settings};
use serde::Serialize;

use super::estimate::Estimate;
use crate::error::Result;
use crate::{LoadedModel, Setup};

/// The traffic and the time of an inference with one size of the fastest memory.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Point {
    /// Of the fastest memory.
    pub size: u64,
    /// Bytes moved in it.
    pub fast_traffic: u64,
    /// Bytes moved in all others together, and read from the model.
    pub slow_traffic: u64,
    /// What the compiler minimises.
    pub cost: u64,
    /// Of an inference.
    pub estimate: Estimate,
}

/// Compiles the model again for a quarter to eight times the first memory. If that is the only
/// one, a slow one is added, and the sizes go up to `arena` bytes. Sizes that do not load are left out.
pub fn sweep(setup: &Setup, arena: usize) -> Vec<Point> {
    let mut settings = Settings { goal: Some(Goal::Speed), ..setup.settings().clone() };
    let largest = match &settings.memories[..] {
        [fast, _, ..] => fast.size.unwrap_or(arena as u64).saturating_mul(8),
        _ => {
            settings.memories = vec![Memory::unbounded(); 2];
            arena as u64
        }
    };
    let sizes = (0..6).rev().map(|halvings| largest >> halvings);
    sizes.filter_map(|size| point(setup, settings.clone(), size).ok()).collect()
}

fn point(setup: &Setup, mut settings: Settings, size: u64) -> Result<Point> {
    settings.memories[0].size = Some(size);
    let model = LoadedModel::new(&setup.with_settings(settings)?)?;
    let (audit, others) = (model.audit(), 1..model.needs().memories() as u8);
    let slow: u64 = others.map(|memory| audit.traffic(Tier::new(memory))).sum();
    let estimate = Estimate::of(&model);
    Ok(Point {
        size,
        fast_traffic: audit.traffic(Tier::FASTEST),
        slow_traffic: slow + audit.model_traffic(),
        cost: estimate.all_cycles(),
        estimate,
    })
}
