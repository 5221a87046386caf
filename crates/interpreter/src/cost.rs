//! The cost model, which the scheduler, the placer and the audit share.
//!
//! A cost is an estimate of time, in cycles. A kernel's cycles assume that no memory makes the core
//! wait, so a memory adds its price, less one, for each byte that crosses to it. With no cache in
//! between, that is every byte that a band uses. With one, it is the lines that miss.
//!
//! Whether a band finds what the last one left in the cache depends on its whole segment. So each
//! buffer's [`Flow`] is counted both ways, and a segment's [`Bill`] is settled once it is complete.

use core::ops::{Add, AddAssign, Sub, SubAssign};

use arenite_kernels::{FilterBlock, Layer};

use crate::limits;
use crate::program::{Operand, Role, Window};

/// In cycles. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost(pub u64);

impl Cost {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const MAX: Self = Self(u64::MAX);

    /// A copy takes about a cycle for each byte.
    pub(crate) fn of_copying(bytes: u64) -> Self {
        Self(bytes)
    }

    /// Following the cycles of a permutation in place takes some 32 for each byte.
    pub(crate) fn of_rearranging(bytes: u32) -> Self {
        Self(32 * u64::from(bytes))
    }

    /// A multiplier of five bytes takes some 80 cycles to derive from its scales.
    pub(crate) fn of_deriving(bytes: u32) -> Self {
        Self(16 * u64::from(bytes))
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn times(self, count: u64) -> Self {
        Self(self.0.saturating_mul(count))
    }
}

impl Add for Cost {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Cost {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// A write-back data cache in front of the model, and of every memory but the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cache {
    /// 0 if there is none.
    pub bytes: u32,
    pub line: u32,
}

impl Cache {
    /// As the user has `stated` it. Otherwise several memories are taken to have an ESP32-S3's.
    pub(crate) fn of(stated: Option<Self>, memories: usize) -> Self {
        stated.unwrap_or(if memories > 1 {
            Self { bytes: 32 << 10, line: 32 }
        } else {
            Self::default()
        })
    }

    pub(crate) fn exists(self) -> bool {
        self.bytes != 0
    }
}

/// What a byte that crosses to a memory costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Price {
    /// The cycles that the core waits.
    pub wait: u16,
    pub is_cached: bool,
}

impl Price {
    /// Also that of the caller's own buffers, whose memory is unknown.
    pub(crate) const FREE: Self = Self { wait: 0, is_cached: false };

    /// The cost of a byte of serial PSRAM or flash: some 15 MB a second, beside a core at 240 MHz.
    const SERIAL: u32 = 16;

    fn new(cost: u32, is_cached: bool) -> Self {
        Self { wait: (cost.clamp(1, limits::COST) - 1) as u16, is_cached }
    }

    /// Memories that state no cost have 1, 16, 32 and so on.
    pub(crate) fn of_memory(index: usize, stated: Option<u32>, cache: Cache) -> Self {
        Self::new(stated.unwrap_or(Self::SERIAL * index as u32), index > 0 && cache.exists())
    }

    /// Flash is seldom faster than the slowest RAM, and has a cache only if it is slow.
    pub(crate) fn of_model(stated: Option<u32>, dearest: Self, cache: Cache) -> Self {
        let is_alone = cache.exists() && !dearest.is_cached;
        let default = (u32::from(dearest.wait) + 1).max(if is_alone { Self::SERIAL } else { 1 });
        Self::new(stated.unwrap_or(default), cache.exists())
    }

    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn of(self, flow: Flow) -> Bill {
        let Flow { direct, warm, cold, footprint } = flow;
        let (warm, cold, footprint) =
            if self.is_cached { (warm, cold, footprint) } else { (direct, direct, 0) };
        let wait = |bytes: u32| Cost(u64::from(bytes) * u64::from(self.wait));
        Bill { warm: wait(warm), cold: wait(cold), footprint: footprint.into() }
    }
}

/// The bytes that one step moves in one buffer, in an inference. The counts saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Flow {
    /// Without a cache.
    pub direct: u32,
    /// Across the bus, if the cache keeps all that a band has used until the next.
    warm: u32,
    /// The same, if it keeps nothing.
    pub cold: u32,
    /// What one band uses.
    footprint: u32,
}

impl Flow {
    pub(crate) const NONE: Self = Self::read_once(0);

    pub(crate) const fn read_once(bytes: u32) -> Self {
        Self { direct: bytes, warm: bytes, cold: bytes, footprint: 0 }
    }

    /// A line that is written is first filled, and later written back.
    pub(crate) fn written_once(bytes: u32) -> Self {
        Self { direct: bytes, ..Self::read_once(bytes.saturating_mul(2)) }
    }
}

impl AddAssign for Flow {
    #[cfg_attr(target_os = "none", inline(never))]
    fn add_assign(&mut self, other: Self) {
        self.direct = self.direct.saturating_add(other.direct);
        self.warm = self.warm.saturating_add(other.warm);
        self.cold = self.cold.saturating_add(other.cold);
        self.footprint = self.footprint.saturating_add(other.footprint);
    }
}

