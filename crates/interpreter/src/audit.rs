//! A loaded model's schedule, and where its bytes go.
//!
//! Traffic is the bytes written and read in one inference. A row counts once when it is written and
//! once for each step that reads it. Weights, tables, multipliers and scratch count once for each
//! band. A step inside IF or WHILE counts as if it ran once.

use core::{fmt, ops::Range};

use arenite_arena::Tier;

use crate::program::{
    self, Clock, NO_TENSOR, Operand, Origin, Program, Region, Role, Table, control,
};

/// Where some bytes lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// Among the activations of a memory.
    Activations(Tier),
    /// Among its persistent data.
    Persistent(Tier),
    /// In the model's file.
    Model,
    /// In a buffer of the caller's.
    Caller,
}

impl Place {
    /// The memory, if it is one of the arena's.
    pub fn memory(self) -> Option<Tier> {
        match self {
            Self::Activations(memory) | Self::Persistent(memory) => Some(memory),
            Self::Model | Self::Caller => None,
        }
    }
}

/// What a step does with some bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Use {
    /// It writes its output.
    Output,
    /// It reads a tensor.
    Input,
    /// It reads weights, multipliers or a lookup table.
    Constant,
    /// It reads and writes state.
    State,
    /// It works in them during each band.
    Scratch,
    /// It holds sums or multipliers there while its segment runs.
    Held,
    /// A constant is copied from here before the segment.
    StageFrom,
    /// An input is moved from here before the segment.
    MoveFrom,
    /// The output is moved here after the segment.
    MoveTo,
}

/// One buffer of one step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    purpose: Use,
    place: Place,
    range: Range<usize>,
    traffic: u64,
}

impl Access {
    /// What the step does with it.
    pub fn purpose(&self) -> Use {
        self.purpose
    }

    /// Where it lies.
    pub fn place(&self) -> Place {
        self.place
    }

    /// Its bytes, counted from the start of the block that it lies in.
    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    /// The bytes that the step moves in it.
    pub fn traffic(&self) -> u64 {
        self.traffic
    }
}

/// The schedule of a loaded model. [`Interpreter::audit`](crate::Interpreter::audit) makes one.
#[derive(Clone, Copy)]
pub struct Audit<'a>(Program<'a>);

impl<'a> Audit<'a> {
    pub(crate) fn new(program: Program<'a>) -> Self {
        Self(program)
    }

    /// The segments, in the order in which they run.
    pub fn segments(&self) -> impl Iterator<Item = Segment<'a>> + use<'a> {
        let program = self.0;
        program.segments().map(move |clock| Segment { program, clock })
    }

    /// The bytes moved in one memory.
    pub fn traffic(&self, memory: Tier) -> u64 {
        self.segments().map(|segment| segment.traffic(memory)).sum()
    }

    /// The bytes read from the model's file.
    pub fn model_traffic(&self) -> u64 {
        self.segments().map(|segment| segment.model_traffic()).sum()
    }

    /// What a [sliding](crate::Builder::slide) input saves and costs, if there is one.
    pub fn sliding(&self) -> Option<Sliding> {
        let (program, (slide, _)) = (self.0, self.0.slide()?);
        let (mut fresh, mut redone) = (0u64, 0u64);
        for step in program.steps {
            let known = program.reuse_of(step).map_or(0, |reuse| reuse.known().len() as u32);
            let work = |rows: u32| u64::from(rows) * u64::from(step.work);
            fresh = fresh.saturating_add(work(step.rows));
            redone = redone.saturating_add(work(step.rows.saturating_sub(known)));
        }
        let [window, rings] = [program.inputs().first()?, program.variables().last()?];
        let state_bytes = window.bytes.saturating_add(rings.bytes) as usize;
        Some(Sliding { hop_bytes: slide.hop as usize, state_bytes, fresh, redone })
    }

