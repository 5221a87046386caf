//! Linear interpolation along one axis.

/// Positions have 32 fractional bits, so that rounding the step moves no pixel noticeably.
const ONE: u64 = 1 << 32;

/// The two neighbouring pixels of the picture that make one of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Taps {
    pub(super) first: u16,
    /// The same as `first` where that one alone counts.
    pub(super) second: u16,
    /// The share of `second`, in 65,536ths.
    weight: u16,
}

impl Taps {
    #[inline(always)]
    pub(super) fn blend(&self, first: u8, second: u8) -> u8 {
        let rise = (i32::from(second) - i32::from(first)) * i32::from(self.weight);
        (i32::from(first) + ((rise + 0x8000) >> 16)) as u8
    }
}

/// Lays the input's pixels over the picture's so that the outer edges meet, as OpenCV and
/// TensorFlow do.
#[derive(Clone, Copy, Debug)]
pub(super) struct Axis {
    start: u16,
    last: u16,
    /// The distance in the picture from one of the input's pixels to the next.
    step: u64,
}

impl Axis {
    /// `length` pixels from `start` become `scaled_length`. Neither length is 0.
    pub(super) fn new(start: u16, length: u16, scaled_length: u16) -> Self {
        let step = (u64::from(length) * ONE).div_ceil(scaled_length.max(1).into());
        Self { start, last: length - 1, step }
    }

    #[inline(always)]
    pub(super) fn taps(&self, scaled: u16) -> Taps {
        let centre = u64::from(scaled) * self.step + self.step / 2;
        let position = centre.saturating_sub(ONE / 2).min(u64::from(self.last) * ONE);
        let (first, weight) = (self.start + (position >> 32) as u16, (position >> 16) as u16);
        Taps { first, second: first + u16::from(weight != 0), weight }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taps(axis: Axis, scaled: u16) -> (u16, u16, u16) {
        let Taps { first, second, weight } = axis.taps(scaled);
        (first, second, weight)
    }

    #[test]
    fn pixels_lie_by_their_centres() {
        assert_eq!(taps(Axis::new(10, 4, 2), 1), (12, 13, 0x8000));
        let doubled = [0, 1, 2, 3].map(|scaled| taps(Axis::new(0, 2, 4), scaled));
        assert_eq!(doubled, [(0, 0, 0), (0, 1, 0x4000), (0, 1, 0xC000), (1, 1, 0)]);
    }

    #[test]
    fn the_largest_sizes_stay_in_range() {
        let most = u16::MAX;
        assert_eq!(taps(Axis::new(0, most, most), most - 1), (most - 1, most - 1, 0));
        assert_eq!(taps(Axis::new(0, most, 1), 0), (most / 2, most / 2, 0));
        assert_eq!(taps(Axis::new(most - 1, 1, most), most - 1), (most - 1, most - 1, 0));
    }
}
