//! The best boxes so far, and the two ways to make one of several.

use super::detection::{Detection, Detections};

/// The best of the boxes offered, in order of rank.
#[derive(Debug)]
pub(crate) struct Candidates<'a> {
    room: &'a mut [Detection],
    len: usize,
    dropped: usize,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(room: &'a mut [Detection]) -> Self {
        Self { room, len: 0, dropped: 0 }
    }

    pub(super) fn clear(&mut self) {
        (self.len, self.dropped) = (0, 0);
    }

    /// Takes time in proportion to the room. A heap would take less, but would need a sort later.
    pub(super) fn offer(&mut self, new: Detection) {
        let place = self.room[..self.len].partition_point(|held| held.outranks(&new));
        if self.len < self.room.len() {
            self.len += 1;
        } else {
            self.dropped += 1;
        }
        push_front(&mut self.room[place..self.len], new);
    }

    /// Non-maximum suppression: a box goes if it overlaps a better one of its class that stays.
    pub(super) fn suppress(&mut self, max_overlap: f32) {
        let mut kept = 0;
        for index in 0..self.len {
            let candidate = self.room[index];
            let hides = |better: &Detection| {
                better.class == candidate.class
                    && better.rect.overlap(&candidate.rect) > max_overlap
            };
            if !self.room[..kept].iter().any(hides) {
                self.room[kept] = candidate;
                kept += 1;
            }
        }
        self.len = kept;
    }

    /// Replaces each group that `touch` connects by its best member, with a box around them all.
    pub(super) fn merge(&mut self, touch: impl Fn(&Detection, &Detection) -> bool) {
        // A breadth-first search, in place:
        // | ..merged: results | ..next: visited | ..queued: this group's rest | the others, by rank |
        let (mut merged, mut next, mut queued) = (0, 0, 0);
        while next < self.len {
            let mut best = self.room[next];
            queued += 1;
            while next < queued {
                let member = self.room[next];
                best.rect = best.rect.hull(&member.rect);
                next += 1;
                let others = queued..self.len;
                for index in others {
                    let other = self.room[index];
                    if touch(&member, &other) {
                        push_front(&mut self.room[queued..=index], other);
                        queued += 1;
                    }
                }
            }
            self.room[merged] = best;
            merged += 1;
        }
        self.len = merged;
    }

    /// Hands out what it holds, and is empty afterwards.
    pub(super) fn take(&mut self) -> Detections<'_> {
        let (len, dropped) = (self.len, self.dropped);
        self.clear();
        Detections { found: &self.room[..len], dropped }
    }
}

/// Moves every element up by one to make way for `first`. The last falls out.
fn push_front(slice: &mut [Detection], mut first: Detection) {
    slice.iter_mut().for_each(|element| core::mem::swap(element, &mut first));
}
