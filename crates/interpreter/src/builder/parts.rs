//! What an interpreter owns, while loading fills it in place.
//!
//! Each stage has a frame of its own, so the stack holds the deepest stage and not all of them.

use arenite_arena::Arena;
use arenite_model::{Model, Vector};
use bytemuck::Zeroable;

use crate::execute::{Extensions, Kernels};
use crate::interpreter::Image;
use crate::load::{self, Held, allocate_table, bytes_of};
use crate::operators::custom::Custom;
use crate::operators::{Kernel, Task};
use crate::options::Options;
use crate::program::{Header, Operand, Port, Program, Role, Step, Table, control, stored, verify};
use crate::{Activations, Error, Needs, Stale};

pub(crate) struct Parts<'model, 'buf> {
    pub image: Image<'model, 'buf>,
    pub variables: Held<'buf>,
    pub activations: Activations<'buf>,
}

impl<'model, 'buf> Parts<'model, 'buf> {
    #[inline(always)]
    pub(super) fn new(model: Model<'model>) -> Self {
        let (header, tables) = (Header::zeroed(), [const { None }; _]);
        let image = Image { model, header, original: model.bytes(), stored: &[], tables };
        Self { image, variables: None, activations: Activations { blocks: [const { None }; _] } }
    }

    /// Whether a stored program was opened, whatever its checks then said.
    pub(super) fn is_stored(&self) -> bool {
        self.image.header.stored != 0
    }

    /// Loads the program that the model stores, or leaves the arena as it was.
    #[inline(never)]
    pub(super) fn open(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        options: &Options<'_>,
        backend: (&str, u32),
        (kernels, extensions): (&dyn Kernels, &Extensions<'_>),
    ) -> Result<(), Error> {
        self.image.open(options, backend)?;
        self.image.verify().map_err(Error::Damaged)?;
        self.image.check_stored(kernels, extensions)?;
        load::require_room(arena, options, &self.image.header)?;
        self.furnish(arena, extensions, options.detached).inspect_err(|_| _ = self.give_back(arena))
    }

    /// Adds the variables and the activations.
    #[inline(never)]
    pub(super) fn furnish(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        extensions: &Extensions<'_>,
        detached: bool,
    ) -> Result<(), Error> {
        self.variables = allocate_table(arena, &self.image.header, Table::Variables, true)?;
        if !detached {
            self.activations.fill(arena, &[Needs::of(&self.image.header)])?;
        }
        self.image.reset(extensions, bytes_of(&mut self.variables));
        Ok(())
    }

    /// Releases the blocks, newest first, and says whether the arena took them all.
    pub(crate) fn give_back(&mut self, arena: &mut dyn Arena<'buf>) -> bool {
        self.activations.give_back(arena)
            && load::release(arena, &mut self.variables)
            && self.image.tables.iter_mut().rev().all(|table| load::release(arena, table))
    }
}

impl<'buf> Image<'_, 'buf> {
    #[inline(never)]
    fn open(&mut self, options: &Options<'_>, backend: (&str, u32)) -> Result<(), Error> {
        let stored = stored::open(self.model, options, backend)?;
        (self.header, self.original, self.stored) = (stored.header, stored.original, stored.tables);
        Ok(())
    }

    #[inline(never)]
    fn verify(&self) -> Result<(), &'static str> {
        verify(&self.program(), self.original.len())
    }

    /// Verifies a program that has just been compiled, and makes its derived data.
    #[inline(never)]
    pub(super) fn complete(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        kernels: &dyn Kernels,
        at_home: bool,
    ) -> Result<(), Error> {
        self.verify().map_err(Error::Internal)?;
        let mut derived = allocate_table(arena, &self.header, Table::Derived, at_home)?;
        let made = self.program().derive_into(bytes_of(&mut derived), self.original, kernels);
        self.tables[Table::Derived as usize] = derived;
        made
    }

    /// Checks that a program from a file fits the model, and that this firmware has all that it runs.
    #[inline(never)]
    fn check_stored(
        &self,
        kernels: &dyn Kernels,
        extensions: &Extensions<'_>,
    ) -> Result<(), Error> {
        let program = self.program();
        if !has_ports_of(&program, &self.model) {
            return Err(Error::Stale(Stale::Model));
        }
        for step in program.steps.iter().filter(|step| !control::is_control(step.kernel)) {
            let (subgraph, operator) = step.origin.indices();
            kernels
                .perform(step.kernel, program.params_of(step), Task::Exist)
                .ok_or(Error::NotLinked { subgraph, operator })?
                .map_err(|_| Error::Damaged("a step has no parameters"))?;
            if step.kernel == Custom::ID {
                check_custom(extensions, &self.model, step, program.operands_of(step))?;
            }
        }
        Ok(())
    }
}

#[inline(never)]
fn has_ports_of(program: &Program<'_>, model: &Model<'_>) -> bool {
    let main = model.main();
    let matches = |ports: &[Port], tensors: Vector<'_, i32>| {
        ports.len() == tensors.len()
            && ports.iter().zip(tensors.iter()).all(|(port, index)| {
                port.tensor == index as u32
                    && main
                        .tensor(index as usize)
                        .is_some_and(|t| t.byte_count() == port.bytes as usize)
            })
    };
    matches(program.inputs(), main.inputs()) && matches(program.outputs(), main.outputs())
}

#[inline(never)]
fn check_custom(
    extensions: &Extensions<'_>,
    model: &Model<'_>,
    step: &Step,
    operands: &[Operand],
) -> Result<(), Error> {
    let (subgraph, operator) = step.origin.indices();
    let (custom, signature) = extensions.custom_operator(*model, step)?;
    let needs = custom.prepare(&signature).map_err(|message| Error::Custom {
        subgraph,
        operator,
        message,
    })?;
    let bytes = |role| operands.iter().find(|o| o.role == role).map_or(0, |o| o.bytes as usize);
    if (needs.state, needs.scratch) != (bytes(Role::STATE), bytes(Role::SCRATCH)) {
        return Err(Error::Stale(Stale::CustomOperator));
    }
    Ok(())
}
