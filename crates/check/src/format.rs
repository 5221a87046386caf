//! Decodes a program of format 1, revision 1 or 2. No record here is shared with the interpreter.

use std::ops::Range;

use arenite_interpreter::internals::{Tables, Window};

use crate::error::{Error, Fault, Site};
use crate::place::{Place, Region};

const MEMORIES: usize = 8;
const CUT_SHORT: Error = Error { site: Site::Header, fault: Fault::Malformed("it is cut short") };

/// The numbers of the steps that the executor runs itself.
pub(crate) const SEND: u8 = 251;
pub(crate) const FEED: u8 = 252;
pub(crate) const JUMP: u8 = 253;
pub(crate) const JUMP_UNLESS: u8 = 254;
pub(crate) const JUMP_AFTER_FIRST: u8 = 255;

/// The `link` of an input that has no window.
pub(crate) const NO_WINDOW: u16 = u16::MAX;
/// The `tensor` of a step whose output is none of the model's.
pub(crate) const NO_TENSOR: u16 = u16::MAX;

pub(crate) struct Program<'a> {
    pub header: Header,
    pub steps: Vec<Step>,
    pub ports: Vec<Port>,
    pub windows: Vec<Window>,
    pub params: &'a [u8],
    pub lookups: &'a [u8],
    pub derived: &'a [u8],
}

/// The fields that bear on a program's answers.
#[derive(Default)]
pub(crate) struct Header {
    /// The bytes of each memory that the executor is given.
    pub activations: Vec<u32>,
    pub param_bytes: u32,
    pub lookup_bytes: u32,
    pub step_bytes: u32,
    pub tensor_bytes: u32,
    pub variable_bytes: u32,
    pub derived_bytes: u32,
    pub steps: u32,
    pub operands: u32,
    pub windows: u16,
    pub slide_bytes: u16,
    pub ports: u32,
    pub kept: u32,
    pub scratch_limit: u32,
    pub loop_limit: u32,
    pub inputs: u8,
    pub outputs: u8,
    pub frugal: bool,
    pub io: u8,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    pub kernel: u8,
    pub tick: Tick,
    /// An offset among the parameters, the target of a jump, or the input that is fed.
    pub params: u32,
    pub rows: u32,
    pub row_bytes: u32,
    pub start: i32,
    pub pitch: u32,
    pub origin: (u16, u16),
    pub tensor: u16,
    pub operands: Vec<Operand>,
}

/// How a step stands to the segments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tick {
    /// It starts a segment whose clock moves by 2 to this power.
    Log2(u8),
    /// It starts a segment in which each step is one band.
    #[default]
    Whole,
    /// It is in the segment of the step before.
    Continues,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub place: Place,
    pub role: Role,
    /// For an input, its window. For the source of a copy, the operand that it fills.
    pub link: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Output,
    Input,
    InPlace,
    Scales,
    State,
    Scratch,
    Carry,
    Derived,
    Rederived,
    Lookup,
    MoveIn,
    Stage,
    MoveOut,
    Fetch,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Port {
    pub place: Place,
    pub tensor: u32,
    /// For an input that is pushed by rows, their length.
    pub row_bytes: u32,
    /// For a variable, the byte that it starts with.
    pub fill: u8,
}

/// What a program with a sliding input keeps from one window for the next.
pub(crate) struct Slide {
    /// The bytes by which input 0 moves.
    pub hop: u32,
    /// Where the executor notes how far the stream has got.
    pub stream: Place,
    pub reuses: Vec<Reuse>,
}

/// After a hop, a step with these labels does not compute its `known` rows. It copies them from a
/// ring, where they were `shift` rows further on, or leaves them as they are if they are `unread`.
pub(crate) struct Reuse {
    pub origin: (u16, u16),
    pub tensor: u32,
    pub shift: u32,
    pub known: Range<u32>,
    pub unread: Range<u32>,
    /// Among the variables.
    pub ring: u32,
}

