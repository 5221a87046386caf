/// What a [`Recording`](crate::Recording) counted.
///
/// `requested`, `used` and `count` include the blocks that have been released since.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    requested: u64,
    used: u64,
    count: u64,
    /// Wraps with `used`, so that their difference stays right.
    released: usize,
    earlier_peak: usize,
}

impl Tally {
    pub(super) const ZERO: Self =
        Self { requested: 0, used: 0, count: 0, released: 0, earlier_peak: 0 };

    /// The bytes that were asked for.
    pub const fn requested(&self) -> u64 {
        self.requested
    }

    /// The bytes that were handed out, padding included.
    pub const fn used(&self) -> u64 {
        self.used
    }

    /// The number of blocks that were handed out.
    pub const fn count(&self) -> u64 {
        self.count
    }

    /// The bytes in use now, padding included.
    pub const fn live(&self) -> usize {
        (self.used as usize).wrapping_sub(self.released)
    }

    /// The most that [`live`](Self::live) has been.
    pub fn peak(&self) -> usize {
        self.earlier_peak.max(self.live())
    }

    #[inline]
    pub(super) fn add(&mut self, requested: usize, used: usize) {
        self.requested = self.requested.wrapping_add(requested as u64);
        self.used = self.used.wrapping_add(used as u64);
        self.count = self.count.wrapping_add(1);
    }

    /// A block from before the recording began takes away no more than is live.
    pub(super) fn remove(&mut self, used: usize) {
        self.earlier_peak = self.peak();
        self.released = self.released.wrapping_add(used.min(self.live()));
    }

    #[inline]
    pub(super) fn sum<'a>(parts: impl Iterator<Item = &'a Self>, earlier_peak: usize) -> Self {
        parts.fold(Self { earlier_peak, ..Self::ZERO }, |sum, part| Self {
            requested: sum.requested.wrapping_add(part.requested),
            used: sum.used.wrapping_add(part.used),
            count: sum.count.wrapping_add(part.count),
            released: sum.released.wrapping_add(part.released),
            earlier_peak,
        })
    }
}
