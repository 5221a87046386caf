//! Holds a step to its node, and says what must lie in each of its operands.
//!
//! All that does not change while a program runs is checked here, once.

use arenite_interpreter::internals::{Access, Input, Operation, Source, Window};

use crate::buffer::Buffer;
use crate::contents::{Contents, Owner};
use crate::dataflow::{Dataflow, Node};
use crate::error::{Error, Fault, Site};
use crate::format::{NO_WINDOW, Operand, Program, Role, Step};
use crate::place::{ALIGNMENT, Place, Region};

/// What a step does to memory.
#[derive(Debug, Default)]
pub(crate) struct Task {
    pub step: usize,
    pub rows: u32,
    pub output: Option<Output>,
    pub reads: Vec<Read>,
    pub states: Vec<Buffer>,
    /// What it may fill with anything in each band.
    pub scratch: Vec<Buffer>,
    pub carry: Option<Buffer>,
    /// What its kernel derives at the start of the segment.
    pub rederived: Option<Buffer>,
    /// The values that it gives new contents, so that every copy of the old is stale.
    pub assigns: Vec<u32>,
    pub transfers: Vec<Transfer>,
    pub jump: Option<Jump>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Output {
    /// Each row of the step writes the same row of this.
    ByRows(Buffer),
    /// Every band is handed all of this, and the last completes it.
    AtEnd(Buffer),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Read {
    pub buffer: Buffer,
    /// Without one, every band reads all of the buffer.
    pub window: Option<Window>,
    /// The kernel finds it in the bytes of its output.
    pub is_in_place: bool,
    /// The kernel's derived data may depend on it.
    pub may_be_weights: bool,
}

/// A copy before or after the step's segment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Transfer {
    pub role: Role,
    pub from: Buffer,
    pub to: Place,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Jump {
    /// A step that starts a segment, or the number of steps.
    pub target: usize,
    pub is_conditional: bool,
}

impl Task {
    pub(crate) fn new(
        dataflow: &Dataflow<'_>,
        node: &Node<'_>,
        program: &Program<'_>,
        index: usize,
    ) -> Result<Self, Error> {
        let step = &program.steps[index];
        let pair = Pair { dataflow, node, program, step, index };
        pair.check_operation()?;
        pair.check_places()?;
        pair.check_extras()?;
        let is_conditional = !matches!(node.operation, Operation::Jump(_));
        let mut task = Self {
            step: index,
            rows: step.rows,
            output: pair.output()?,
            jump: node.target().map(|target| Jump { target, is_conditional }),
            ..Self::default()
        };
        // Any other value has one writer for each byte. What that wrote in an earlier turn of a
        // loop is junk in the first turn, so the join at the loop's head has already forgotten it.
        task.assigns.extend(node.output.filter(|_| node.is_effect).map(|(value, _)| value));
        for (position, input) in (1..).zip(&node.inputs) {
            pair.add_input(&mut task, position, input)?;
        }
        for position in 1 + node.inputs.len()..step.operands.len() {
            pair.add_extra(&mut task, position)?;
        }
        Ok(task)
    }
}

impl Read {
    pub(crate) fn whole(buffer: Buffer) -> Self {
        Self { buffer, window: None, is_in_place: false, may_be_weights: false }
    }
}

/// A step with its node.
struct Pair<'p> {
    dataflow: &'p Dataflow<'p>,
    node: &'p Node<'p>,
    program: &'p Program<'p>,
    step: &'p Step,
    index: usize,
}

const WRONG_ROLE: Fault = Fault::Differs("role");

impl Pair<'_> {
    fn operand(&self, position: usize) -> Result<(Site, Operand), Error> {
        let site = Site::operand(self.index, position);
        let operand = self.step.operands.get(position);
        Ok((site, *operand.ok_or(Fault::Malformed("it is missing").at(site))?))
    }

    /// The kernel is part of the label by which the node was found.
    fn check_operation(&self) -> Result<(), Error> {
        let (site, step) = (Site::Step(self.index), self.step);
        site.require_equal("number of rows", step.rows, self.node.rows)?;
        site.require_equal("length of a row", step.row_bytes, self.node.row_bytes)?;
        match self.node.operation {
            Operation::Kernel(_, params) => {
                let stored = self.program.params.get(step.params as usize..).unwrap_or_default();
                site.require(stored.starts_with(params), Fault::Differs("list of parameters"))
            }
            Operation::Feed(input) => site.require_equal("input", step.params, input),
            Operation::Send => Ok(()),
            // Nodes stay in their blocks, so a block starts at the same number among the steps.
            Operation::Jump(to) | Operation::JumpUnless(to) | Operation::JumpAfterFirst(to) => {
                site.require_equal("target", step.params, to)
            }
        }
    }

