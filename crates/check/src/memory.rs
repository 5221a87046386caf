//! Who owns each byte at one point of a program.

use std::collections::BTreeMap;

use crate::contents::{Contents, Owner};
use crate::place::{Place, Region};

/// Every region, as runs of bytes with known contents. What lies between the runs is junk.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    /// By their first bytes. They do not overlap.
    runs: BTreeMap<(Region, u64), Run>,
    /// How often each value has been assigned, where that is not 0. Counting makes all copies of a
    /// value stale at once, without a search for them.
    versions: BTreeMap<u32, u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Run {
    len: u64,
    contents: Contents,
    /// For a value, its version when the run was written.
    version: u32,
}

impl Run {
    fn skip(self, bytes: u64) -> Self {
        Self { len: self.len - bytes, contents: self.contents.skip(bytes), ..self }
    }
}

impl Memory {
    /// What lies in `place`, as parts that together cover it, in order.
    pub(crate) fn read(&self, place: Place) -> impl Iterator<Item = (Place, Contents)> {
        let (region, end, mut at) = (place.region, place.end(), place.start);
        std::iter::from_fn(move || {
            if at == end {
                return None;
            }
            let (len, contents) = match self.run_over(region, at) {
                Some((start, run)) => (start + run.len - at, self.present(run).skip(at - start)),
                None => {
                    let next = self.runs.range((region, at)..(region, end)).next();
                    (next.map_or(end, |(&(_, start), _)| start) - at, Contents::JUNK)
                }
            };
            let part = Place::new(region, at, len.min(end - at));
            at = part.end();
            Some((part, contents))
        })
    }

    pub(crate) fn write(&mut self, place: Place, contents: Contents) {
        if place.len == 0 {
            return;
        }
        let Place { region, start, len } = place;
        self.cut(region, start);
        self.cut(region, place.end());
        self.runs.extract_if((region, start)..(region, place.end()), |_, _| true).for_each(drop);
        if contents == Contents::JUNK {
            return;
        }
        // Rows are written in order, so joining the run before keeps a tensor in one run.
        let run = Run { len, contents, version: self.version(contents.owner) };
        match start.checked_sub(1).and_then(|last| self.run_over(region, last)) {
            Some((first, before)) if (Run { len, ..before.skip(before.len) }) == run => {
                self.runs.insert((region, first), Run { len: before.len + len, ..before })
            }
            _ => self.runs.insert((region, start), run),
        };
    }

    /// Makes all that has been written of a value stale.
    pub(crate) fn reassign(&mut self, value: u32) {
        *self.versions.entry(value).or_default() += 1;
    }

    /// Keeps what `other` agrees with, as where two ways through a program join. Returns whether
    /// anything was lost.
    pub(crate) fn meet(&mut self, other: &Self) -> bool {
        let (mut common, mut has_lost) = (Self::default(), false);
        for (&(region, start), &run) in &self.runs {
            let mine = self.present(run);
            for (part, theirs) in other.read(Place::new(region, start, run.len)) {
                if theirs == mine.skip(part.start - start) {
                    common.write(part, theirs);
                } else {
                    has_lost = true;
                }
            }
        }
        *self = common;
        has_lost
    }

    /// The run that holds a byte, and where it starts.
    fn run_over(&self, region: Region, byte: u64) -> Option<(u64, Run)> {
        let (&(_, start), &run) = self.runs.range((region, 0)..=(region, byte)).next_back()?;
        (byte < start + run.len).then_some((start, run))
    }

    /// Splits the run that holds a byte, so that one starts there.
    fn cut(&mut self, region: Region, byte: u64) {
        if let Some((start, run)) = self.run_over(region, byte).filter(|&(start, _)| start < byte) {
            self.runs.insert((region, start), Run { len: byte - start, ..run });
            self.runs.insert((region, byte), run.skip(byte - start));
        }
    }

    fn version(&self, owner: Owner) -> u32 {
        let Owner::Value { value, .. } = owner else { return 0 };
        self.versions.get(&value).copied().unwrap_or(0)
    }

    /// What a run's contents amount to now.
    fn present(&self, run: Run) -> Contents {
        match run.contents.owner {
            owner @ Owner::Value { value, .. } if run.version != self.version(owner) => {
                Contents { owner: Owner::Stale(value), ..run.contents }
            }
            _ => run.contents,
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const BYTES: u64 = 24;
    const REGIONS: [Region; 2] = [Region::Memory(0), Region::Memory(1)];

    fn value(value: u32) -> Contents {
        Contents::of(Owner::Value { value, tensor: None })
    }

    /// The contents of each byte of both regions.
    fn cells(memory: &Memory) -> Vec<Contents> {
        let parts = REGIONS.iter().flat_map(|&region| memory.read(Place::new(region, 0, BYTES)));
        parts.flat_map(|(part, first)| (0..part.len).map(move |at| first.skip(at))).collect()
    }

    /// Does one random thing to a memory, and the same to a plain list of its bytes.
    fn change(memory: &mut Memory, list: &mut [Contents], random: &mut Rng) {
        let (region, len, id) = (random.usize(..2), random.u64(..10), random.u32(..3));
        let to = Place::new(REGIONS[region], random.u64(..=BYTES - len), len);
        let cell = region * BYTES as usize + to.start as usize;
        match random.u8(..5) {
            0 => {
                memory.reassign(id);
                let copies = list.iter_mut().filter(|byte| byte.owner == value(id).owner);
                copies.for_each(|byte| byte.owner = Owner::Stale(id));
            }
            _ => {
                let first = value(id).skip(to.start + random.u64(..2));
                memory.write(to, first);
                (0..len).for_each(|at| list[cell + at as usize] = first.skip(at));
            }
        }
    }

    #[test]
    fn runs_behave_as_a_cell_for_each_byte() {
        for seed in 0..200 {
            let random = &mut Rng::with_seed(seed);
            let (mut memory, mut list) = (Memory::default(), vec![Contents::JUNK; 48]);
            for _ in 0..30 {
                change(&mut memory, &mut list, random);
                assert_eq!(cells(&memory), list, "seed {seed}");
            }
            let (mut other, mut other_list) = (memory.clone(), list.clone());
            (0..seed % 3).for_each(|_| change(&mut other, &mut other_list, random));
            let agreed = |(&a, &b)| if a == b { a } else { Contents::JUNK };
            let common: Vec<_> = list.iter().zip(&other_list).map(agreed).collect();
            assert_eq!(memory.meet(&other), common != list, "seed {seed}");
            assert_eq!(cells(&memory), common, "seed {seed}");
        }
    }

    #[test]
    fn a_tensor_written_row_by_row_is_one_run() {
        let (mut memory, whole) = (Memory::default(), Place::new(REGIONS[0], 16, 8000));
        (0..1000).for_each(|row| memory.write(whole.part(8 * row, 8), value(0).skip(8 * row)));
        assert_eq!(memory.read(whole).collect::<Vec<_>>(), [(whole, value(0))]);
    }
}
