//! The user's code that an inference calls.

use core::ops::Range;

use crate::audit::Step;

/// Hears of every band that an inference computes, for timing operators with any clock.
pub trait Observer {
    /// Some rows of a step are about to be computed.
    fn begin(&mut self, step: Step<'_>, rows: Range<usize>) {
        let _ = (step, rows);
    }

    /// They are complete.
    fn end(&mut self, step: Step<'_>) {
        let _ = step;
    }
}

/// Brings constants into a faster memory, at the start of the segment that reads them.
pub trait Stager: Sync {
    /// Fills `to`, which is as long as `from`, before it returns.
    ///
    /// `to` starts on a line of the [cache](crate::Builder::cache), and on a 16-byte boundary if there
    /// is none. Nothing else lies in its last line, so you may invalidate all its lines after DMA.
    /// `from` may start anywhere. If it lies in RAM, its lines may be dirty: clean them before DMA.
    fn stage(&self, from: &[u8], to: &mut [u8]) {
        let _ = crate::kernel::copy(from, to);
    }
}
