//! Places a job's buffers in a board's free RAM.

use std::ops::Range;

use anyhow::{Context, Result};

use crate::protocol::{GUARD, Span};

pub(crate) struct Layout(pub Vec<Range<u32>>);

impl Layout {
    /// Takes bytes and a guard from the first bank that has them, on a 16-byte boundary.
    pub(crate) fn take(&mut self, what: &str, bytes: u64) -> Result<Span> {
        let needed = bytes.saturating_add(u64::from(GUARD) + 15) & !15;
        let most = self.0.iter().map(|bank| bank.len()).max().unwrap_or(0);
        let bank =
            self.0.iter_mut().find(|bank| bank.len() as u64 >= needed).with_context(|| {
                let most = most.saturating_sub(GUARD as usize);
                format!(
                    "{what} takes {bytes} bytes, and the board has at most {most} left in one piece"
                )
            })?;
        let address = bank.start;
        bank.start += needed as u32;
        Ok(Span { address, bytes: bytes as u32 })
    }

    /// The same, at an odd address that differs with the size.
    pub(crate) fn take_odd(&mut self, what: &str, bytes: u64) -> Result<Span> {
        let skew = (bytes % 7 * 2 + 1) as u32;
        let span = self.take(what, bytes + u64::from(skew))?;
        Ok(Span { address: span.address + skew, bytes: span.bytes - skew })
    }
}

#[test]
fn spans_are_aligned_guarded_and_spill_to_the_next_bank() {
    let mut layout = Layout(vec![0x100..0x140, 0x1000..0x1100]);
    let mut address = |bytes| layout.take("it", bytes).map(|span| span.address).ok();
    assert_eq!([1, 17, 16, 1000].map(&mut address), [Some(0x100), Some(0x1000), Some(0x120), None]);
    assert_eq!(address(u64::MAX), None);
    let Span { address, bytes } = layout.take_odd("it", 8).unwrap();
    assert_eq!((address, bytes), (0x1033, 8));
}
