//! Copies the windows of a convolution into the rows of a matrix.

use crate::{ConvSpec, Fault, Rows};

/// The windows of one group of a convolution that has passed its check.
pub(crate) struct Windows<'a> {
    pub(crate) spec: &'a ConvSpec,
    pub(crate) input: &'a Rows<'a>,
    pub(crate) value_bytes: usize,
    pub(crate) group: usize,
    /// The byte that stands for padding.
    pub(crate) zero: u8,
}

impl Windows<'_> {
    /// Fills `patches`, `patch_bytes` each, for the outputs from column `x` of `row` onward.
    pub(crate) fn gather(
        &self,
        (mut row, mut x): (usize, usize),
        mut patches: &mut [u8],
        patch_bytes: usize,
    ) -> Result<(), Fault> {
        let width = self.spec.x.output as usize;
        while !patches.is_empty() {
            let in_row = patches.len().min((width - x).saturating_mul(patch_bytes));
            let (these, rest) = patches.split_at_mut(in_row);
            self.gather_in_row(row, x, these, patch_bytes)?;
            (row, x, patches) = (row + 1, 0, rest);
        }
        Ok(())
    }

    #[inline(always)]
    fn gather_in_row(
        &self,
        row: usize,
        first_x: usize,
        patches: &mut [u8],
        patch_bytes: usize,
    ) -> Result<(), Fault> {
        let spec = self.spec;
        let pixel = usize::from(spec.input_channels) * self.value_bytes;
        let tap = spec.group_channels().0 * self.value_bytes;
        let line = usize::from(spec.x.filter) * tap;
        let adjacent = tap == pixel && spec.x.dilation == 1;
        let (image, y) = spec.y.locate(row);
        for tap_y in 0..usize::from(spec.y.filter) {
            let input = spec.y.source(y, tap_y).map(|y| self.input.row(image.wrapping_add(y)));
            let input = input.transpose()?;
            let (mut x, mut start) = (first_x, tap_y * line);
            while start < patches.len() {
                let (target, this) = (&mut patches[start..][..line], x);
                (x, start) = (x + 1, start + patch_bytes);
                if let Some(input) = input
                    && adjacent
                    && spec.x.unpadded_run(this).is_some()
                {
                    target.copy_from_slice(&input[spec.x.origin(this) * pixel..][..line]);
                    continue;
                }
                let taps = spec.x.taps(this);
                if input.is_none() || taps.len() < usize::from(spec.x.filter) {
                    target.fill(self.zero);
                }
                let Some(input) = input else { continue };
                let run = if adjacent { taps.len().max(1) } else { 1 };
                for tap_x in taps.step_by(run) {
                    let from = spec.x.source(this, tap_x).unwrap_or(0) * pixel + self.group * tap;
                    target[tap_x * tap..][..run * tap].copy_from_slice(&input[from..][..run * tap]);
                }
            }
        }
        Ok(())
    }
}