    fn check_places(&self) -> Result<(), Error> {
        for (position, &Operand { place, role, .. }) in self.step.operands.iter().enumerate() {
            let site = Site::operand(self.index, position);
            self.program.require_inside(place, self.dataflow.summary.model_bytes, site)?;
            let is_aligned =
                matches!(role, Role::State | Role::Scratch | Role::Carry | Role::Fetch);
            if is_aligned || matches!(role, Role::Output | Role::Rederived) {
                require_writable(place, is_aligned, site)?;
            }
        }
        Ok(())
    }

    fn output(&self) -> Result<Option<Output>, Error> {
        let (site, Operand { place, role, .. }) = self.operand(0)?;
        site.require(role == Role::Output, WRONG_ROLE)?;
        let Some(((value, _), contents)) = self.node.output.zip(self.output_contents()) else {
            return site.require_equal("length", place.len, 0u32).map(|()| None);
        };
        let whole = Buffer::whole(site, place, contents);
        Ok(Some(if self.node.row_bytes == 0 {
            site.require_equal("length", place.len, self.dataflow.value(value).bytes)?;
            Output::AtEnd(whole)
        } else {
            Output::ByRows(in_rows(whole, self.node.rows, self.node.row_bytes)?)
        }))
    }

    fn add_input(&self, task: &mut Task, position: usize, input: &Input) -> Result<(), Error> {
        let (site, Operand { place, role, link }) = self.operand(position)?;
        let is_allowed = matches!(
            (input.access, role),
            (Access::Read | Access::MayFetch | Access::MayOverwrite, Role::Input)
                | (Access::MayOverwrite, Role::InPlace)
                | (Access::Scales, Role::Scales)
                | (Access::State, Role::State)
        );
        site.require(is_allowed, WRONG_ROLE)?;
        let window = self.program.windows.get(usize::from(link)).copied();
        let is_same = window == input.window && (window.is_some() || link == NO_WINDOW);
        site.require(is_same, Fault::Differs("window"))?;

        let whole = Buffer::whole(site, place, self.input_contents(input));
        let buffer = match window {
            Some(window) => in_rows(whole, window.rows, window.row_bytes)?,
            None => site.require_equal("length", place.len, input.bytes).map(|()| whole)?,
        };
        let is_in_place = role == Role::InPlace;
        if is_in_place {
            let is_at_output = place == self.step.operands[0].place;
            site.require(is_at_output, Fault::Malformed("it is in place, but not at the output"))?;
            // Only for the first input does the executor know not to pause between rows.
            let pauses = Fault::Malformed("it is rearranged in place, but not the first input");
            site.require(window.is_some() || position == 1, pauses)?;
        }
        match (role, input.source) {
            (Role::State, Source::Value(value)) => {
                // That is where a custom operator's state is reset. A loop's own is never reset.
                let is_variable = self.dataflow.value(value).reset.is_some();
                let is_at_home = match place.region {
                    Region::Memory(_) => !is_variable,
                    region => is_variable && region == Region::Variables,
                };
                site.require(is_at_home, Fault::Differs("region"))?;
                task.states.push(buffer);
                task.assigns.push(value);
            }
            _ => {
                let may_be_weights = window.is_none();
                task.reads.push(Read { buffer, window, is_in_place, may_be_weights });
            }
        }
        Ok(())
    }

    /// Adds an operand that comes after the inputs.
    fn add_extra(&self, task: &mut Task, position: usize) -> Result<(), Error> {
        let (site, Operand { place, role, .. }) = self.operand(position)?;
        let own = |owner| Buffer::whole(site, place, Contents::of(owner));
        match role {
            Role::Scratch => task.scratch.push(own(Owner::Scratch(self.index))),
            Role::Fetch => {
                self.check_fetch(site, place)?;
                task.scratch.push(own(Owner::Scratch(self.index)));
            }
            Role::Carry => task.carry = Some(own(Owner::Carry(self.index))),
            Role::Rederived => {
                let derived = own(Owner::Derived(self.index));
                task.rederived = Some(derived);
                task.reads.push(Read::whole(derived));
            }
            Role::Derived => {
                let expected = self.node.constant_derived.as_deref();
                task.reads.push(self.table(position, expected, "derived data")?);
            }
            Role::Lookup => {
                task.reads.push(self.table(position, self.node.lookup, "lookup table")?);
            }
            Role::MoveIn | Role::Stage | Role::MoveOut => {
                task.transfers.push(self.transfer(position)?);
            }
            Role::Output | Role::Input | Role::InPlace | Role::Scales | Role::State => {
                return Err(WRONG_ROLE.at(site));
            }
        }
        Ok(())
    }

