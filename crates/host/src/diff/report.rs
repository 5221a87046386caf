//! The whole comparison, and its text.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use arenite::Tier;
use serde::Serialize;

use super::answers::{self, Answers, OutputChange};
use crate::LoadedModel;
use crate::audit::{Estimate, Flash};
use crate::description::{self, Operators};
use crate::error::Result;
use crate::files::Conversion;
use crate::markup::{count, for_terminal};

/// Two models side by side. The names of the fields are the keys of its JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// What the first takes.
    pub old: Sizes,
    /// What the second takes.
    pub new: Sizes,
    /// Those that they have in different numbers. One that is new takes more flash for its code.
    pub operators: Vec<OperatorChange>,
    /// How their answers differ, if those can be compared.
    pub answers: Option<Answers>,
    /// Why not, otherwise.
    pub not_compared: Option<&'static str>,
}

/// What a model takes on a device.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// Its RAM, as in the audit.
    pub arena: usize,
    /// The same for each memory.
    pub memories: Vec<MemoryUse>,
    /// Its file and the runtime's code, as in the audit.
    pub flash: Flash,
    /// Of one inference, as in the audit.
    pub estimate: Estimate,
}

/// What a model takes of one memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MemoryUse {
    /// The memory's.
    pub name: String,
    /// In bytes.
    pub used: usize,
}

/// How many operators of one kind and type each model has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OperatorChange {
    /// As the schema spells it, or the custom code.
    pub name: String,
    /// The type that they compute in.
    pub r#type: &'static str,
    /// In the first model.
    pub old: usize,
    /// In the second.
    pub new: usize,
}

impl Sizes {
    fn of(model: &LoadedModel) -> Self {
        let (needs, memories) = (model.needs(), model.setup().settings().memories());
        let memories = (0..).zip(memories).map(|(index, memory)| MemoryUse {
            name: memory.name,
            used: needs.memory(Tier::new(index)),
        });
        Self {
            arena: needs.total(),
            memories: memories.collect(),
            flash: Flash::of(model),
            estimate: Estimate::of(model),
        }
    }
}

impl Diff {
    /// Runs both models on the inputs in `paths`, or on seeded noise.
    ///
    /// # Errors
    /// If a file does not fit, or an inference fails.
    pub fn new(
        old: &mut LoadedModel,
        new: &mut LoadedModel,
        paths: &[PathBuf],
        conversion: Conversion,
    ) -> Result<Self> {
        let mut counts = BTreeMap::<_, [usize; 2]>::new();
        for (side, model) in [&*old, &*new].into_iter().enumerate() {
            for Operators { name, r#type, count } in description::operators(model.model()) {
                counts.entry((name, r#type)).or_default()[side] = count;
            }
        }
        let changed = counts.into_iter().filter(|(_, [old, new])| old != new);
        let operators =
            changed.map(|((name, r#type), [old, new])| OperatorChange { name, r#type, old, new });

        let not_compared = answers::obstacle(old.interface(), new.interface(), !paths.is_empty());
        let answers = not_compared
            .is_none()
            .then(|| answers::compare(old, new, paths, conversion))
            .transpose()?;
        Ok(Self {
            old: Sizes::of(old),
            new: Sizes::of(new),
            operators: operators.collect(),
            answers,
            not_compared,
        })
    }

    /// Writes it for a terminal.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { old, new, .. } = self;
        writeln!(out, "{:<36}{:>12}{:>12}{:>12}", "", "old", "new", "change")?;
        let mut row = |name: &str, old: usize, new: usize| {
            let sign = if new < old {
                "-"
            } else if new > old {
                "+"
            } else {
                ""
            };
            let change = format!("{sign}{}", count(old.abs_diff(new)));
            writeln!(
                out,
                "{:<36}{:>12}{:>12}{change:>12}",
                for_terminal(name),
                count(old),
                count(new)
            )
        };
        row("RAM: bytes of arena", old.arena, new.arena)?;
        for (old, new) in old.memories.iter().zip(&new.memories).filter(|_| old.memories.len() > 1)
        {
            if old.name == new.name {
                row(&format!("  in {}", old.name), old.used, new.used)?;
            }
        }
        row("flash: bytes of model", old.flash.model as usize, new.flash.model as usize)?;
        row("  and estimated bytes of code", old.flash.code as usize, new.flash.code as usize)?;
        let [before, after] = [old.estimate, new.estimate];
        row(
            "time: estimated thousands of cycles",
            (before.all_cycles() / 1000) as usize,
            (after.all_cycles() / 1000) as usize,
        )?;
        if let Some((before, after)) = before.milliseconds.zip(after.milliseconds) {
            row("  microseconds on the chip", (before * 1e3) as usize, (after * 1e3) as usize)?;
        }
        for OperatorChange { name, r#type, old, new } in &self.operators {
            row(&format!("{name} ({})", r#type), *old, *new)?;
        }

        let Some(Answers { inferences, noise, outputs }) = &self.answers else {
            return writeln!(
                out,
                "\nAnswers are not compared: {}.",
                self.not_compared.unwrap_or_default()
            );
        };
        match noise {
            true => writeln!(out, "\nAnswers to one input of noise; -i gives real ones:")?,
            false => writeln!(out, "\nAnswers in {} inferences:", count(*inferences))?,
        }
        for (position, &OutputChange { values, different, largest_difference, other_best }) in
            outputs.iter().enumerate()
        {
            match different {
                0 => writeln!(out, "output {position}: all {} values are equal", count(values))?,
                _ => writeln!(
                    out,
                    "output {position}: {} of {} values differ, by up to {}; the highest is another in {} of {} inferences",
                    count(different),
                    count(values),
                    largest_difference as f32,
                    count(other_best),
                    count(*inferences)
                )?,
            }
        }
        Ok(())
    }
}
