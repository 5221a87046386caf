//! A program as it lies in a model's metadata: a seal, a header, then the tables.
//!
//! A prepared file is a new root followed by the original file, whole. The program's offsets count
//! from the start of that original, so it does not depend on the size of what comes before.

use arenite_model::Model;
use bytemuck::{Pod, Zeroable};
use twox_hash::XxHash32;

use crate::options::{Io, Options, Target};
use crate::program::{ALIGN, Header, Program, Table};
use crate::{Error, Stale};

/// The name of the metadata entry that holds a prepared model's program.
pub const PROGRAM_METADATA: &str = "arenite.program";

const MAGIC: [u8; 4] = *b"ARNP";

/// The layout of the seal. Its first three fields never change.
const FORMAT: u32 = 1;

/// Raise it whenever a record, a kernel's number or a kernel's parameters change their meaning.
const REVISION: u32 = 2;

/// Revision 2 added pieces and sliding inputs, and changed nothing else. A program without them is
/// marked as revision 1, so that firmware of that time runs it.
fn revision_of(header: &Header) -> u32 {
    if header.io == Io::Streams as u8 || header.slide_bytes != 0 { REVISION } else { 1 }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Seal {
    magic: [u8; 4],
    /// Of everything after it.
    checksum: u32,
    format: u32,
    revision: u32,
    backend: u32,
    backend_revision: u32,
    /// The original is the `model_bytes` that follow the program's last byte.
    model_bytes: u32,
    model_checksum: u32,
    /// Of the hints, the kept tensors and the feedback.
    demands: u32,
    /// The values by which input 0 slides.
    slide: u32,
    unused: [u32; 2],
}

const CHECKED_FROM: usize = 8;
const TABLES_FROM: usize = (size_of::<Seal>() + size_of::<Header>()).next_multiple_of(ALIGN);

#[inline(never)]
fn checksum(seed: u32, bytes: &[u8]) -> u32 {
    XxHash32::oneshot(seed, bytes)
}

/// 0 if there are none.
fn demands(options: &Options<'_>) -> u32 {
    let mut sum = 0;
    let mut add = |numbers: [usize; 3], text: &str| {
        sum = checksum(
            checksum(sum, bytemuck::bytes_of(&numbers.map(|n| n as u32))),
            text.as_bytes(),
        );
    };
    for hint in options.hints {
        let (kind, number, name) = match hint.target {
            Target::Tensor(index) => (0, index, ""),
            Target::Name(name) => (1, 0, name),
            Target::Operator(index) => (2, index, ""),
            Target::Category(category) => (3, category as usize, ""),
        };
        add([kind, number, hint.memory.index()], name);
    }
    options.kept.iter().for_each(|&index| add([4, index, 0], ""));
    options.feedback.iter().for_each(|feedback| add([5, feedback.output, feedback.input], ""));
    sum
}

fn stored_tables() -> impl Iterator<Item = Table> {
    Table::ALL.into_iter().filter(|&table| table != Table::Variables)
}

/// The length of a program, which is a multiple of 16.
pub(crate) fn length(header: &Header) -> u64 {
    stored_tables()
        .fold(TABLES_FROM as u64, |sum, table| sum + u64::from(header.table_bytes[table as usize]))
}

/// Fills `out`, which has the program's [`length`].
pub(crate) fn write<'t>(
    (model, options, (name, revision)): (Model<'_>, &Options<'_>, (&str, u32)),
    header: &Header,
    table: impl Fn(Table) -> &'t [u8],
    out: &mut [u8],
) {
    let seal = Seal {
        magic: MAGIC,
        format: FORMAT,
        revision: revision_of(header),
        backend: checksum(0, name.as_bytes()),
        backend_revision: revision,
        model_bytes: model.bytes().len() as u32,
        model_checksum: checksum(0, model.bytes()),
        demands: demands(options),
        slide: options.slide,
        ..Seal::zeroed()
    };
    let front = bytemuck::bytes_of(&seal)
        .iter()
        .chain(bytemuck::bytes_of(header))
        .chain(core::iter::repeat(&0));
    let bytes = front.copied().take(TABLES_FROM).chain(stored_tables().flat_map(table).copied());
    out.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
    if let Some(([_, _, _, _, sum @ ..], rest)) = out.split_first_chunk_mut::<CHECKED_FROM>() {
        *sum = checksum(0, rest).to_le_bytes();
    }
}

