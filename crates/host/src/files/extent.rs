//! How many inputs an array or a file holds.

use crate::error::{FileError, refuse};
use crate::values::axes;

/// How many inferences there are inputs for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// One, with no axis to say so.
    One,
    /// This many, along one more leading axis.
    Sequence(u64),
    /// This many, along an axis that takes the place of the input's leading 1.
    Batch(u64),
}

impl Extent {
    /// That of an array of the shape `given`, for an input of `shape`. Axes of length 1 change no
    /// order, so they may be missing or added.
    ///
    /// # Errors
    /// If the array is neither one such input nor several.
    pub fn of_array(given: &[u64], shape: &[u64]) -> Result<Self, FileError> {
        match given {
            [length, each @ ..] if each == shape => return Ok(Self::Sequence(*length)),
            _ if axes(given) == axes(shape) => return Ok(Self::One),
            [length, each @ ..] if axes(each) == axes(shape) => return Ok(Self::Batch(*length)),
            _ => {}
        }
        let [count, each] =
            [given, shape].map(|shape| shape.iter().copied().fold(1, u64::saturating_mul));
        let cure = match count.checked_div(each).filter(|_| count.is_multiple_of(each)) {
            Some(1) => format!("transpose or reshape it to {shape:?}"),
            Some(length @ 2..) => {
                format!("transpose or reshape it to {:?}", [&[length], shape].concat())
            }
            _ => "pass an array of that shape".into(),
        };
        refuse!(
            "it has the shape {given:?}, and the input takes {shape:?}, or a sequence of those along \
             a leading axis; {cure}"
        )
    }

    /// The length of the leading axis, if there is one.
    pub fn sequence(self) -> Option<u64> {
        match self {
            Self::One => None,
            Self::Sequence(length) | Self::Batch(length) => Some(length),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Extent;

    #[test]
    fn an_array_may_lack_axes_of_one_and_never_swap_others() {
        for (given, extent) in [
            (&[1, 4, 6, 1][..], Some(Extent::One)),
            (&[4, 6], Some(Extent::One)),
            (&[1, 1, 4, 6, 1], Some(Extent::Sequence(1))),
            (&[9, 1, 4, 6, 1], Some(Extent::Sequence(9))),
            (&[9, 4, 6, 1], Some(Extent::Batch(9))),
            (&[4, 4, 6], Some(Extent::Batch(4))),
            (&[1, 6, 4, 1], None),
            (&[9, 24], None),
        ] {
            assert_eq!(Extent::of_array(given, &[1, 4, 6, 1]).ok(), extent, "{given:?}");
        }
    }
}
