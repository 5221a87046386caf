use core::ops::Range;

use bytemuck::{Pod, Zeroable};

/// Which rows of an input each row of a step reads.
///
/// Row `j` reads `extent` rows from row `floor((j * numerator + shift) / denominator)`. Both ends
/// are clamped into the input, so a band is always handed at least one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Window {
    /// Rows of the whole input, as this step divides it.
    pub rows: u32,
    pub row_bytes: u32,
    pub numerator: u32,
    pub denominator: u32,
    pub shift: i32,
    pub extent: u32,
}

impl Window {
    /// Row `j` reads row `j` of an input of `rows` rows.
    pub(crate) fn same(rows: u32) -> Self {
        Self::sliding(rows, 1, 0, 1)
    }

    /// Row `j` reads `extent` rows from row `j * stride + shift`. Top padding is a negative shift.
    pub(crate) fn sliding(rows: u32, stride: u32, shift: i32, extent: u32) -> Self {
        Self::scaled(rows, (stride, 1), shift, extent)
    }

    /// Row `j` reads `extent` rows from row `floor((j * numerator + shift) / denominator)`.
    pub(crate) fn scaled(rows: u32, ratio: (u32, u32), shift: i32, extent: u32) -> Self {
        let (numerator, denominator) = ratio;
        Self { rows, row_bytes: 0, numerator, denominator, shift, extent }
    }

    /// The input rows that `band` reads. The band must not be empty.
    #[inline]
    pub(crate) fn reads(&self, band: Range<u32>) -> Range<u32> {
        let last = i64::from(self.rows.saturating_sub(1));
        let clamp = |row: i64| row.min(last).max(0) as u32;
        let bottom = self.top(band.end.saturating_sub(1)).saturating_add(self.extent.into());
        clamp(self.top(band.start))..clamp(bottom - 1) + 1
    }

    /// The most rows of a step whose input fits in `bytes`, if the window slides.
    #[inline]
    pub(crate) fn rows_within(&self, bytes: u32) -> u32 {
        let spare = (bytes / self.row_bytes.max(1)).checked_sub(self.extent);
        spare.map_or(0, |spare| spare / self.numerator.max(1) + 1)
    }

    /// The inverse: the bytes that hold the input of any `rows` rows in a row.
    pub(crate) fn bytes_under(&self, rows: u32) -> u32 {
        ((rows - 1) * self.numerator + self.extent) * self.row_bytes
    }

    #[inline]
    fn top(&self, row: u32) -> i64 {
        let scaled = i64::from(row).saturating_mul(self.numerator.into());
        let scaled = scaled.saturating_add(self.shift.into());
        match (i32::try_from(scaled), self.denominator as i32) {
            (_, 0 | 1) => scaled,
            // On a microcontroller, a wide division is a deep call into a library.
            (Ok(narrow), denominator @ 2..) => narrow.div_euclid(denominator).into(),
            _ => scaled.div_euclid(self.denominator.max(1).into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_rows_are_clamped_away() {
        let window = Window::sliding(7, 2, -1, 3);
        assert_eq!(window.reads(0..1), 0..2);
        assert_eq!(window.reads(1..3), 1..6);
        assert_eq!(window.reads(3..4), 5..7);
    }

    #[test]
    fn a_band_of_padding_alone_gets_the_nearest_row() {
        let window = Window::sliding(4, 1, -5, 2);
        assert_eq!(window.reads(0..2), 0..1);
        assert_eq!(window.reads(11..12), 3..4);
    }

    #[test]
    fn rows_past_32_bits_divide_alike() {
        for (ratio, shift) in [((2, 3), -4), ((2 << 29, 3 << 29), i32::MIN)] {
            assert_eq!(Window::scaled(99, ratio, shift, 2).reads(1..30), 0..20);
        }
    }

    #[test]
    fn a_buffer_holds_the_input_of_whole_rows() {
        let window = Window { row_bytes: 10, ..Window::sliding(40, 2, -1, 3) };
        assert_eq!([29, 30, 49, 50].map(|bytes| window.rows_within(bytes)), [0, 1, 1, 2]);
        assert_eq!([1, 2].map(|rows| window.bytes_under(rows)), [30, 50]);
    }

    #[test]
    fn upsampling_reads_each_row_twice() {
        let window = Window::scaled(3, (1, 2), 0, 1);
        assert_eq!(window.reads(2..4), 1..2);
        assert_eq!(window.reads(3..5), 1..3);
    }
}