/// The record that lies `at` bytes into a program.
fn front<T: Pod>(bytes: &[u8], at: usize) -> Result<T, Error> {
    let record = bytes.get(at..at + size_of::<T>());
    let record = record.and_then(|bytes| bytemuck::try_pod_read_unaligned(bytes).ok());
    record.ok_or(Error::Damaged("it is cut short"))
}

/// Checks that the model's program is whole, and belongs with it, the options and the backend.
/// Returns the original model and the tables. `header` stays as it is if the program is stale.
pub(crate) fn open<'a>(
    model: &Model<'a>,
    options: &Options<'_>,
    (name, revision): (&str, u32),
    header: &mut Header,
) -> Result<(&'a [u8], &'a [u8]), Error> {
    let require = |holds: bool, error: Error| if holds { Ok(()) } else { Err(error) };
    let entry = model.metadata(PROGRAM_METADATA).ok_or(Error::NotPrepared)?;
    let bytes = entry.bytes();
    let [magic, sum, format]: [u32; 3] = front(bytes, 0)?;
    let is_intact = magic.to_le_bytes() == MAGIC
        && sum == checksum(0, bytes.get(CHECKED_FROM..).unwrap_or_default());
    require(is_intact, Error::Damaged("its checksum is wrong"))?;
    require(format == FORMAT, Error::Stale(Stale::Release))?;

    let seal: Seal = front(bytes, 0)?;
    require((1..=REVISION).contains(&seal.revision), Error::Stale(Stale::Release))?;
    let same_backend =
        (seal.backend, seal.backend_revision) == (checksum(0, name.as_bytes()), revision);
    require(same_backend, Error::Stale(Stale::Backend))?;
    let original = model
        .bytes()
        .get(entry.range().end..)
        .and_then(|rest| rest.get(..seal.model_bytes as usize));
    let original = original.filter(|original| checksum(0, original) == seal.model_checksum);
    let original = original.ok_or(Error::Stale(Stale::Model))?;

    *header = front(bytes, size_of::<Seal>())?;
    header.loop_limit = options.loop_limit.unwrap_or(header.loop_limit);
    require(
        length(header) == bytes.len() as u64 && header.stored == 1,
        Error::Damaged("its header is wrong"),
    )?;
    require(options.goal.is_none_or(|goal| goal as u8 == header.goal), Error::Conflict("goal"))?;
    require(options.io.is_none_or(|io| io as u8 == header.io), Error::Conflict("io"))?;
    require(
        [u32::MAX, header.scratch_limit].contains(&options.scratch_limit),
        Error::Conflict("scratch limit"),
    )?;
    require([0, seal.slide].contains(&options.slide), Error::Conflict("slide"))?;
    require(
        [0, seal.demands].contains(&demands(options)),
        Error::Conflict("set of hints, kept tensors or feedback"),
    )?;
    Ok((original, bytes.get(TABLES_FROM..).unwrap_or_default()))
}

/// The features that a prepared model's program uses, and each step's kernel: what
/// [`SetContents::Program`](crate::SetContents::Program) is made of.
pub fn program_contents(model: Model<'_>, mut kernel: impl FnMut(u8)) -> Option<u8> {
    let bytes = model.metadata(PROGRAM_METADATA)?.bytes();
    let (header, tables) = (front(bytes, size_of::<Seal>()).ok()?, bytes.get(TABLES_FROM..)?);
    let program = Program::new(&header, |wanted| table(&header, tables, wanted));
    program.steps.iter().for_each(|step| kernel(step.kernel));
    Some(program.steps.iter().fold(0, |features, step| features | program.features_of(step).0))
}

/// One table, out of all that are stored.
#[inline]
pub(crate) fn table<'a>(header: &Header, tables: &'a [u8], wanted: Table) -> &'a [u8] {
    let bytes = |table: Table| header.table_bytes[table as usize] as usize;
    let start = stored_tables()
        .take_while(|&table| table != wanted)
        .fold(0, |sum: usize, table| sum.wrapping_add(bytes(table)));
    tables.get(start..).and_then(|rest| rest.get(..bytes(wanted))).unwrap_or_default()
}