/// Cuts a stored program into its header and tables. The rest of its seal is the device's concern.
pub(crate) fn stored_tables(program: &[u8]) -> Result<Tables<'_>, Error> {
    let mut rest = Reader(program);
    let mut seal = Reader(rest.take(48)?);
    Site::Header.require(seal.array()? == *b"ARNP", Fault::Malformed("it is no program"))?;
    let [_checksum, format, revision] = seal.words()?;
    let is_known = matches!((format, revision), (1, 1 | 2));
    Site::Header.require(is_known, Fault::Malformed("it is from another release"))?;
    let header = rest.take(112)?;
    let sizes = Reader(header).header()?;
    Ok(Tables {
        header,
        params: rest.take(sizes.param_bytes)?,
        lookups: rest.take(sizes.lookup_bytes)?,
        steps: rest.take(sizes.step_bytes)?,
        tensors: rest.take(sizes.tensor_bytes)?,
        derived: rest.take(sizes.derived_bytes)?,
    })
}

impl<'a> Program<'a> {
    pub(crate) fn decode(tables: Tables<'a>) -> Result<Self, Error> {
        let header = Reader(tables.header).header()?;
        let (mut steps, mut tensors) = (Reader(tables.steps), Reader(tables.tensors));
        let ports = (0..header.ports as usize).map(|index| tensors.port(Site::Port(index)));
        let ports = ports.collect::<Result<_, _>>()?;
        let windows = (0..header.windows).map(|_| tensors.window()).collect::<Result<_, _>>()?;
        let mut operands = 0;
        let steps =
            (0..header.steps as usize).map(|index| steps.step(index, &mut tensors, &mut operands));
        let steps = steps.collect::<Result<_, _>>()?;
        Site::Header.require(operands <= u64::from(header.operands), CUT_SHORT.fault)?;
        let Tables { params, lookups, derived, .. } = tables;
        Ok(Self { header, steps, ports, windows, params, lookups, derived })
    }

    /// The table that ends the parameters, if there is one.
    pub(crate) fn slide(&self) -> Result<Option<Slide>, Error> {
        if self.header.slide_bytes == 0 {
            return Ok(None);
        }
        let start = self.params.len().checked_sub(self.header.slide_bytes.into());
        let (mut table, mut reuses) = (Reader(&self.params[start.ok_or(CUT_SHORT)?..]), Vec::new());
        while table.0.len() > 8 {
            let origin = (table.half()?, table.half()?);
            let [tensor, shift, first, end, first_unread, unread_end, ring] = table.words()?;
            let (known, unread) = (first..end, first_unread..unread_end);
            reuses.push(Reuse { origin, tensor, shift, known, unread, ring });
        }
        let [hop, stream] = table.words()?;
        Ok(Some(Slide { hop, stream: Place::new(Region::Variables, stream.into(), 12), reuses }))
    }

    /// Refuses a place that an inference may find missing.
    pub(crate) fn require_inside(
        &self,
        place: Place,
        model_bytes: usize,
        site: Site,
    ) -> Result<(), Error> {
        // The caller has to bring a buffer only for a port that lies in it.
        let callers = |port: usize| {
            let port = self.ports.get(port).filter(|port| port.place.region == place.region);
            port.map(|port| port.place.len)
        };
        let len = match place.region {
            Region::Memory(index) => {
                // An empty buffer is never looked for, in whatever memory it claims to be.
                Some(self.header.activations.get(usize::from(index)).map_or(0, |&n| n.into()))
            }
            Region::Model => Some(model_bytes as u64),
            Region::Lookups => Some(self.lookups.len() as u64),
            Region::Derived => Some(self.derived.len() as u64),
            Region::Variables => Some(self.header.variable_bytes.into()),
            Region::Input(index) => callers(index.into()),
            Region::Output(index) => callers(usize::from(self.header.inputs) + usize::from(index)),
        };
        site.require(len.is_some_and(|len| place.end() <= len), Fault::OutOfBounds(place))
    }

    /// The bytes of a place in one of the program's own tables of constants.
    pub(crate) fn constant(&self, place: Place) -> Option<&'a [u8]> {
        let table = match place.region {
            Region::Lookups => self.lookups,
            Region::Derived => self.derived,
            _ => return None,
        };
        table.get(place.start.try_into().ok()?..place.end().try_into().ok()?)
    }
}

