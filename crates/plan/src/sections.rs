//! Shortens time to the moments that matter.
//!
//! A *section* is a moment at which a buffer is about to end and another has started since the
//! last one ended. Two buffers conflict exactly if they share a section, and there are no more
//! sections than buffers.

use bytemuck::{Pod, Zeroable};

use crate::Buffer;
use crate::buffer::{at, put};
use crate::scratch::Carver;
use crate::sort::order_by;

/// A buffer that takes room, with its lifetime counted in sections.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Item {
    pub(crate) buffer: Buffer,
    /// Where it stands among the caller's buffers.
    pub(crate) index: u32,
}

/// Cuts a table of items, sorted by `key` and then largest first.
///
/// It borrows a further 16 bytes a buffer while it runs.
pub(crate) fn items<'a>(
    buffers: &[Buffer],
    key: fn(first: u32, end: u32) -> u64,
    scratch: &mut Carver<'a>,
) -> &'a [Item] {
    let items = scratch.table::<Item>(buffers.iter().filter(|buffer| buffer.takes_room()).count());
    let mut rest = scratch.rest();
    let [by_start, by_end, firsts, ends] = [(); 4].map(|()| rest.table::<u32>(buffers.len()));
    order_by(by_start, &|index| at(buffers, index).start().into());
    order_by(by_end, &|index| at(buffers, index).end().into());

    let takes_room = |index: &u32| at(buffers, *index).takes_room();
    let mut starts = by_start.iter().copied().filter(takes_room).peekable();
    let mut sections = 0;
    for index in by_end.iter().copied().filter(takes_room) {
        let (now, next_section) = (at(buffers, index).end(), sections);
        while let Some(started) = starts.next_if(|&other| at(buffers, other).start() < now) {
            put(firsts, started, next_section);
            sections = next_section + 1;
        }
        put(ends, index, sections);
    }

    let (by_size, ranks) = (by_start, by_end);
    order_by(by_size, &|index| !at(buffers, index).size());
    order_by(ranks, &|rank| key(at(firsts, at(by_size, rank)), at(ends, at(by_size, rank))));
    let sorted = ranks.iter().map(|&rank| at(by_size, rank)).filter(takes_room);
    for (item, index) in items.iter_mut().zip(sorted) {
        let buffer = at(buffers, index);
        let shortened = Buffer::new(buffer.size(), at(firsts, index)..at(ends, index));
        *item = Item { buffer: shortened.with_alignment(buffer.alignment()), index };
    }
    items
}

/// The number of sections that the items cover.
pub(crate) fn count(items: &[Item]) -> u32 {
    items.iter().map(|item| item.buffer.end()).max().unwrap_or(0)
}
