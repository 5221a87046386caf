//! The cost model, which the scheduler, the placer and the audit share.
//!
//! A cost is an integer, the same on every host: the bytes moved in each memory times that memory's
//! price, plus the bytes read from the model times the model's price, plus a charge for every band.

use core::ops::{Add, AddAssign, Sub, SubAssign};

use crate::limits;

/// In bytes moved at a price of 1. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Cost(pub u64);

impl Cost {
    pub(crate) const ZERO: Self = Self(0);
    pub(crate) const MAX: Self = Self(u64::MAX);

    /// Of starting some bands. Gathering a band's buffers takes a few hundred instructions, in
    /// which a copy would move about this many bytes.
    pub(crate) fn of_bands(bands: u64) -> Self {
        const BAND: u64 = 256;
        Self(bands * BAND)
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

impl SubAssign for Cost {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// The cost of moving one byte: at most [`limits::COST`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Price(u32);

impl Price {
    /// Of the caller's own buffers, whose memory is unknown.
    pub(crate) const FREE: Self = Self(0);
    pub(crate) const LEAST: Self = Self(1);

    /// Memories that state no price cost 1, 16, 32 and so on.
    pub(crate) fn of_memory(index: usize, stated: Option<u32>) -> Self {
        /// An estimate of serial PSRAM beside internal SRAM.
        const SLOWER: u32 = 16;
        Self(stated.unwrap_or(SLOWER * index as u32).clamp(1, limits::COST))
    }

    /// Flash is seldom faster than the slowest RAM, so that is the default.
    pub(crate) fn of_model(stated: Option<u32>, dearest_memory: Self) -> Self {
        Self(stated.unwrap_or(dearest_memory.0).min(limits::COST))
    }

    #[inline]
    pub(crate) fn of(self, traffic: u64) -> Cost {
        Cost(self.0.into()).times(traffic)
    }
}

/// How often a step moves the bytes of one of its buffers in an inference.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reuse {
    /// Rows of tensors, the source of a copy, and the scales that a step derives from.
    Once,
    /// Weights, multipliers, lookup tables, scratch and sums.
    EachBand,
    /// A staged copy of constants, which is written and then read by each band.
    Staged,
    /// State, which is read and written.
    Updated,
}

impl Reuse {
    /// The bytes moved in a buffer of `bytes` by a step that runs in `bands` bands.
    #[inline(always)]
    pub(crate) fn traffic(self, bytes: u64, bands: u64) -> u64 {
        bytes
            * match self {
                Self::Once => 1,
                Self::EachBand => bands,
                Self::Staged => bands + 1,
                Self::Updated => 2,
            }
    }
}