    pub(crate) fn program(&self) -> Program<'a> {
        self.0
    }

    /// The largest scratch of any step.
    pub fn scratch(&self) -> usize {
        let scratch = self.0.operands.iter().filter(|operand| operand.role == Role::SCRATCH);
        scratch.map(|operand| operand.bytes as usize).max().unwrap_or(0)
    }

    /// The inputs that lie among the activations: each one's tensor, memory and bytes.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = (usize, Tier, Range<usize>)> + use<'a> {
        placed(self.0.inputs())
    }

    /// The same for the outputs and the kept tensors.
    pub(crate) fn results(&self) -> impl Iterator<Item = (usize, Tier, Range<usize>)> + use<'a> {
        placed(self.0.outputs()).chain(placed(self.0.kept()))
    }
}

/// What a sliding input saves and costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sliding {
    /// By which the window moves.
    pub hop_bytes: usize,
    /// Of the window, and of the rows that are kept for the next one.
    pub state_bytes: usize,
    /// The multiply-adds of an inference that computes everything.
    pub fresh: u64,
    /// Those of an inference after one hop.
    pub redone: u64,
}

fn placed(ports: &[program::Port]) -> impl Iterator<Item = (usize, Tier, Range<usize>)> {
    ports.iter().filter_map(|port| {
        Some((port.tensor as usize, Tier::new(port.region.as_memory()? as u8), port.range()))
    })
}

/// Steps that take turns, each computing a band of rows at a time.
#[derive(Clone)]
pub struct Segment<'a> {
    program: Program<'a>,
    clock: Clock,
}

impl Segment<'_> {
    /// Its steps, in order.
    pub fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        self.clock
            .steps()
            .zip(self.program.steps.get(self.clock.steps()).unwrap_or_default())
            .map(|(index, step)| Step::new(&self.program, index, step))
    }

    /// The bytes that it moves in one memory.
    pub fn traffic(&self, memory: Tier) -> u64 {
        self.sum(|place| place.memory() == Some(memory))
    }

    /// The bytes that it reads from the model's file.
    pub fn model_traffic(&self) -> u64 {
        self.sum(|place| place == Place::Model)
    }

    fn sum(&self, counts: impl Fn(Place) -> bool) -> u64 {
        let accesses = self.steps().flat_map(|step| step.accesses());
        accesses.filter(|access| counts(access.place)).map(|access| access.traffic).sum()
    }
}

/// One kernel, computing one output.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    program: &'a Program<'a>,
    index: usize,
    record: &'a program::Step,
}

impl<'a> Step<'a> {
    pub(crate) fn new(program: &'a Program<'a>, index: usize, record: &'a program::Step) -> Self {
        Self { program, index, record }
    }

    /// Its position in the program.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The subgraph of its operator and its tensor.
    pub fn subgraph(&self) -> usize {
        self.record.origin.indices().0
    }

    /// The operator that it came from, unless it only moves an input or an output of the model.
    pub fn operator(&self) -> Option<usize> {
        (self.record.origin != Origin::NONE).then(|| self.record.origin.indices().1)
    }

    /// The tensor that it writes, which is a later operator's if that has been fused into it.
    pub fn tensor(&self) -> Option<usize> {
        Some(self.record.tensor).filter(|&tensor| tensor != NO_TENSOR).map(usize::from)
    }

    /// The rows that it computes.
    pub fn rows(&self) -> usize {
        self.record.rows as usize
    }

    /// Its multiply-adds; or, for a step that has none, the bytes that it writes.
    pub fn work(&self) -> u64 {
        u64::from(self.record.rows) * u64::from(self.record.work)
    }

