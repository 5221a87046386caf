//! The blocks that a model takes from its arena.

use core::alloc::Layout;

use arenite_arena::{Arena, ArenaExt, Block, Category, Placement, Request, Slice, Span, Tier};

use crate::program::{ALIGN, Header, Table};
use crate::{Error, limits};

/// A block, unless it would be empty or has been released.
pub(crate) type Held<'buf> = Option<Slice<'buf, u8>>;

pub(crate) fn bytes_of<'h>(held: &'h mut Held<'_>) -> &'h mut [u8] {
    held.as_deref_mut().unwrap_or_default()
}

#[inline]
fn request(
    (span, category): (Span, Category),
    memory: Option<Tier>,
    (bytes, alignment): (u64, usize),
) -> Result<Request, Error> {
    let layout = usize::try_from(bytes)
        .ok()
        .and_then(|bytes| Layout::from_size_align(bytes, alignment).ok());
    let layout = layout.ok_or(Error::TooSmall {
        memory: memory.map_or(0, Tier::index),
        needed: bytes,
        available: limits::MEMORY_BYTES as u64,
    })?;
    let placement = memory.map_or(Placement::Any, Placement::Tier);
    Ok(Request::new(span, layout).with_category(category).with_placement(placement))
}

/// Fills `held`, which is empty.
#[inline(never)]
pub(crate) fn allocate<'buf>(
    arena: &mut dyn Arena<'buf>,
    kind: (Span, Category),
    memory: Option<Tier>,
    size @ (bytes, _): (u64, usize),
    held: &mut Held<'buf>,
) -> Result<(), Error> {
    if bytes != 0 {
        *held = Some(arena.bytes(request(kind, memory, size)?)?);
    }
    Ok(())
}

/// A block of planning memory.
#[inline(never)]
pub(crate) fn borrow<'work>(
    arena: &mut dyn Arena<'work>,
    memory: Option<Tier>,
    bytes: u64,
) -> Result<Block<'work>, Error> {
    let request = request((Span::Temporary, Category::Planning), memory, (bytes, ALIGN))?;
    Ok(if bytes == 0 { Block::empty(request.layout()) } else { arena.checked(request)? })
}

/// An arena that refuses its own newest block can only be left short of it.
#[inline(never)]
pub(crate) fn give_back<'work>(arena: &mut dyn Arena<'work>, block: Block<'work>) {
    if !block.is_empty() {
        let _refused = arena.release(block);
    }
}

/// Unless it is `at_home`, the arena is a host's and not the one that the header describes.
pub(crate) fn allocate_table<'buf>(
    arena: &mut dyn Arena<'buf>,
    header: &Header,
    table: Table,
    at_home: bool,
    held: &mut Held<'buf>,
) -> Result<(), Error> {
    let kind = (Span::Persistent, table.category(header.packs_weights != 0));
    let memory = at_home.then(|| header.home(table));
    allocate(arena, kind, memory, (header.table_bytes[table as usize].into(), ALIGN), held)
}

/// Whether the block is gone. One that the arena refuses stays, emptied.
pub(crate) fn release<'buf>(arena: &mut dyn Arena<'buf>, held: &mut Held<'buf>) -> bool {
    if let Some(Err(block)) = held.take().map(|slice| arena.release(slice.into_block())) {
        *held = Slice::new(block, 0, |_| 0).ok();
    }
    held.is_none()
}
