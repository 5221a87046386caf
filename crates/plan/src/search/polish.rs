//! Builds skyline layouts in many orders, which is all the search that a large problem allows.

use super::job::Job;
use crate::buffer::largest;
use crate::scratch::{Carver, Wide};
use crate::sections::{self, Item};
use crate::skyline::{self, Order, Skyline, excess_bits};

pub(super) const BYTES_PER_BUFFER: usize = skyline::BYTES_PER_BUFFER + 4 * size_of::<Wide>();

/// Layouts for each order. After each, the buffers that came out too high become more urgent.
const ROUNDS: usize = 6;

pub(super) fn run(job: &mut Job<'_>, effort: u64, mut scratch: Carver<'_>) {
    let mut skyline = Skyline::new(job.buffers, &mut scratch);
    let (items, largest) = (skyline.items(), largest(job.buffers));
    let urgencies = scratch.table::<Wide>(items.len());
    let trial = scratch.table::<Wide>(job.buffers.len());

    for order in [None].into_iter().chain(Order::ALL.map(Some)) {
        match order {
            None => by_fullest_section(items, urgencies, scratch.rest()),
            Some(order) => urgencies.iter_mut().zip(items).for_each(|(urgency, item)| {
                urgency.0 = order.urgency(&item.buffer, largest);
            }),
        }
        for _ in 0..ROUNDS {
            if job.is_settled() || job.best.steps >= effort {
                return;
            }
            let before = skyline.steps();
            let height = skyline
                .lay_out(&|position| urgencies[position as usize].0, &mut |index, offset| {
                    trial[index as usize].0 = offset
                });
            let improves = height < job.best.height;
            for (&Item { buffer, index }, urgency) in items.iter().zip(&mut *urgencies) {
                let offset = trial[index as usize].0;
                if improves {
                    job.offsets[index as usize] = offset;
                }
                if offset + buffer.size() > job.goal() {
                    urgency.0 *= 2;
                }
            }
            job.measure();
            job.spend(skyline.steps() - before);
        }
    }
}

/// Puts the buffers that live through the fullest moments first, and among those the longest.
fn by_fullest_section(items: &[Item], urgencies: &mut [Wide], mut scratch: Carver<'_>) {
    // A tree of maxima, whose second half is the load of each section.
    let sections = sections::count(items) as usize;
    let tree = scratch.table::<Wide>(2 * sections);
    tree.fill(Wide(0));
    let loads = &mut tree[sections..];
    for Item { buffer, .. } in items {
        let first = &mut loads[buffer.start() as usize];
        first.0 = first.0.wrapping_add(buffer.size());
        if let Some(after) = loads.get_mut(buffer.end() as usize) {
            after.0 = after.0.wrapping_sub(buffer.size());
        }
    }
    for section in 1..sections {
        loads[section].0 = loads[section].0.wrapping_add(loads[section - 1].0);
    }
    for node in (1..sections).rev() {
        tree[node].0 = tree[2 * node].0.max(tree[2 * node + 1].0);
    }

    let shift = excess_bits(tree.get(1).map_or(0, |root| root.0), 32);
    for (Item { buffer, .. }, urgency) in items.iter().zip(urgencies) {
        let (mut first, mut end) =
            (sections + buffer.start() as usize, sections + buffer.end() as usize);
        let mut fullest = 0;
        while first < end {
            fullest = fullest.max(tree[first].0).max(tree[end - 1].0);
            (first, end) = (first.div_ceil(2), end / 2);
        }
        urgency.0 = (fullest >> shift << 24) + u64::from(buffer.end() - buffer.start());
    }
}
