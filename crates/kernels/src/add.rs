//! Addition and subtraction of quantized tensors.

use bytemuck::{Pod, Zeroable};

use crate::fault::require;
use crate::fixed::Multiplier;
use crate::ops::number::Integer;
use crate::{Clamp, Fault, Unaligned};

/// A quantized addition or subtraction. Each array holds the left operand, the right operand and
/// the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct AddSpec {
    pub(crate) multipliers: [Multiplier; 3],
    pub(crate) zero_points: [i16; 3],
    pub(crate) clamp: Clamp,
    pub(crate) headroom: u8,
    pub(crate) subtracts: u8,
}

impl AddSpec {
    /// `left + right`, for values of `value_bytes`: one or two.
    pub fn add(value_bytes: usize, scales: [f32; 3], zero_points: [i16; 3], clamp: Clamp) -> Self {
        let headroom = if value_bytes == 1 { 20 } else { 15 };
        let common = 2.0 * scales[0].max(scales[1]);
        let multipliers = [
            Multiplier::from_scales(scales[0], 1.0, common),
            Multiplier::from_scales(scales[1], 1.0, common),
            Multiplier::from_scales(common, 1.0 / (1 << headroom) as f32, scales[2]),
        ];
        Self { multipliers, zero_points, clamp, headroom, subtracts: 0 }
    }

    /// `left - right`, for values of `value_bytes`: one or two.
    pub fn sub(value_bytes: usize, scales: [f32; 3], zero_points: [i16; 3], clamp: Clamp) -> Self {
        Self { subtracts: 1, ..Self::add(value_bytes, scales, zero_points, clamp) }
    }

    /// The stored output for two stored operands.
    #[inline(always)]
    pub fn apply(&self, left: i32, right: i32) -> i32 {
        let rescale = |side: usize, value: i32| {
            let centred = value.wrapping_sub(self.zero_points[side].into());
            self.multipliers[side].apply(centred.wrapping_shl(self.headroom.into()))
        };
        let (left, right) = (rescale(0, left), rescale(1, right));
        let sum = left.wrapping_add(if self.subtracts == 0 { right } else { right.wrapping_neg() });
        self.clamp.integer(self.multipliers[2].apply(sum), self.zero_points[2].into())
    }
}

/// A run of an addition or subtraction of two tensors of one shape.
#[derive(Debug)]
#[non_exhaustive]
pub struct AddJob<'a> {
    /// The operation.
    pub spec: &'a AddSpec,
    /// The left operand, or `None` if `output` holds it.
    pub left: Option<&'a [u8]>,
    /// The right operand, or `None` if `output` holds it.
    pub right: Option<&'a [u8]>,
    /// The values to compute.
    pub output: &'a mut [u8],
}

impl<'a> AddJob<'a> {
    /// Gathers the operands. The kernel checks them.
    #[inline]
    pub fn new(
        spec: &'a AddSpec,
        left: Option<&'a [u8]>,
        right: Option<&'a [u8]>,
        output: &'a mut [u8],
    ) -> Self {
        Self { spec, left, right, output }
    }

    /// Checks that the operands are as long as the output.
    ///
    /// # Errors
    /// [`Fault::Shape`] otherwise.
    #[inline]
    pub fn check(&self) -> Result<(), Fault> {
        let fits = |side: Option<&[u8]>| side.is_none_or(|side| side.len() == self.output.len());
        require(fits(self.left) && fits(self.right))
    }
}

pub(crate) fn add<T: Integer>(job: AddJob<'_>) -> Result<(), Fault> {
    job.check()?;
    let (spec, output) = (*job.spec, Unaligned::<T>::slice_mut(job.output));
    let [left, right] = [job.left, job.right].map(|side| side.map(Unaligned::<T>::slice));
    for (index, output) in output.iter_mut().enumerate() {
        let [left, right] = [left, right].map(|side| side.and_then(|side| side.get(index)));
        let (left, right) = (left.unwrap_or(output).get(), right.unwrap_or(output).get());
        output.set(T::wrap(spec.apply(left.into(), right.into())));
    }
    Ok(())
}
