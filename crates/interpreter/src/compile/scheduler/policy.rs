//! How the scheduler sees the memories: a near one that it must fit, and a far one of any size.

use crate::compile::graph::{Storage, Value};
use crate::compile::ids::ValueId;
use crate::compile::memories::MemorySet;
use crate::compile::traffic::Prices;
use crate::cost::Price;
use crate::program::padded;

/// The most tensors that are tried one by one in the near memory. Each costs a new schedule, and
/// they come busiest first, so later ones have less and less to gain.
pub(crate) const PROMOTIONS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Policy {
    /// Bytes of near memory.
    pub budget: u64,
    /// Bytes that a segment pays to go beyond, so that packing has room to spare where it can.
    pub soft_budget: u64,
    /// Whole tensors that are larger than this are far.
    pub threshold: u32,
    /// Values that are near all the same.
    pub promoted: [Option<ValueId>; PROMOTIONS],
    /// The memories that together count as the near one.
    pub near: MemorySet,
    pub near_price: Price,
    pub far_price: Price,
    pub prices: Prices,
}

impl Policy {
    /// One memory for everything, which never makes the core wait.
    pub(crate) const fn within(budget: u64) -> Self {
        Self {
            budget,
            soft_budget: budget,
            threshold: u32::MAX,
            promoted: [None; PROMOTIONS],
            near: MemorySet::ALL,
            near_price: Price::FREE,
            far_price: Price::FREE,
            prices: Prices::FREE,
        }
    }

    pub(crate) fn has_far_memory(&self) -> bool {
        self.threshold != u32::MAX
    }

    /// Whether a value is near while it is whole. A ring always is.
    pub(crate) fn is_near(&self, (id, value): (ValueId, &Value)) -> bool {
        match value.pin() {
            Some(memory) => self.near.contains(memory),
            None => value.bytes <= self.threshold || self.promoted.contains(&Some(id)),
        }
    }

    /// The near memory that a whole value takes.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn near_bytes(&self, value: (ValueId, &Value)) -> u64 {
        if value.1.needs_buffer() && self.is_near(value) { padded(value.1.bytes) } else { 0 }
    }

    /// The price of a whole value's bytes.
    #[cfg_attr(target_os = "none", inline(never))]
    pub(super) fn price_of(&self, value: (ValueId, &Value)) -> Price {
        match value.1.storage {
            Storage::Variable => self.prices.variables,
            _ if !value.1.is_in_arena() => Price::FREE,
            _ if self.is_near(value) => self.near_price,
            _ => self.far_price,
        }
    }
}
