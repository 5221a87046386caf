//! Reading a program's tables.

use bytemuck::Pod;

use super::{Clock, Header, Operand, Port, Role, Step, Table, Window};

/// A view of a program's tables, wherever they lie.
#[derive(Clone, Copy)]
pub(crate) struct Program<'a> {
    pub header: &'a Header,
    pub steps: &'a [Step],
    pub ports: &'a [Port],
    pub windows: &'a [Window],
    pub operands: &'a [Operand],
    pub params: &'a [u8],
    pub lookups: &'a [u8],
    pub derived: &'a [u8],
}

impl<'a> Program<'a> {
    /// A table that is too short for the header reads as empty, and fails verification.
    pub(crate) fn new(header: &'a Header, table: impl Fn(Table) -> &'a [u8]) -> Self {
        let (ports, windows, operands) = Self::split_tensors(header, table(Table::Tensors));
        Self {
            header,
            steps: take(&mut table(Table::Steps), header.steps),
            ports,
            windows,
            operands,
            params: table(Table::Params),
            lookups: table(Table::Lookups),
            derived: table(Table::Derived),
        }
    }

    /// The three parts of the table of tensors.
    #[inline]
    pub(crate) fn split_tensors(
        header: &Header,
        mut table: &'a [u8],
    ) -> (&'a [Port], &'a [Window], &'a [Operand]) {
        let table = &mut table;
        let ports = take(table, header.ports);
        (ports, take(table, header.windows.into()), take(table, header.operands))
    }

    #[inline]
    pub(crate) fn operands_of(&self, step: &Step) -> &'a [Operand] {
        self.operands.get(step.operands()).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn window_of(&self, input: &Operand) -> Option<&'a Window> {
        self.windows.get(usize::from(input.link))
    }

    /// Whether a step works in place on a whole input, and so cannot stop between rows.
    pub(crate) fn rearranges(&self, step: &Step) -> bool {
        let input = self.operands_of(step).get(1);
        input.is_some_and(|input| input.role == Role::IN_PLACE && input.link == Operand::ALL_ROWS)
    }

    /// The step's parameters, and whatever follows them.
    #[inline]
    pub(crate) fn params_of(&self, step: &Step) -> &'a [u8] {
        self.params.get(step.params as usize..).unwrap_or_default()
    }

    pub(crate) fn inputs(&self) -> &'a [Port] {
        self.ports.get(..self.header.inputs.into()).unwrap_or_default()
    }

    pub(crate) fn outputs(&self) -> &'a [Port] {
        self.ports_after(self.header.inputs.into(), self.header.outputs.into())
    }

    pub(crate) fn kept(&self) -> &'a [Port] {
        self.ports_after(self.terminals(), self.header.kept as usize)
    }

    pub(crate) fn variables(&self) -> &'a [Port] {
        let first = self.terminals().saturating_add(self.header.kept as usize);
        self.ports.get(first..).unwrap_or_default()
    }

    fn terminals(&self) -> usize {
        usize::from(self.header.inputs) + usize::from(self.header.outputs)
    }

    fn ports_after(&self, first: usize, count: usize) -> &'a [Port] {
        self.ports.get(first..first.saturating_add(count)).unwrap_or_default()
    }

    /// A clock for each segment, in the order they are written.
    pub(crate) fn segments(&self) -> impl Iterator<Item = Clock> + use<'a> {
        let steps = self.steps;
        core::iter::successors(Clock::new(steps, 0), move |last| {
            Clock::new(steps, last.steps().end)
        })
    }
}

fn take<'a, T: Pod>(bytes: &mut &'a [u8], count: u32) -> &'a [T] {
    let len = (count as usize).saturating_mul(size_of::<T>());
    let (table, rest) = bytes.split_at_checked(len).unwrap_or_default();
    *bytes = rest;
    bytemuck::try_cast_slice(table).unwrap_or_default()
}
