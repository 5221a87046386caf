//! The numbers in an output, and what they stand for.

use core::fmt::Debug;
use core::marker::PhantomData;

use crate::error::Error;
use crate::geometry::{Rect, Size};

/// The type of an output's elements: `u8`, `i8`, `i16` or `f32`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Element: Stored {}

pub(crate) trait Stored: Copy + Debug + PartialOrd + Into<f32> {
    const BYTES: usize = size_of::<Self>();
    const LOWEST: Self;

    /// The little-endian elements in `bytes`, which may lie at any address.
    fn all(bytes: &[u8]) -> impl Iterator<Item = Self>;

    fn write(self, bytes: &mut [u8]);

    /// A value that is below `level` by more than `level` can have been rounded, or else the lowest.
    fn just_below(level: f32) -> Self;

    /// Past the end, the lowest.
    fn at(bytes: &[u8], index: usize) -> Self {
        Self::all(bytes.get(index * Self::BYTES..).unwrap_or_default())
            .next()
            .unwrap_or(Self::LOWEST)
    }
}

macro_rules! element {
    ($type:ty, lowest: $lowest:expr, just_below: |$level:ident| $just_below:expr) => {
        impl Element for $type {}

        impl Stored for $type {
            const LOWEST: Self = $lowest;

            fn all(bytes: &[u8]) -> impl Iterator<Item = Self> {
                bytes.as_chunks().0.iter().copied().map(Self::from_le_bytes)
            }

            fn write(self, bytes: &mut [u8]) {
                if let Some(place) = bytes.first_chunk_mut() {
                    *place = self.to_le_bytes();
                }
            }

            fn just_below($level: f32) -> Self {
                $just_below
            }
        }
    };
}

element!(u8, lowest: u8::MIN, just_below: |level| (level - 1.0) as u8);
element!(i8, lowest: i8::MIN, just_below: |level| (level - 1.0) as i8);
element!(i16, lowest: i16::MIN, just_below: |level| (level - 1.0) as i16);
element!(f32, lowest: f32::NEG_INFINITY, just_below: |level| level - level.abs() / 1024.0);

/// What the numbers in an output stand for. Boxes are fractions of the input and scores go up to 1,
/// as Ultralytics exports them to `.tflite`, unless you say otherwise.
///
/// ```
/// use arenite_vision::{Encoding, Size};
///
/// // Seeed's SSCMA exports boxes in pixels, and scores in percent.
/// let encoding = Encoding::int8(1.85, -122).boxes_in_pixels(Size::new(192, 192)).scores_up_to(100.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding<E> {
    scale: f32,
    zero_point: f32,
    /// The real values of the input's full width and height, and of certainty.
    full_width: f32,
    full_height: f32,
    full_score: f32,
    element: PhantomData<E>,
}

impl Encoding<u8> {
    /// Each `u8` stands for `scale * (stored - zero_point)`.
    pub const fn uint8(scale: f32, zero_point: i32) -> Self {
        Self::new(scale, zero_point)
    }
}

impl Encoding<i8> {
    /// Each `i8` stands for `scale * (stored - zero_point)`.
    pub const fn int8(scale: f32, zero_point: i32) -> Self {
        Self::new(scale, zero_point)
    }
}

impl Encoding<i16> {
    /// Each little-endian `i16` stands for `scale * (stored - zero_point)`.
    pub const fn int16(scale: f32, zero_point: i32) -> Self {
        Self::new(scale, zero_point)
    }
}

impl Encoding<f32> {
    /// Each little-endian `f32` stands for itself.
    pub const fn float32() -> Self {
        Self::new(1.0, 0)
    }
}

impl<E: Element> Encoding<E> {
    const fn new(scale: f32, zero_point: i32) -> Self {
        let (zero_point, element) = (zero_point as f32, PhantomData);
        Self { scale, zero_point, full_width: 1.0, full_height: 1.0, full_score: 1.0, element }
    }

    /// Boxes are in pixels of an input of this size.
    #[must_use]
    pub const fn boxes_in_pixels(self, input: Size) -> Self {
        Self { full_width: input.width as f32, full_height: input.height as f32, ..self }
    }

    /// Certainty is `full_score`, and not 1.
    #[must_use]
    pub const fn scores_up_to(self, full_score: f32) -> Self {
        Self { full_score, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let factors = [self.scale, self.full_width, self.full_height, self.full_score];
        let is_sound = factors.iter().all(|&factor| factor > 0.0 && factor.is_finite());
        if is_sound { Ok(()) } else { Err(Error::Scale) }
    }

    /// No stored value below this one reaches `score`.
    pub(super) fn min_stored(&self, score: f32) -> E {
        E::just_below(score * self.full_score / self.scale + self.zero_point)
    }

    pub(super) fn score(&self, stored: E) -> f32 {
        self.real(stored) / self.full_score
    }

    /// The box with this centre, width and height.
    pub(super) fn rect(&self, stored: [E; 4]) -> Rect {
        let [x, y, width, height] = stored.map(|stored| self.real(stored));
        let across = |side: f32| (x + side * width) / self.full_width;
        let down = |side: f32| (y + side * height) / self.full_height;
        Rect::new(across(-0.5), down(-0.5), across(0.5), down(0.5))
    }

    fn real(&self, stored: E) -> f32 {
        self.scale * (stored.into() - self.zero_point)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_stored_value_stops_nothing_that_reaches_the_score_and_nearly_all_else() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let encoding = Encoding::int16(0.01 * random.f32() + 1e-5, random.i32(-99..99));
            let (encoding, stored) = (encoding.scores_up_to(random.f32() + 0.5), random.i16(..));
            let min_stored = encoding.min_stored(encoding.score(stored));
            assert!(
                (stored.saturating_sub(2)..=stored).contains(&min_stored),
                "{encoding:?} {stored}"
            );

            let (encoding, stored) = (Encoding::float32().scores_up_to(100.0), random.f32());
            assert!(encoding.min_stored(encoding.score(stored)) <= stored);
        }
    }
}