/// The cost of some steps of one segment, before it is known whether they fit the cache together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bill {
    /// If they do.
    pub warm: Cost,
    /// If they do not.
    pub cold: Cost,
    /// The bytes behind the cache that a band of each uses.
    pub footprint: u64,
}

impl Bill {
    /// The cost, in a segment whose steps together have this `footprint`.
    ///
    /// Where lines are replaced oldest first, a loop over a little more than the cache misses every
    /// time. Its sets fill unevenly, so the change takes from three to five quarters of its size.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn within(&self, footprint: u64, cache: Cache) -> Cost {
        let thirty_seconds =
            u32::try_from(footprint).unwrap_or(u32::MAX) / (cache.bytes / 32).max(1);
        let sixteenths_missing = thirty_seconds.clamp(24, 40) - 24;
        self.warm + Cost((self.cold - self.warm).0 / 16 * u64::from(sixteenths_missing))
    }

    /// The cost, if this is a whole segment's.
    pub(crate) fn settle(&self, cache: Cache) -> Cost {
        self.within(self.footprint, cache)
    }
}

impl From<Cost> for Bill {
    fn from(cycles: Cost) -> Self {
        Self { warm: cycles, cold: cycles, footprint: 0 }
    }
}

impl AddAssign for Bill {
    #[cfg_attr(target_os = "none", inline(never))]
    fn add_assign(&mut self, other: Self) {
        self.warm += other.warm;
        self.cold += other.cold;
        self.footprint += other.footprint;
    }
}

impl SubAssign for Bill {
    #[cfg_attr(target_os = "none", inline(never))]
    fn sub_assign(&mut self, other: Self) {
        let footprint = self.footprint.saturating_sub(other.footprint);
        *self = Self { warm: self.warm - other.warm, cold: self.cold - other.cold, footprint };
    }
}

/// What a kernel's bands cost, as far as that is not the same for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Profile {
    /// For starting a band.
    pub band_cycles: u16,
    /// The further times that it goes over a band, with other filters.
    pub more_passes: u8,
    /// The filters of one pass, in units of 512 bytes.
    pub filter_size: u8,
}

impl Profile {
    pub(crate) const PLAIN: Self = Self { band_cycles: 0, more_passes: 0, filter_size: 0 };

    pub(crate) fn of_layer(layer: Layer<'_>, block: FilterBlock, band_cycles: u32) -> Self {
        let passes = if layer.pixels() == 1 { 1 } else { block.passes(layer) };
        Self {
            band_cycles: band_cycles.try_into().unwrap_or(u16::MAX),
            more_passes: passes.saturating_sub(1).try_into().unwrap_or(u8::MAX),
            filter_size: block.weight_bytes(layer).div_ceil(512).try_into().unwrap_or(u8::MAX),
        }
    }
}

/// How one step runs, which is all that its flows depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub profile: Profile,
    pub cache: Cache,
    pub rows: u32,
    pub row_bytes: u32,
    pub bands: u32,
    pub has_lookup: bool,
    /// The bytes of its input that each band copies to the near memory, to make its passes there.
    pub fetched: u32,
}

impl Run {
    /// The same, if it copies `bytes` of its input for each so many `rows`. Each copy starts a band.
    pub(crate) fn fetching(self, rows: u32, bytes: u32) -> Self {
        if rows == 0 {
            self
        } else {
            Self { bands: self.rows.div_ceil(rows), fetched: bytes, ..self }
        }
    }

    /// For starting its bands.
    pub(crate) fn cycles(&self) -> Cost {
        /// The executor finds a band, gathers its buffers and calls its kernel.
        const EXECUTOR: u64 = 1200;
        let start = Cost(EXECUTOR + u64::from(self.profile.band_cycles));
        (start + Cost::of_copying(self.fetched.into())).times(self.bands.into())
    }

    /// Of the step's own records, which are about so long with their parameters.
    pub(crate) fn records(&self) -> Flow {
        self.constant(160)
    }