/// Little-endian fields with no padding between them.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: u32) -> Result<&'a [u8], Error> {
        self.0.split_off(..len as usize).ok_or(CUT_SHORT)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.take(N as u32)?.try_into().map_err(|_| CUT_SHORT)
    }

    fn half(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_le_bytes)
    }

    fn words<const N: usize>(&mut self) -> Result<[u32; N], Error> {
        let (words, _) = self.take(4 * N as u32)?.as_chunks();
        Ok(std::array::from_fn(|index| u32::from_le_bytes(words[index])))
    }

    fn header(&mut self) -> Result<Header, Error> {
        let activations: [u32; MEMORIES] = self.words()?;
        let [param_bytes, lookup_bytes, step_bytes, tensor_bytes] = self.words()?;
        let [variable_bytes, derived_bytes, steps, operands] = self.words()?;
        let (windows, slide_bytes) = (self.half()?, self.half()?);
        let [ports, kept, scratch_limit, loop_limit, _load_bytes] = self.words()?;
        let _homes: [u8; 6] = self.array()?;
        let [inputs, outputs, frugal, _packs_weights, memories] = self.array()?;
        let [_load_memory, _stored, _goal, io] = self.array()?;
        let activations = (activations.get(..memories.into()))
            .ok_or(Fault::Malformed("it has more than 8 memories").at(Site::Header))?;
        Ok(Header {
            activations: activations.to_vec(),
            param_bytes,
            lookup_bytes,
            step_bytes,
            tensor_bytes,
            variable_bytes,
            derived_bytes,
            steps,
            operands,
            windows,
            slide_bytes,
            ports,
            kept,
            scratch_limit,
            loop_limit,
            inputs,
            outputs,
            frugal: frugal != 0,
            io,
        })
    }

    /// Its operands are the next in `tensors`, after the `taken` of the steps before it.
    fn step(&mut self, index: usize, tensors: &mut Self, taken: &mut u64) -> Result<Step, Error> {
        let [kernel, tick] = self.array()?;
        let count = self.half()?;
        let [first_operand, params, rows, row_bytes, _work, start, pitch] = self.words()?;
        let (origin, tensor) = ((self.half()?, self.half()?), self.half()?);
        let follows = u64::from(first_operand) == *taken;
        Site::Step(index).require(follows, Fault::Malformed("its operands are out of turn"))?;
        *taken += u64::from(count);
        let operands = (0..count.into()).map(|at| tensors.operand(Site::operand(index, at)));
        let operands = operands.collect::<Result<_, _>>()?;
        let tick = match tick {
            0xfe => Tick::Whole,
            0xff => Tick::Continues,
            power => Tick::Log2(power),
        };
        let start = start.cast_signed();
        Ok(Step { kernel, tick, params, rows, row_bytes, start, pitch, origin, tensor, operands })
    }

    fn operand(&mut self, site: Site) -> Result<Operand, Error> {
        let ([start, len], [region, role], link) = (self.words()?, self.array()?, self.half()?);
        let role = match role {
            0 => Role::Output,
            1 => Role::Input,
            2 => Role::InPlace,
            3 => Role::Scales,
            4 => Role::State,
            5 => Role::Scratch,
            6 => Role::Carry,
            7 => Role::Derived,
            8 => Role::Rederived,
            9 => Role::Lookup,
            10 => Role::MoveIn,
            11 => Role::Stage,
            12 => Role::MoveOut,
            13 => Role::Fetch,
            _ => return Err(Fault::Malformed("its role is unknown").at(site)),
        };
        Ok(Operand { place: place(region, start, len, site)?, role, link })
    }

    fn port(&mut self, site: Site) -> Result<Port, Error> {
        let ([start, len, tensor, row_bytes], [region, fill]) = (self.words()?, self.array()?);
        Ok(Port { place: place(region, start, len, site)?, tensor, row_bytes, fill })
    }

    fn window(&mut self) -> Result<Window, Error> {
        let [rows, row_bytes, numerator, denominator, shift, extent] = self.words()?;
        Ok(Window { rows, row_bytes, numerator, denominator, shift: shift.cast_signed(), extent })
    }
}

fn place(region: u8, start: u32, len: u32, site: Site) -> Result<Place, Error> {
    let region = match region {
        0..8 => Region::Memory(region),
        32 => Region::Model,
        33 => Region::Lookups,
        34 => Region::Derived,
        35 => Region::Variables,
        64..128 => Region::Input(region - 64),
        128.. => Region::Output(region - 128),
        _ => return Err(Fault::Malformed("its region is unknown").at(site)),
    };
    Ok(Place::new(region, start.into(), len.into()))
}
