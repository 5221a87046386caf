//! Builds a layout from the bottom up, without ever going back.
//!
//! The skyline is the height reached in each section. A *valley* is a level stretch of it that is
//! lower than both neighbours. Each step puts the most urgent buffer that fits between a valley's
//! sides on its floor, or else fills the valley up to its lower neighbour. That makes O(n) steps.

mod waiting;

use bytemuck::{Pod, Zeroable};

use self::waiting::Waiting;
use crate::Buffer;
use crate::buffer::{at, put};
use crate::scratch::Carver;
use crate::sections::{self, Item};

/// The scratch that a skyline takes for each buffer.
pub(crate) const BYTES_PER_BUFFER: usize =
    size_of::<Item>() + size_of::<Stretch>() + waiting::BYTES_PER_BUFFER;

/// Which buffer is the most urgent.
#[derive(Clone, Copy)]
pub(crate) enum Order {
    Area,
    /// Between `Area` and `Length`.
    LengthAndRootOfSize,
    Length,
}

impl Order {
    pub(crate) const ALL: [Self; 3] = [Self::Area, Self::LengthAndRootOfSize, Self::Length];

    /// Above 0 and below 2^48 for a buffer of at most `largest` bytes. It never falls with size.
    pub(crate) fn urgency(self, buffer: &Buffer, largest: u64) -> u64 {
        let length = u64::from(buffer.end() - buffer.start());
        let size = (buffer.size() >> excess_bits(largest, 23)) + 1;
        match self {
            Self::Area => length * size,
            Self::LengthAndRootOfSize => length * (size << 22).isqrt(),
            Self::Length => (length << 23) + size - 1,
        }
    }
}

/// How far `value` has to be shifted right to fit in `bits` bits.
pub(crate) const fn excess_bits(value: u64, bits: u32) -> u32 {
    (u64::BITS - value.leading_zeros()).saturating_sub(bits)
}

/// A level part of the skyline, stored at its first section.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Stretch {
    height: u64,
    end: u32,
    /// The first section of the stretch to its left.
    previous: u32,
}

const NONE: u32 = u32::MAX;

pub(crate) struct Skyline<'a> {
    items: &'a [Item],
    stretches: &'a mut [Stretch],
    waiting: Waiting<'a>,
}

impl<'a> Skyline<'a> {
    pub(crate) fn new(buffers: &[Buffer], scratch: &mut Carver<'a>) -> Self {
        let items = sections::items(buffers, waiting::nearness, scratch);
        let stretches = scratch.table(sections::count(items) as usize);
        Self { items, stretches, waiting: Waiting::new(items.len(), scratch) }
    }

    pub(crate) fn items(&self) -> &'a [Item] {
        self.items
    }

    /// The work of all layouts so far.
    pub(crate) fn steps(&self) -> u64 {
        self.waiting.steps()
    }

    /// Writes the offsets of the buffers that take room, and returns their height.
    ///
    /// `urgency` is asked about each position in [`items`](Self::items), and is never 0.
    pub(crate) fn lay_out(
        &mut self,
        urgency: &dyn Fn(u32) -> u64,
        place: &mut dyn FnMut(u32, u64),
    ) -> u64 {
        self.waiting.fill(self.items, urgency);
        put(self.stretches, 0, Stretch { height: 0, end: 0, previous: NONE });
        self.shape(0, self.stretches.len() as u32, 0);

        // The skyline only falls from the left edge to `first`, so no valley is left behind.
        let (mut first, mut top) = (0, 0);
        while !self.waiting.is_empty() {
            let Stretch { height, end, previous } = at(self.stretches, first);
            let (left, right) = (self.height(previous), self.height(end));
            if left <= height {
                first = previous;
            } else if right < height {
                first = end;
            } else if right == height {
                self.shape(first, at(self.stretches, end).end, height);
            } else if let Some(position) = self.waiting.take_within(first, end) {
                let Item { buffer, index } = at(self.items, position);
                let offset = buffer.align_up(height);
                place(index, offset);
                top = top.max(offset + buffer.size());
                self.shape(first, buffer.start(), height);
                self.shape(buffer.start(), buffer.end(), offset + buffer.size());
                self.shape(buffer.end(), end, height);
            } else {
                self.shape(first, end, left.min(right));
            }
        }
        top
    }

    /// Past either edge, the skyline is higher than any layout.
    fn height(&self, first: u32) -> u64 {
        self.stretches.get(first as usize).map_or(u64::MAX, |stretch| stretch.height)
    }

    fn shape(&mut self, first: u32, end: u32, height: u64) {
        if first < end {
            put(self.stretches, first, Stretch { height, end, ..at(self.stretches, first) });
            put(self.stretches, end, Stretch { previous: first, ..at(self.stretches, end) });
        }
    }
}