    /// The rows of each band, in order.
    pub fn bands(&self) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let (steps, record) = (self.program.steps, self.record);
        let starts = |&index: &usize| {
            steps.get(index).is_some_and(|step| step.tick != program::Step::CONTINUES)
        };
        let mut clock = Clock::new(steps, (0..=self.index).rev().find(starts).unwrap_or(0));
        core::iter::from_fn(move || clock.as_mut()?.next_of(record))
            .map(|rows| rows.start as usize..rows.end as usize)
    }

    /// Its buffers, the output first.
    pub fn accesses(&self) -> impl Iterator<Item = Access> + use<'a> {
        let (this, bands) = (*self, self.bands().count() as u64);
        let operands = self.program.operands_of(self.record).iter().enumerate();
        operands
            .filter(|(_, operand)| operand.bytes != 0)
            .map(move |(position, operand)| this.access(position, operand, bands))
    }

    fn access(&self, position: usize, operand: &Operand, bands: u64) -> Access {
        let (step, operands) = (self.record, self.program.operands_of(self.record));
        let bytes = u64::from(operand.bytes);
        let each_band = bands * bytes;
        let has = |role: Role, link: usize| {
            operands.iter().any(|o| o.role == role && usize::from(o.link) == link)
        };
        let has_any = |role: Role| operands.iter().any(|o| o.role == role);
        let is_weight = operand.link == Operand::ALL_ROWS
            && (operand.region == Region::MODEL || has(Role::STAGE, position));
        let (purpose, traffic) = match operand.role {
            Role::OUTPUT if step.row_bytes == 0 => (Use::Output, bytes),
            Role::OUTPUT => (Use::Output, u64::from(step.rows) * u64::from(step.row_bytes)),
            Role::INPUT if is_weight => (Use::Constant, each_band),
            Role::INPUT | Role::IN_PLACE => {
                let is_repeat = operands.iter().take(position).skip(1).any(|o| {
                    o.role.is_input() && (o.region, o.range()) == (operand.region, operand.range())
                });
                (Use::Input, if is_repeat { 0 } else { self.bytes_read(operand) })
            }
            Role::SCALES => (Use::Constant, if has_any(Role::REDERIVED) { bytes } else { 0 }),
            Role::STATE => (Use::State, 2 * bytes),
            Role::SCRATCH => (Use::Scratch, each_band),
            Role::CARRY | Role::REDERIVED | Role::FETCH => (Use::Held, each_band),
            Role::MOVE_IN => (Use::MoveFrom, bytes),
            Role::STAGE => (Use::StageFrom, bytes),
            Role::MOVE_OUT => (Use::MoveTo, bytes),
            _ => (Use::Constant, each_band),
        };
        let is_copied = has(Role::STAGE, position)
            || has(Role::MOVE_IN, position)
            || (position == 0 && has_any(Role::MOVE_OUT));
        let traffic = if control::is_jump(step.kernel) { 0 } else { traffic };
        Access {
            purpose,
            place: self.place(operand.region),
            range: operand.range(),
            traffic: traffic + if is_copied { bytes } else { 0 },
        }
    }

    fn bytes_read(&self, input: &Operand) -> u64 {
        let Some(window) = self.program.window_of(input) else { return input.bytes.into() };
        let (mut rows, mut seen) = (0, 0);
        for band in self.bands() {
            let read = window.reads(band.start as u32..band.end as u32);
            rows += u64::from(read.end.saturating_sub(read.start.max(seen)));
            seen = seen.max(read.end);
        }
        rows * u64::from(window.row_bytes)
    }

    fn place(&self, region: Region) -> Place {
        let header = self.program.header;
        let table = |table| {
            if header.is_resident(table) {
                Place::Persistent(header.home(table))
            } else {
                Place::Model
            }
        };
        match region {
            Region::MODEL => Place::Model,
            Region::LOOKUPS => table(Table::Lookups),
            Region::DERIVED => table(Table::Derived),
            Region::VARIABLES => table(Table::Variables),
            _ => region
                .as_memory()
                .map_or(Place::Caller, |memory| Place::Activations(Tier::new(memory as u8))),
        }
    }
}

impl fmt::Debug for Audit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.segments()).finish()
    }
}

impl fmt::Debug for Segment<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps()).finish()
    }
}

impl fmt::Debug for Step<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Step")
            .field("index", &self.index)
            .field("operator", &self.operator())
            .finish_non_exhaustive()
    }
}
