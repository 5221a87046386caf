//! Orders of weights that suit a backend's loops better than the model's own.

use crate::job::element;
use crate::{Constants, Layer, Precision};

/// How the `i8` weights of a layer lie in a slim file.
///
/// Each has a number that never changes, and can be undone. So a file that is packed for one backend
/// can be prepared again for any other.
///
/// ```
/// use arenite_kernels::Packing;
///
/// // Four filters of six weights.
/// let weights: [u8; 24] = core::array::from_fn(|at| at as u8);
/// let (mut packed, mut restored) = ([0; 32], [0; 24]);
/// assert_eq!(Packing::Paired.bytes(4, 6), packed.len());
/// Packing::Paired.pack(6, &weights, &mut packed);
/// Packing::Paired.unpack(6, &packed, &mut restored);
/// assert_eq!(restored, weights);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Packing {
    /// For cores that multiply halfwords. Two filters `a` and `b` share each `i16`, as `a + 256 b`.
    ///
    /// A loop multiplies by that number as it is, and by its low byte, which is `a`. The difference
    /// of the two sums is 256 times that of `b`, whose weights thus never have to be widened.
    ///
    /// Filters go in fours, `a` to `d`, and for those the depth goes in fours, `0` to `3`:
    ///
    /// ```text
    /// ab0 ab2 │ cd0 cd2 │ ab1 ab3 │ cd1 cd3
    /// ```
    ///
    /// If the depth is no multiple of four, the second four overlaps the first, which then has
    /// zeros for the values that they share.
    Paired,
    /// For cores that load only aligned vectors. Zeros fill each filter to a multiple of 16 bytes, so
    /// a loop can read it where it lies. Firmware has it only with the feature `esp32s3`.
    #[cfg(any(feature = "esp32s3", not(target_os = "none")))]
    Padded,
}

impl Packing {
    /// Its number in a file.
    pub const fn code(self) -> u8 {
        match self {
            Self::Paired => 1,
            #[cfg(any(feature = "esp32s3", not(target_os = "none")))]
            Self::Padded => 2,
        }
    }

    /// The one that has this number.
    pub const fn from_code(code: u8) -> Option<Self> {
        match code {
            1 => Some(Self::Paired),
            #[cfg(any(feature = "esp32s3", not(target_os = "none")))]
            2 => Some(Self::Padded),
            _ => None,
        }
    }

    /// How many filters lie together. A kernel computes all of them or none.
    pub const fn filters(self) -> usize {
        match self {
            Self::Paired => 4,
            #[cfg(any(feature = "esp32s3", not(target_os = "none")))]
            Self::Padded => 1,
        }
    }

    /// The size of the packed weights of so many `filters`.
    #[inline]
    pub const fn bytes(self, filters: usize, depth: usize) -> usize {
        match self {
            Self::Paired => filters.saturating_mul(depth.div_ceil(4)).saturating_mul(4),
            #[cfg(any(feature = "esp32s3", not(target_os = "none")))]
            Self::Padded => filters.saturating_mul(depth.div_ceil(16)).saturating_mul(16),
        }
    }

    /// Whether `layer` has a shape that can be packed.
    #[inline]
    pub fn fits(self, layer: Layer<'_>) -> bool {
        let arithmetic = layer.arithmetic();
        let mixes_all = match layer {
            Layer::Conv(spec) => spec.groups() == 1,
            Layer::Dense(_) => true,
            _ => false,
        };
        mixes_all
            && arithmetic.precision() == Precision::Int8
            && arithmetic.weight_zero_point() == 0
            && layer.channels().is_multiple_of(self.filters())
            && layer.depth() >= 4
    }

    /// Whether it [fits](Self::fits), and packed kernels then give the right answer for every input.
    /// The weights are in the model's order.
    pub fn suits(self, layer: Layer<'_>, constants: Constants<'_>) -> bool {
        let (arithmetic, depth) = (layer.arithmetic(), layer.depth());
        if !self.fits(layer) || constants.weights.len() != layer.channels() * depth {
            return false;
        }
        if self != Self::Paired {
            return true;
        }
        let inputs = [-128, 127].map(|end| i64::from(end - arithmetic.input_zero_point()));
        let filter = |index: usize| constants.weights[index * depth..][..depth].iter();
        (0..layer.channels()).all(|index| {
            let bias = i64::from(element::<i32>(constants.bias, index));
            let sums = filter(index).fold([bias; 2], |[least, most], &weight| {
                let [a, b] = inputs.map(|input| input * i64::from(weight as i8));
                [least + a.min(b), most + a.max(b)]
            });
            // The second of a pair has 24 bits for its sum, and the first doubles its own.
            let limit = if index % 2 == 1 { 1 << 23 } else { 1 << 30 };
            let shares_halfwords = (filter(index & !1).zip(filter(index | 1)))
                .all(|(&a, &b)| i16::try_from(pair(a, b)).is_ok());
            let multiplier = constants.multiplier(arithmetic, index);
            sums.iter().all(|sum| (-limit..limit).contains(sum))
                && shares_halfwords
                && multiplier.mantissa() > 0
                && multiplier.shift() < 0
        })
    }