    /// The kernel copies whole windows of its first input, in one piece, to `room`.
    fn check_fetch(&self, site: Site, room: Place) -> Result<(), Error> {
        let input = self.node.inputs.first().filter(|input| input.access == Access::MayFetch);
        let is_whole = |input: &&Input| self.step.operands[1].place.len == input.bytes.into();
        let window = input.filter(is_whole).and_then(|input| input.window);
        let least = window.map(|it| u64::from(it.extent) * u64::from(it.row_bytes));
        let fits = least.is_some_and(|least| least <= room.len);
        site.require(fits, Fault::Malformed("its kernel cannot fetch its input there"))
    }

    /// The copy that an operand asks for.
    fn transfer(&self, position: usize) -> Result<Transfer, Error> {
        let (site, Operand { place, role, link }) = self.operand(position)?;
        let partner = if role == Role::MoveOut { 0 } else { usize::from(link) };
        let contents = match role {
            Role::MoveOut => self.output_contents(),
            Role::Stage => Some(Contents::constant(place.region, place.start)),
            _ => self.node.inputs.get(partner.wrapping_sub(1)).map(|i| self.input_contents(i)),
        };
        let partner = self.step.operands.get(partner).filter(|other| other.place.len == place.len);
        let (Some(partner), Some(contents)) = (partner, contents) else {
            return Err(Fault::Malformed("it is the copy of no operand of its length").at(site));
        };
        let (from, to) =
            if role == Role::MoveOut { (partner.place, place) } else { (place, partner.place) };
        // A stager is promised an aligned target.
        require_writable(to, role == Role::Stage, site)?;
        Ok(Transfer { role, from: Buffer::whole(site, from, contents), to })
    }

    fn output_contents(&self) -> Option<Contents> {
        self.node.output.map(|(value, offset)| self.dataflow.contents(value).skip(offset.into()))
    }

    fn input_contents(&self, input: &Input) -> Contents {
        match input.source {
            Source::Value(value) => self.dataflow.contents(value),
            Source::Constant(offset) => Contents::constant(Region::Model, offset.into()),
        }
    }

    /// An operand that is one of the program's tables, or a staged copy of one. Steps may share
    /// tables, so it is the bytes that count.
    fn table(
        &self,
        position: usize,
        expected: Option<&[u8]>,
        name: &'static str,
    ) -> Result<Read, Error> {
        let (site, operand) = self.operand(position)?;
        let fills = |o: &&Operand| o.role == Role::Stage && usize::from(o.link) == position;
        let original = self.step.operands.iter().find(fills).unwrap_or(&operand).place;
        let is_same = expected.is_some() && self.program.constant(original) == expected;
        site.require(is_same, Fault::Differs(name))?;
        let contents = Contents::constant(original.region, original.start);
        Ok(Read::whole(Buffer::whole(site, operand.place, contents)))
    }

    /// Checks that the kernel has what it asks for: one buffer of each kind, of its very size.
    fn check_extras(&self) -> Result<(), Error> {
        let (site, node) = (Site::Step(self.index), self.node);
        let lookup = node.lookup.map_or(0, |table| table.len() as u32);
        for (field, roles, needed) in [
            ("length of scratch", &[Role::Scratch][..], node.scratch),
            ("length of carry", &[Role::Carry], node.carry),
            ("length of derived data", &[Role::Derived, Role::Rederived], node.derived),
            ("length of lookup table", &[Role::Lookup], lookup),
        ] {
            let mut given = self.step.operands.iter().filter(|o| roles.contains(&o.role));
            site.require_equal(field, given.next().map_or(0, |only| only.place.len), needed)?;
            site.require(
                given.next().is_none(),
                Fault::Malformed("it has two buffers for one use"),
            )?;
        }
        Ok(())
    }
}

fn require_writable(place: Place, is_aligned: bool, site: Site) -> Result<(), Error> {
    site.require(place.region.is_writable() || place.len == 0, Fault::ReadOnly(place))?;
    site.require(!is_aligned || place.start.is_multiple_of(ALIGNMENT), Fault::Misaligned(place))
}

/// Divides a buffer into rows, of which it holds all or is a ring.
fn in_rows(whole: Buffer, rows: u32, row_bytes: u32) -> Result<Buffer, Error> {
    let buffer = Buffer { rows, row_bytes: row_bytes.into(), ..whole };
    let (found, expected) = (buffer.place.len, buffer.total_bytes());
    let fault = Fault::WrongNumber { field: "length", expected, found };
    buffer.site.require(found <= expected, fault).map(|()| buffer)
}
