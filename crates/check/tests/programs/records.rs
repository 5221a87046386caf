//! A prepared file whose program can be edited.

use arenite::Model;
use arenite::internals::PROGRAM_METADATA;
use bytemuck::{Pod, Zeroable};

pub(crate) const WHOLE: u8 = 0xfe;
pub(crate) const CONTINUES: u8 = 0xff;
pub(crate) const FEED: u8 = 252;
pub(crate) const JUMP: u8 = 253;

pub(crate) mod role {
    pub(crate) const OUTPUT: u8 = 0;
    pub(crate) const INPUT: u8 = 1;
    pub(crate) const SCRATCH: u8 = 5;
    pub(crate) const CARRY: u8 = 6;
    pub(crate) const LOOKUP: u8 = 9;
    pub(crate) const MOVE_IN: u8 = 10;
    pub(crate) const STAGE: u8 = 11;
    pub(crate) const MOVE_OUT: u8 = 12;
}

const HEADER_AT: usize = 48;
const TABLES_AT: usize = 160;

/// The start of the header.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub activations: [u32; 8],
    /// Parameters, lookup tables, steps, tensors, variables and derived data.
    pub table_bytes: [u32; 6],
    pub steps: u32,
    pub operands: u32,
    pub windows: u16,
    pub slide_bytes: u16,
    pub ports: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Step {
    pub kernel: u8,
    pub tick: u8,
    pub operand_count: u16,
    pub first_operand: u32,
    pub params: u32,
    pub rows: u32,
    pub row_bytes: u32,
    pub work: u32,
    pub start: i32,
    pub pitch: u32,
    pub labels: [u16; 3],
}

#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Place {
    pub offset: u32,
    pub bytes: u32,
    pub region: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Operand {
    pub place: Place,
    pub role: u8,
    pub link: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Port {
    pub offset: u32,
    pub bytes: u32,
    pub tensor: u32,
    pub row_bytes: u32,
    pub region: u8,
    pub fill: u8,
}

/// Rows, the bytes of each, a numerator, a denominator, a shift and an extent.
pub(crate) type Window = [i32; 6];

#[derive(Clone)]
pub(crate) struct Records {
    file: Vec<u8>,
    pub header: Header,
    pub params: Vec<u8>,
    pub lookups: Vec<u8>,
    pub steps: Vec<Step>,
    pub ports: Vec<Port>,
    pub windows: Vec<Window>,
    /// Those of each step. They may get fewer, but not more.
    pub operands: Vec<Vec<Operand>>,
    pub derived: Vec<u8>,
}

/// The bytes of a prepared file's program.
pub(crate) fn program_of(file: &mut [u8]) -> &mut [u8] {
    let range = Model::new(file).unwrap().metadata(PROGRAM_METADATA).unwrap().range();
    &mut file[range]
}

pub(crate) fn repair_checksum(program: &mut [u8]) {
    let checksum = twox_hash::XxHash32::oneshot(0, &program[8..]);
    program[4..8].copy_from_slice(&checksum.to_le_bytes());
}

fn take<T: Pod>(bytes: &mut &[u8], count: u32) -> Vec<T> {
    let table = bytes.split_off(..count as usize * size_of::<T>()).unwrap();
    table.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

/// The five tables that are stored.
fn tables<'p>(header: &Header, program: &'p mut [u8]) -> [&'p mut [u8]; 5] {
    let mut rest = &mut program[TABLES_AT..];
    [0, 1, 2, 3, 5].map(|table| rest.split_off_mut(..header.table_bytes[table] as usize).unwrap())
}

impl Records {
    pub(crate) fn new(prepared: &[u8]) -> Self {
        let mut file = prepared.to_vec();
        let program = program_of(&mut file);
        let header: Header = take(&mut &program[HEADER_AT..], 1)[0];
        let [params, lookups, steps, tensors, derived] =
            tables(&header, program).map(|t| t.to_vec());
        let (steps, tensors): (Vec<Step>, _) = (take(&mut &*steps, header.steps), &mut &*tensors);
        let (ports, windows) = (take(tensors, header.ports), take(tensors, header.windows.into()));
        let operands = steps.iter().map(|step| take(tensors, step.operand_count.into())).collect();
        Self { file, header, params, lookups, steps, ports, windows, operands, derived }
    }

    /// Numbers the operands afresh, after a step has lost some or changed its place.
    pub(crate) fn renumber(&mut self) {
        self.header.operands = 0;
        for (step, operands) in self.steps.iter_mut().zip(&self.operands) {
            (step.first_operand, step.operand_count) =
                (self.header.operands, operands.len() as u16);
            self.header.operands += operands.len() as u32;
        }
    }

    /// The file with these records, and a checksum that fits them.
    pub(crate) fn into_file(mut self) -> Vec<u8> {
        let (program, operands) = (program_of(&mut self.file), self.operands.concat());
        let tensors: [&[u8]; 3] = [
            bytemuck::cast_slice(&self.ports),
            bytemuck::cast_slice(&self.windows),
            bytemuck::cast_slice(&operands),
        ];
        let (steps, tensors) = (bytemuck::cast_slice(&self.steps), &tensors.concat());
        let contents: [&[u8]; 5] = [&self.params, &self.lookups, steps, tensors, &self.derived];
        for (table, bytes) in tables(&self.header, program).into_iter().zip(contents) {
            table[..bytes.len()].copy_from_slice(bytes);
        }
        program[HEADER_AT..][..size_of::<Header>()]
            .copy_from_slice(bytemuck::bytes_of(&self.header));
        repair_checksum(program);
        self.file
    }

    /// The step and the position of each operand that is `wanted`.
    pub(crate) fn find(&self, wanted: impl Fn(&Step, &Operand) -> bool) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        for (index, (step, operands)) in self.steps.iter().zip(&self.operands).enumerate() {
            let positions = (0..operands.len()).filter(|&at| wanted(step, &operands[at]));
            found.extend(positions.map(|at| (index, at)));
        }
        found
    }

    /// The outputs that hold fewer than all their rows, by their steps.
    pub(crate) fn rings(&self) -> Vec<usize> {
        let is_ring = |step: &Step, operand: &Operand| {
            operand.role == role::OUTPUT && operand.place.bytes < step.rows * step.row_bytes
        };
        self.find(is_ring).into_iter().map(|(step, _)| step).collect()
    }

    /// Gives a step's output another place, and takes its readers along, as a compiler would.
    pub(crate) fn relocate(&mut self, step: usize, to: Place) {
        let from = std::mem::replace(&mut self.operands[step][0].place, to);
        for operands in &mut self.operands[step + 1..] {
            let is_reused = operands[0].place == from;
            operands[1..].iter_mut().filter(|o| o.place == from).for_each(|o| o.place = to);
            if is_reused {
                return;
            }
        }
        for port in &mut self.ports {
            if (Place { offset: port.offset, bytes: port.bytes, region: port.region }) == from {
                (port.offset, port.region) = (to.offset, to.region);
            }
        }
    }
}
