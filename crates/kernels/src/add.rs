//! Addition and subtraction of quantized tensors.

use bytemuck::{Pod, Zeroable};

use crate::fault::require;
use crate::multiplier::Multiplier;
use crate::ops::number::Integer;
use crate::{Clamp, Fault, Unaligned};

/// The bits by which TFLM moves an operand to the left before it scales it.
pub(crate) const HEADROOM_INT8: u8 = 20;
pub(crate) const HEADROOM_INT16: u8 = 15;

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
        let headroom = if value_bytes == 1 { HEADROOM_INT8 } else { HEADROOM_INT16 };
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
        self.finish(rescale(0, left), rescale(1, right))
    }

    /// The stored output for two operands at the common scale.
    #[inline(always)]
    fn finish(&self, left: i32, right: i32) -> i32 {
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

/// Any addition, as its description says.
pub(crate) fn add<T: Integer>(job: AddJob<'_>) -> Result<(), Fault> {
    let spec = *job.spec;
    each_pair::<T>(job, |left, right| spec.apply(left, right))
}

/// An addition of `i8` values, whose operands are so small that they scale within 32 bits.
pub(crate) fn int8(job: AddJob<'_>) -> Result<(), Fault> {
    let spec = *job.spec;
    let (Some(left), Some(right)) = (Operand::new(&spec, 0), Operand::new(&spec, 1)) else {
        return add::<i8>(job);
    };
    each_pair::<i8>(job, |a, b| spec.finish(left.rescale(a), right.rescale(b)))
}

/// How an `i8` operand is brought to the common scale.
struct Operand {
    zero_point: i32,
    /// The bits of the mantissa that the headroom keeps whole, and the rest.
    high: i32,
    low: i32,
    /// To the right, and what rounds it for a value that is not negative.
    shift: u32,
    half: i32,
    /// All ones, unless there is no shift.
    rounds: i32,
}

impl Operand {
    const LOW_BITS: u8 = 31 - HEADROOM_INT8;

    #[inline(always)]
    fn new(spec: &AddSpec, side: usize) -> Option<Self> {
        let Multiplier { mantissa, shift } = spec.multipliers[side];
        let zero_point = i8::try_from(spec.zero_points[side]).ok()?.into();
        (spec.headroom == HEADROOM_INT8 && (-31..=0).contains(&shift)).then(|| Self {
            zero_point,
            high: mantissa >> Self::LOW_BITS,
            low: mantissa & ((1 << Self::LOW_BITS) - 1),
            shift: shift.unsigned_abs(),
            half: (1u32 << -shift >> 1) as i32,
            rounds: -i32::from(shift != 0),
        })
    }

    #[inline(always)]
    fn rescale(&self, value: i32) -> i32 {
        let centred = value - self.zero_point;
        let fraction = (centred * self.low + (1 << (Self::LOW_BITS - 1))) >> Self::LOW_BITS;
        let product = centred * self.high + fraction;
        (product + self.half + (product >> 31 & self.rounds)) >> self.shift
    }
}

#[inline(always)]
fn each_pair<T: Integer>(job: AddJob<'_>, apply: impl Fn(i32, i32) -> i32) -> Result<(), Fault> {
    job.check()?;
    let output = Unaligned::<T>::slice_mut(job.output);
    let [left, right] = [job.left, job.right].map(|side| side.map(Unaligned::<T>::slice));
    for (index, output) in output.iter_mut().enumerate() {
        let read =
            |side: Option<&[Unaligned<T>]>| side.map_or(output.get(), |side| side[index].get());
        output.set(T::wrap(apply(read(left).into(), read(right).into())));
    }
    Ok(())
}