    /// Of weights, a table or any other input that every band reads all of.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn constant(&self, bytes: u32) -> Flow {
        // It seldom starts or ends with a line.
        let lines = if bytes == 0 { 0 } else { bytes.saturating_add(self.cache.line) };
        let (direct, cold) = (bytes.saturating_mul(self.bands), lines.saturating_mul(self.bands));
        Flow { direct, warm: lines, cold, footprint: lines }
    }

    /// Of scratch, sums or state, which every band reads and writes.
    pub(crate) fn rewritten(&self, bytes: u32) -> Flow {
        Flow { footprint: bytes, ..self.constant(bytes.saturating_mul(2)) }
    }

    /// The part of the cache that filters leave to the rows of a band.
    fn room(&self) -> u32 {
        self.cache
            .bytes
            .saturating_sub(512 * u32::from(self.profile.filter_size))
            .max(self.cache.bytes / 4)
    }

    /// Of an input that is read through a window.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn read(&self, window: &Window) -> Flow {
        let bytes = |rows: u32| rows.saturating_mul(window.row_bytes);
        let (height, all) =
            (self.rows.div_ceil(self.bands), bytes(window.reads(0..self.rows).len() as u32));
        let in_the_middle = |rows: u32| (self.rows - rows) / 2..(self.rows + rows) / 2;
        let [band, row] = [height, 1].map(|it| bytes(window.reads(in_the_middle(it)).len() as u32));
        // Neighbouring bands share the rows by which a window is taller than its stride.
        let shared = (band - (all / self.rows * height).min(band)).saturating_mul(self.bands - 1);
        if self.fetched != 0 {
            return Flow { footprint: band, ..Flow::read_once(all.saturating_add(shared)) };
        }
        let (warm, cold) = if row > self.room() {
            // Even the next row of output has to fetch them again.
            (row.saturating_mul(self.rows).max(all), row.saturating_mul(self.rows).max(all))
        } else {
            (all, all.saturating_add(shared))
        };
        let passes = if band > self.room() { 1 + u32::from(self.profile.more_passes) } else { 1 };
        Flow {
            direct: all,
            warm: warm.saturating_mul(passes),
            cold: cold.saturating_mul(passes),
            footprint: band,
        }
    }

    /// Of an output of `bytes`.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn written(&self, bytes: u32) -> Flow {
        let band = if self.row_bytes == 0 {
            bytes
        } else {
            self.rows.div_ceil(self.bands) * self.row_bytes
        };
        // If a band does not stay in the cache, a lookup fetches it again, and passes that end
        // inside a line fetch about half of it again.
        let again = 2 * u32::from(self.has_lookup) + u32::from(self.profile.more_passes != 0);
        let crossings = bytes.saturating_mul(2 + if band > self.room() { again } else { 0 });
        Flow { direct: bytes, warm: crossings, cold: crossings, footprint: band }
    }

    /// The flow of one of a program's operands, and the cycles that it adds to the kernel's.
    pub(crate) fn of_operand(&self, operand: &Operand, window: Option<&Window>) -> (Flow, Cost) {
        let bytes = operand.bytes;
        let copying = Cost::of_copying(bytes.into());
        match (operand.role, window) {
            (Role::OUTPUT, _) if self.row_bytes == 0 => (self.written(bytes), Cost::ZERO),
            (Role::OUTPUT, _) => (self.written(self.rows * self.row_bytes), Cost::ZERO),
            // An input in place has the output's lines, and a fetched copy is near.
            (Role::IN_PLACE, Some(_)) | (Role::SCALES | Role::FETCH, _) => (Flow::NONE, Cost::ZERO),
            (Role::IN_PLACE, None) => (Flow::NONE, Cost::of_rearranging(bytes)),
            (Role::INPUT, Some(window)) => (self.read(window), Cost::ZERO),
            (Role::STATE | Role::SCRATCH | Role::CARRY, _) => (self.rewritten(bytes), Cost::ZERO),
            (Role::REDERIVED, _) => (self.rewritten(bytes), Cost::of_deriving(bytes)),
            (Role::MOVE_IN | Role::STAGE, _) => (Flow::read_once(bytes), copying),
            (Role::MOVE_OUT, _) => (Flow::written_once(bytes), copying),
            _ => (self.constant(bytes), Cost::ZERO),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CACHE: Cache = Cache { bytes: 32 << 10, line: 32 };

    fn run(rows: u32, row_bytes: u32, bands: u32) -> Run {
        let profile = Profile::PLAIN;
        Run { profile, cache: CACHE, rows, row_bytes, bands, has_lookup: true, fetched: 0 }
    }

    #[test]
    fn weights_cross_once_if_the_segment_fits_the_cache_and_else_for_each_band() {
        let price = Price { wait: 1, is_cached: true };
        let bill = price.of(run(80, 10, 17).constant(968));
        let costs = [24 << 10, 32 << 10, 40 << 10].map(|footprint| bill.within(footprint, CACHE).0);
        assert_eq!(costs, [1000, 9000, 17_000]);
    }

    #[test]
    fn a_window_that_outgrows_the_cache_is_fetched_for_each_row() {
        let window = |row_bytes| Window { row_bytes, ..Window::sliding(100, 1, -1, 3) };
        assert_eq!(run(100, 1, 1).read(&window(1000)).cold, 100_000);
        assert_eq!(run(100, 1, 10).read(&window(1000)).cold, 118_000);
        assert_eq!(run(100, 1, 1).read(&window(20_000)).cold, 6_000_000);
    }

    #[test]
    fn a_fetched_input_crosses_once_and_not_for_each_pass() {
        let window = &Window { row_bytes: 1000, ..Window::sliding(100, 1, -1, 3) };
        let profile = Profile { more_passes: 9, filter_size: 40, ..Profile::PLAIN };
        let run = Run { profile, ..run(100, 1, 1) };
        assert_eq!(run.read(window).cold, 1_000_000);
        assert_eq!(run.fetching(50, window.bytes_under(50)).read(window).cold, 102_000);
    }

    #[test]
    fn a_lookup_fetches_a_large_band_again() {
        assert_eq!(
            [1, 10].map(|bands| run(100, 1000, bands).written(100_000).cold),
            [400_000, 200_000]
        );
    }
}