    /// Fills `packed`, which has [`bytes`](Self::bytes), from the `weights` of a layer that it suits.
    /// Each filter has `depth` weights.
    pub fn pack(self, depth: usize, weights: &[u8], packed: &mut [u8]) {
        if self != Self::Paired {
            packed.fill(0);
            return copy_filters(depth, (weights, depth), (packed, self.bytes(1, depth)));
        }
        for (index, halfword) in packed.as_chunks_mut().0.iter_mut().enumerate() {
            let both = first_of_pair(depth, index)
                .map_or(0, |at| pair(element(weights, at), element(weights, at + depth)));
            *halfword = (both as i16).to_le_bytes();
        }
    }

    /// Undoes [`pack`](Self::pack).
    pub fn unpack(self, depth: usize, packed: &[u8], weights: &mut [u8]) {
        if self != Self::Paired {
            return copy_filters(depth, (packed, self.bytes(1, depth)), (weights, depth));
        }
        for (index, &[low, high]) in packed.as_chunks().0.iter().enumerate() {
            let both = first_of_pair(depth, index).and_then(|at| weights.get_mut(at..=at + depth));
            if let Some([a, .., b]) = both {
                (*a, *b) = (low, high.wrapping_add(low >> 7));
            }
        }
    }
}

/// Each side comes with the distance from a filter to the next, which is at least `depth`.
fn copy_filters(depth: usize, from: (&[u8], usize), to: (&mut [u8], usize)) {
    for (from, to) in from.0.chunks_exact(from.1.max(1)).zip(to.0.chunks_exact_mut(to.1.max(1))) {
        to[..depth].copy_from_slice(&from[..depth]);
    }
}

fn pair(a: u8, b: u8) -> i32 {
    i32::from(a as i8) + 256 * i32::from(b as i8)
}

/// The place in the model of the first weight in a halfword of [`Packing::Paired`], unless it is zero.
fn first_of_pair(depth: usize, halfword: usize) -> Option<usize> {
    let fours = depth.div_ceil(4);
    let (group, four) = ((halfword / 8).checked_div(fours)?, halfword / 8 % fours);
    let (filter, value) = (4 * group + (halfword & 2), (halfword & 1) * 2 + (halfword >> 2 & 1));
    let lead = depth - 4 * (fours - 1);
    let at =
        if four == 0 { (value < lead).then_some(value)? } else { lead + 4 * (four - 1) + value };
    Some(filter * depth + at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Arithmetic, DenseSpec};

    #[test]
    fn the_stored_order_never_changes() {
        let weights: [[i8; 5]; 4] =
            [[1, 2, 3, 4, 5], [1, 0, 0, 0, -1], [-1, -2, -3, -4, -5], [0, 2, 0, 0, 0]];
        let (weights, mut packed) = (bytemuck::bytes_of(&weights), [0i16; 16]);
        Packing::Paired.pack(5, weights, bytemuck::bytes_of_mut(&mut packed));
        assert_eq!(packed, [257, 0, -1, 0, 0, 0, 0, 0, 2, 4, 510, -4, 3, -251, -3, -5]);
        let mut restored = [0x55; 20];
        Packing::Paired.unpack(5, bytemuck::bytes_of(&packed), &mut restored);
        assert_eq!(restored, weights);
    }

    #[test]
    fn padding_is_zeros_after_each_filter() {
        let weights: [u8; 34] = core::array::from_fn(|at| 1 + at as u8);
        let (mut packed, mut restored) = ([0x55; 64], [0x55; 34]);
        assert_eq!([16, 17].map(|depth| Packing::Padded.bytes(2, depth)), [32, 64]);
        Packing::Padded.pack(17, &weights, &mut packed);
        assert_eq!(packed[..], [&weights[..17], &[0; 15], &weights[17..], &[0; 15]].concat());
        Packing::Padded.unpack(17, &packed, &mut restored);
        assert_eq!((restored, Packing::from_code(2)), (weights, Some(Packing::Padded)));
    }

    #[test]
    fn a_layer_suits_up_to_the_last_sum_that_fits() {
        let arithmetic = Arithmetic::new(Precision::Int8, false).with_input(1.0, -128);
        let spec = DenseSpec::new(1, 4, 4, arithmetic);
        let suits = |first: [i8; 2], bias: i32, scale: f32| {
            let (weights, bias) =
                ([[first[0], 0, 0, 0], [first[1], 0, 0, 0], [0; 4], [0; 4]], [0, bias, 0, 0]);
            let (weights, bias) = (bytemuck::bytes_of(&weights), bytemuck::bytes_of(&bias));
            Packing::Paired
                .suits(Layer::Dense(&spec), Constants::new(weights, bias, &scale.to_le_bytes()))
        };
        assert!(suits([0, 1], (1 << 23) - 256, 0.25) && !suits([0, 1], (1 << 23) - 255, 0.25));
        assert!(suits([0, -1], 255 - (1 << 23), 0.25) && !suits([0, -1], 254 - (1 << 23), 0.25));
        assert!(suits([0, -128], 0, 0.25) && !suits([-1, -128], 0, 0.25));
        assert!(suits([1, 1], 0, 0.49) && !suits([1, 1], 0, 0.5) && !suits([1, 1], 0, 0.0));
    }
}
