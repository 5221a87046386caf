//! The prices in a schedule's cost: an integer, the same on every host.
//!
//! The cost is the bytes moved in each memory times that memory's price, plus the bytes read from
//! the model times the model's price, plus [`BAND`] for every band.

use crate::limits;

/// What starting a band costs, in bytes moved at a price of 1.
pub(crate) const BAND: u64 = 256;

/// The price of moving a byte of a memory. Those that state none cost 1, 16, 32 and so on.
pub(crate) fn price(memory: usize, stated: Option<u32>) -> u32 {
    // An estimate of serial PSRAM beside internal SRAM.
    stated.unwrap_or(16 * memory as u32).clamp(1, limits::COST)
}

/// The price of reading a byte of the model, given the price of the dearest memory.
pub(crate) fn model_price(stated: Option<u32>, dearest: u32) -> u32 {
    stated.unwrap_or(dearest).min(limits::COST)
}
