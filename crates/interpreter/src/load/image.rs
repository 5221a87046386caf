//! A model with its program: all that never changes after loading.

use arenite_arena::Arena;
use arenite_model::{Model, Vector};
use bytemuck::Zeroable;

use super::stored;
use crate::blocks::{Held, allocate_table, bytes_of, release};
use crate::execute::{Code, derive_kept};
use crate::kernel::{Kernel, Task};
use crate::operators::custom::Custom;
use crate::options::Options;
use crate::program::{Flaw, Header, PerTable, Port, Program, Table, control, verify};
use crate::{Error, Stale};

pub(crate) struct Image<'model, 'buf> {
    pub model: Model<'model>,
    pub header: Header,
    /// What the program's offsets into the model count from.
    pub original: &'model [u8],
    /// The tables, in the file or in the arena. The variables are kept apart.
    stored: &'model [u8],
    pub tables: PerTable<Held<'buf>>,
    /// Whether any segment starts or ends with copying or deriving.
    pub has_transfers: bool,
}

impl<'model, 'buf> Image<'model, 'buf> {
    #[inline(always)]
    pub(crate) fn new(model: Model<'model>) -> Self {
        let (header, tables) = (Header::zeroed(), [const { None }; _]);
        Self { model, header, original: model.bytes(), stored: &[], tables, has_transfers: false }
    }

    pub(crate) fn table(&self, table: Table) -> &[u8] {
        match &self.tables[table as usize] {
            Some(block) => block,
            None if self.stored.is_empty() => &[],
            None => stored::table(&self.header, self.stored, table),
        }
    }

    #[inline(never)]
    pub(crate) fn program(&self) -> Program<'_> {
        Program::new(&self.header, |table| self.table(table))
    }

    /// Takes the program that the model stores, if it is whole and made for this backend.
    #[inline(never)]
    pub(crate) fn open(
        &mut self,
        options: &Options<'_>,
        backend: (&str, u32),
    ) -> Result<(), Error> {
        (self.original, self.stored) =
            stored::open(&self.model, options, backend, &mut self.header)?;
        Ok(())
    }

    /// Verifies a program that has just been compiled, and makes its derived data.
    #[inline(never)]
    pub(crate) fn complete(
        &mut self,
        arena: &mut dyn Arena<'buf>,
        code: &dyn Code,
        at_home: bool,
    ) -> Result<(), Error> {
        self.verify(code).map_err(Error::Internal)?;
        let mut derived = None;
        allocate_table(arena, &self.header, Table::Derived, at_home, &mut derived)?;
        let made = derive_kept(&self.program(), bytes_of(&mut derived), self.original, code);
        self.tables[Table::Derived as usize] = derived;
        made
    }

    /// Releases the tables, newest first, and says whether the arena took them all.
    pub(crate) fn give_back(&mut self, arena: &mut dyn Arena<'buf>) -> bool {
        let newest_first =
            [Table::Derived, Table::Lookups, Table::Params, Table::Steps, Table::Tensors];
        newest_first.into_iter().all(|table| release(arena, &mut self.tables[table as usize]))
    }

    /// Checks that a program from a file fits the model, and that this firmware has all that it runs.
    #[inline(always)]
    pub(super) fn check_stored(&mut self, code: &dyn Code) -> Result<(), Error> {
        self.verify(code).map_err(Error::Damaged)?;
        self.check_ports()?;
        self.check_steps(code)
    }

    #[inline(never)]
    fn verify(&mut self, code: &dyn Code) -> Result<(), Flaw> {
        let program = self.program();
        verify(&program, self.original.len())?;
        // Without it, `check_steps` refuses every segment that there would be to replay.
        code.engine().replay.map_or(Ok(()), |replay| replay(&program))?;
        self.has_transfers = program.operands.iter().any(|operand| operand.role.is_transfer());
        Ok(())
    }

    #[inline(never)]
    fn check_ports(&self) -> Result<(), Error> {
        let (program, main) = (self.program(), self.model.main());
        let matches = |ports: &[Port], tensors: Vector<'_, i32>| {
            ports.len() == tensors.len()
                && ports.iter().zip(tensors.iter()).all(|(port, index)| {
                    let bytes = main.tensor(index as usize).map(|tensor| tensor.byte_count());
                    port.tensor == index as u32 && bytes == Some(port.bytes as usize)
                })
        };
        let fits =
            matches(program.inputs(), main.inputs()) && matches(program.outputs(), main.outputs());
        if fits { Ok(()) } else { Err(Error::Stale(Stale::Model)) }
    }

    #[inline(never)]
    fn check_steps(&self, code: &dyn Code) -> Result<(), Error> {
        let (program, engine) = (self.program(), code.engine());
        for step in program.steps {
            let has_kernel = control::is_control(step.kernel)
                || code.perform(step.kernel, &[], Task::Exist).is_some();
            if !has_kernel || !engine.features.covers(program.features_of(step)) {
                let (subgraph, operator) = step.origin.indices();
                return Err(Error::NotLinked { subgraph, operator });
            }
            if let Some(custom) = engine.custom.filter(|_| step.kernel == Custom::ID) {
                (custom.check)(code, &self.model, step, program.operands_of(step))?;
            }
        }
        Ok(())
    }
}
