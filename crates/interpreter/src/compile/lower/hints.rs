//! Turns the user's hints into pins on values, nodes and tables.

use arenite_arena::Category;

use super::context::Lowering;
use crate::compile::graph::{Source, Storage};
use crate::compile::ids::{Id, MemoryId};
use crate::compile::memories::{CategoryPins, Memories, Pin};
use crate::error::{Error, HintFault};
use crate::options::{Hint, Target};
use crate::program::{Origin, Table};

type Pinned = Result<(), HintFault>;

fn set(pin: &mut Pin, memory: MemoryId) -> Pinned {
    let agrees = pin.replace(memory).is_none_or(|earlier| earlier == memory);
    if agrees { Ok(()) } else { Err(HintFault::Conflict) }
}

impl Lowering<'_> {
    /// Applies every hint, once the whole model is lowered.
    #[inline(never)]
    pub(crate) fn apply_hints(&mut self, memories: &Memories) -> Result<CategoryPins, Error> {
        let mut pins = CategoryPins::default();
        for (index, hint) in self.job.options.hints.iter().enumerate() {
            let pinned = self.apply_hint(hint, memories, &mut pins);
            pinned.map_err(|fault| Error::Hint { hint: index, fault })?;
        }
        Ok(pins)
    }

    fn apply_hint(&mut self, hint: &Hint<'_>, all: &Memories, pins: &mut CategoryPins) -> Pinned {
        if hint.memory.index() >= all.len() {
            return Err(HintFault::NoSuchMemory);
        }
        let memory = MemoryId::new(hint.memory.index());
        let [temporary, persistent] = [all[memory].takes_temporaries, all[memory].takes_persistent]
            .map(|takes| takes.then_some(memory).ok_or(HintFault::WrongSpan));
        let index = match hint.target {
            Target::Category(Category::Activations) => {
                return set(&mut pins.activations, temporary?);
            }
            Target::Category(Category::Planning) => return temporary.map(drop),
            Target::Category(category) => {
                let holds = |table: &Table| {
                    [false, true].iter().any(|&packs| table.category(packs) == category)
                };
                let table = Table::ALL.into_iter().find(holds).ok_or(HintFault::NamesNothing)?;
                if self.job.is_stored && table != Table::Variables {
                    return Err(HintFault::NotInArena);
                }
                return set(&mut pins.tables[table as usize], persistent?);
            }
            Target::Operator(index) => return self.pin_operator(index, temporary?),
            Target::Tensor(index) => Some(index),
            Target::Name(name) => self.subgraph.tensors().position(|tensor| tensor.name() == name),
        };

        let tensor = index.and_then(|index| self.tensor(index)).ok_or(HintFault::NamesNothing)?;
        if let Some(data) = tensor.constant() {
            return self.pin_constant(data.range().start as u32, temporary?);
        }
        let id = self.value_of((&tensor).into()).map_err(|_| HintFault::NamesNothing)?;
        let value = self.draft.value_mut(id).ok_or(HintFault::NamesNothing)?;
        match &mut value.storage {
            Storage::Arena(pin) | Storage::ArenaInput(pin) => set(pin, temporary?),
            Storage::Variable => set(&mut pins.tables[Table::Variables as usize], persistent?),
            _ => Err(HintFault::NotInArena),
        }
    }

    /// Pins what an operator writes: its outputs and its scratch.
    fn pin_operator(&mut self, index: usize, memory: MemoryId) -> Pinned {
        let operator = self.subgraph.operator(index).ok_or(HintFault::NamesNothing)?;
        let origin = Origin { subgraph: 0, operator: index as u16 };
        let nodes = self.draft.nodes.filled().iter().filter(|node| node.origin == origin);
        for details in nodes.filter_map(|node| node.details) {
            set(&mut self.draft.details.filled_mut()[details].pin, memory)?;
        }
        for output in operator.outputs().iter() {
            let value = self.binding(output as usize).and_then(|id| self.draft.value_mut(id));
            if let Some(pin) = value.and_then(|value| value.pin_mut()) {
                set(pin, memory)?;
            }
        }
        Ok(())
    }

    /// A constant is pinned by staging it, with the other constants of each node that reads it.
    fn pin_constant(&mut self, offset: u32, memory: MemoryId) -> Pinned {
        let mut outcome = Err(HintFault::NotInArena);
        for node in self.draft.nodes.filled() {
            let inputs = self.draft.inputs.filled().get(node.inputs()).unwrap_or_default();
            let reads_it = (inputs.iter())
                .any(|input| input.is_weight() && input.source() == Source::Constant(offset));
            if let Some(details) = node.details.filter(|_| reads_it) {
                outcome = Ok(set(&mut self.draft.details.filled_mut()[details].stage_pin, memory)?);
            }
        }
        outcome
    }
}
