//! Turns the user's hints into pins on values, nodes and tables.

use arenite_arena::Category;

use super::Lowering;
use crate::compile::graph::{NONE, Pin, Value, is_weight};
use crate::compile::place::{CategoryPins, Rooms};
use crate::options::Target;
use crate::program::{Origin, Region, Table};
use crate::{Error, Hint, HintFault};

type Pinned = Result<(), HintFault>;

fn set(pin: &mut Pin, to: Pin) -> Pinned {
    let agrees = pin.agrees(to);
    *pin = to;
    if agrees { Ok(()) } else { Err(HintFault::Conflict) }
}

impl Lowering<'_> {
    /// Applies every hint, once the whole model is lowered.
    #[inline(never)]
    pub(crate) fn apply_hints(&mut self, rooms: &Rooms) -> Result<CategoryPins, Error> {
        let mut pins = CategoryPins::default();
        for (hint, wish) in self.job.options.hints.iter().enumerate() {
            self.apply_hint(wish, rooms, &mut pins).map_err(|fault| Error::Hint { hint, fault })?;
        }
        Ok(pins)
    }

    fn apply_hint(&mut self, hint: &Hint<'_>, rooms: &Rooms, pins: &mut CategoryPins) -> Pinned {
        let memory = hint.memory.index();
        if memory >= rooms.len() {
            return Err(HintFault::NoSuchMemory);
        }
        let pin_if = |accepted: bool| accepted.then(|| Pin::to(memory)).ok_or(HintFault::WrongSpan);
        let room = rooms.get(memory);
        let (temporary, persistent) =
            (pin_if(room.takes_temporaries), pin_if(room.takes_persistent));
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
                if self.job.stored && table != Table::Variables {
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
        match self.draft.value_mut(id) {
            Some(value) if value.flags.has(Value::IN_ARENA) => set(&mut value.pin, temporary?),
            Some(value) if value.region == Region::VARIABLES => {
                set(&mut pins.tables[Table::Variables as usize], persistent?)
            }
            _ => Err(HintFault::NotInArena),
        }
    }

    /// Pins what an operator writes: its outputs and its scratch.
    fn pin_operator(&mut self, index: usize, pin: Pin) -> Pinned {
        let operator = self.subgraph.operator(index).ok_or(HintFault::NamesNothing)?;
        let origin = Origin { subgraph: 0, operator: index as u16 };
        for node in self.draft.nodes.filled_mut().iter_mut().filter(|node| node.origin == origin) {
            set(&mut node.pin, pin)?;
        }
        for output in operator.outputs().iter() {
            let id = self.draft.bindings.get(output as usize).copied().unwrap_or(NONE);
            if let Some(value) =
                self.draft.value_mut(id).filter(|value| value.flags.has(Value::IN_ARENA))
            {
                set(&mut value.pin, pin)?;
            }
        }
        Ok(())
    }

    /// A constant is pinned by staging it, with the other constants of each node that reads it.
    fn pin_constant(&mut self, offset: u32, pin: Pin) -> Pinned {
        let mut outcome = Err(HintFault::NotInArena);
        for node in self.draft.nodes.filled_mut() {
            let inputs = self.draft.inputs.filled().get(node.inputs()).unwrap_or_default();
            if inputs.iter().any(|input| is_weight(input) && input.offset == offset) {
                outcome = Ok(set(&mut node.stage_pin, pin)?);
            }
        }
        outcome
    }
}
