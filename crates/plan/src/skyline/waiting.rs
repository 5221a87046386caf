//! The buffers that have no offset yet, indexed by lifetime.
//!
//! A lifetime is a point (first section, end) in the plane, and the lifetimes within a valley are
//! a quadrant. The points are the leaves of a binary tree, in Z-order, so that each subtree covers a
//! compact patch and a query visits mostly the patches on its quadrant's edge.

use bytemuck::{Pod, Zeroable};

use crate::buffer::{at, put};
use crate::scratch::Carver;
use crate::sections::Item;

pub(super) const BYTES_PER_BUFFER: usize = 2 * size_of::<Node>();

/// The Z-order of a lifetime: the bits of its two ends, interleaved.
pub(super) fn nearness(first: u32, end: u32) -> u64 {
    let spread = |value: u32| {
        let masks = [u64::MAX / 0x1_0001, u64::MAX / 0x101, u64::MAX / 0x11, u64::MAX / 5];
        let steps = [16, 8, 4, 2].into_iter().zip(masks).chain([(1, u64::MAX / 3)]);
        steps.fold(u64::from(value), |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    spread(first) << 1 | spread(end)
}

/// The extremes among the buffers that wait in a subtree.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Node {
    urgency: u64,
    latest_start: u32,
    earliest_end: u32,
}

impl Node {
    const EMPTY: Self = Self { urgency: 0, latest_start: 0, earliest_end: u32::MAX };
}

/// Node 1 is the root, node `i` has the children `2i` and `2i + 1`, and the second half are leaves.
pub(super) struct Waiting<'a> {
    nodes: &'a mut [Node],
    steps: u64,
}

impl<'a> Waiting<'a> {
    pub(super) fn new(items: usize, scratch: &mut Carver<'a>) -> Self {
        Self { nodes: scratch.table(2 * items), steps: 0 }
    }

    pub(super) fn steps(&self) -> u64 {
        self.steps
    }

    pub(super) fn is_empty(&self) -> bool {
        at(self.nodes, 1).urgency == 0
    }

    pub(super) fn fill(&mut self, items: &[Item], urgency: &dyn Fn(u32) -> u64) {
        let leaves = self.first_leaf();
        for (Item { buffer, .. }, position) in items.iter().zip(0..) {
            let (latest_start, earliest_end) = (buffer.start(), buffer.end());
            let leaf = Node { urgency: urgency(position), latest_start, earliest_end };
            put(self.nodes, leaves + position, leaf);
        }
        (1..leaves).rev().for_each(|node| self.refresh(node));
    }

    /// Removes the most urgent buffer that lives within `first..end`, and returns its position.
    pub(super) fn take_within(&mut self, first: u32, end: u32) -> Option<u32> {
        // At most one node of each level is pending, and 2^24 leaves make 26 levels.
        let (mut pending, mut depth) = ([1; 27], 1);
        let (mut best, mut best_urgency) = (0, 0);
        while depth > 0 {
            depth -= 1;
            self.steps += 1;
            let index = at(&pending, depth);
            let node = at(self.nodes, index);
            if node.urgency <= best_urgency || node.latest_start < first || node.earliest_end > end
            {
                continue;
            }
            if index >= self.first_leaf() {
                (best, best_urgency) = (index, node.urgency);
                continue;
            }
            let urgent = 2 * index + u32::from(at(self.nodes, 2 * index).urgency < node.urgency);
            put(&mut pending, depth, urgent ^ 1);
            put(&mut pending, depth + 1, urgent);
            depth += 2;
        }
        let position = best.checked_sub(self.first_leaf())?;
        put(self.nodes, best, Node::EMPTY);
        while best > 1 {
            best /= 2;
            self.refresh(best);
        }
        Some(position)
    }

    fn first_leaf(&self) -> u32 {
        self.nodes.len() as u32 / 2
    }

    fn refresh(&mut self, index: u32) {
        let (left, right) = (at(self.nodes, 2 * index), at(self.nodes, 2 * index + 1));
        let node = Node {
            urgency: left.urgency.max(right.urgency),
            latest_start: left.latest_start.max(right.latest_start),
            earliest_end: left.earliest_end.min(right.earliest_end),
        };
        put(self.nodes, index, node);
        self.steps += 1;
    }
}
