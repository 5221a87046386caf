//! Functions of two `i8` values.

use super::vector::{Ending, Vector, WIDEST};
use crate::array::array;
use crate::fault::require;
use crate::multiplier::Multiplier;
use crate::ops::binary::Pairing;
use crate::{AddJob, AddSpec, Fault, add};

/// Computes a register of outputs from four registers of each operand, a value in each word.
trait Function<V: Vector> {
    fn apply(&self, v: V, left: [V::Reg; 4], right: [V::Reg; 4]) -> [V::Reg; 4];
}

/// Operands must be at least as long as the output. One that is `None` lies in it.
#[inline(always)]
fn zip<V: Vector>(
    v: V,
    function: &impl Function<V>,
    ending: Ending,
    operands: [Option<&[u8]>; 2],
    output: &mut [u8],
) {
    let mut tails = [[0; WIDEST]; 2];
    for (index, output) in output.chunks_mut(V::BYTES).enumerate() {
        let mut words = [[v.splat(0); 4]; 2];
        for side in 0..2 {
            let mut bytes = match operands[side] {
                Some(operand) => &operand[index * V::BYTES..],
                None => &*output,
            };
            if bytes.len() < V::BYTES {
                tails[side][..bytes.len()].copy_from_slice(bytes);
                bytes = &tails[side];
            }
            // SAFETY: `bytes` holds a whole register.
            words[side] =
                unsafe { array![|part| v.load_as_i32(bytes.as_ptr().add(part * V::ISA.lanes)); 4] };
        }
        v.write(output, v.narrow(function.apply(v, words[0], words[1]), ending));
    }
}

/// One multiplier for all lanes.
#[derive(Clone, Copy)]
struct Uniform<V: Vector>(V::Scale, bool);

impl<V: Vector> Uniform<V> {
    #[inline(always)]
    fn new(v: V, Multiplier { mantissa, shift }: Multiplier) -> Self {
        Self(v.scale(v.splat(mantissa), v.splat(shift.clamp(-31, 31))), shift < 0)
    }

    #[inline(always)]
    fn apply(&self, v: V, words: [V::Reg; 4]) -> [V::Reg; 4] {
        match self.1 {
            true => array![|part| v.reduce::<true>(words[part], &self.0); 4],
            false => array![|part| v.rescale(words[part], &self.0); 4],
        }
    }
}

struct Mul<V: Vector> {
    offsets: [V::Reg; 2],
    output: Uniform<V>,
}

impl<V: Vector> Function<V> for Mul<V> {
    #[inline(always)]
    fn apply(&self, v: V, left: [V::Reg; 4], right: [V::Reg; 4]) -> [V::Reg; 4] {
        let [a, b] = self.offsets;
        self.output.apply(v, array![|part| v.mul(v.add(left[part], a), v.add(right[part], b)); 4])
    }
}

/// Brings both operands to one scale, adds or subtracts them, perhaps squares that, and rescales.
struct Aligned<V: Vector, const SQUARED: bool> {
    offsets: [V::Reg; 2],
    headroom: V::Reg,
    sign: V::Reg,
    multipliers: [Uniform<V>; 3],
}

impl<V: Vector, const SQUARED: bool> Aligned<V, SQUARED> {
    #[inline(always)]
    fn new(v: V, spec: &AddSpec) -> Self {
        Self {
            offsets: array![|side| v.splat(-i32::from(spec.zero_points[side])); 2],
            headroom: v.splat(1 << (spec.headroom & 31)),
            sign: v.splat(if spec.subtracts == 0 { 1 } else { -1 }),
            multipliers: array![|index| Uniform::new(v, spec.multipliers[index]); 3],
        }
    }

    #[inline(always)]
    fn align(&self, v: V, side: usize, words: [V::Reg; 4]) -> [V::Reg; 4] {
        self.multipliers[side].apply(
            v,
            array![|part| v.mul(v.add(words[part], self.offsets[side]), self.headroom); 4],
        )
    }
}

impl<V: Vector, const SQUARED: bool> Function<V> for Aligned<V, SQUARED> {
    #[inline(always)]
    fn apply(&self, v: V, left: [V::Reg; 4], right: [V::Reg; 4]) -> [V::Reg; 4] {
        let (left, right) = (self.align(v, 0, left), self.align(v, 1, right));
        let sums = array![|part| v.add(left[part], v.mul(right[part], self.sign)); 4];
        self.multipliers[2]
            .apply(v, if SQUARED { array![|part| v.mul(sums[part], sums[part]); 4] } else { sums })
    }
}

/// An addition as `left * factors[0] + right * factors[1] + constant`, with `bits` of fraction.
///
/// That is within [`Self::MARGIN`] of what TFLM's three rescalings give before their last rounding.
/// So it rounds the same way unless it lies that close to a half, as about 1 in 4,000 do.
#[derive(Clone, Copy)]
struct Estimate {
    factors: [i32; 2],
    constant: i32,
    bits: i32,
}

impl Estimate {
    /// Each factor is off by at most a half, times an operand of at most 255. TFLM's three early
    /// roundings each move its sum by at most one, which is worth at most 4 here.
    const MARGIN: i32 = 255 + 3 * 4 + 1;

    fn new(spec: &AddSpec) -> Option<Self> {
        let [left, right, output] = spec.multipliers;
        let bits = 2i32.checked_sub(output.shift).filter(|bits| (14..=30).contains(bits))?;
        let mut estimate =
            Self { factors: [0; 2], constant: (1 << (bits - 1)) - Self::MARGIN, bits };
        for (side, input) in [left, right].into_iter().enumerate() {
            let zero_point = i8::try_from(spec.zero_points[side]).ok()?;
            let usable = spec.headroom == 20 && (-31..=0).contains(&input.shift);
            let product = u128::try_from(input.mantissa).ok().filter(|_| usable)?
                * u128::try_from(output.mantissa).ok()?;
            let factor = i32::try_from(((product >> (39 - input.shift)) + 1) >> 1)
                .ok()
                .filter(|&factor| factor <= 1 << 21)?;
            estimate.factors[side] =
                if side == 1 && spec.subtracts != 0 { -factor } else { factor };
            estimate.constant -= estimate.factors[side] * i32::from(zero_point);
        }
        Some(estimate)
    }
}

struct Add<'a>(Option<Estimate>, &'a AddSpec);

impl<V: Vector> Function<V> for Add<'_> {
    #[inline(always)]
    fn apply(&self, v: V, left: [V::Reg; 4], right: [V::Reg; 4]) -> [V::Reg; 4] {
        if let Some(Estimate { factors, constant, bits }) = self.0 {
            let (a, b, constant) = (v.splat(factors[0]), v.splat(factors[1]), v.splat(constant));
            let sums = array![|part| v.add(v.add(v.mul(left[part], a), v.mul(right[part], b)), constant); 4];
            let [a, b, c, d] = array![|part| v.and(sums[part], v.splat((1 << bits) - 1)); 4];
            let doubtful = v.splat(2 * Estimate::MARGIN - (1 << bits));
            if v.all_negative(v.add(v.max(v.max(a, b), v.max(c, d)), doubtful)) {
                return array![|part| v.shift_right(sums[part], v.splat(bits)); 4];
            }
        }
        core::hint::cold_path();
        Aligned::<V, false>::new(v, self.1).apply(v, left, right)
    }
}

pub(super) fn add<V: Vector>(v: V, job: AddJob<'_>) -> Result<(), Fault> {
    job.check()?;
    let spec = *job.spec;
    let Ok(zero_point) = i8::try_from(spec.zero_points[2]) else { return add::add::<i8>(job) };
    let (function, ending) =
        (Add(Estimate::new(&spec), &spec), Ending::new(zero_point, spec.clamp));
    v.enter(
        #[inline(always)]
        move || zip(v, &function, ending, [job.left, job.right], job.output),
    );
    Ok(())
}

pub(super) fn combine<V: Vector>(
    v: V,
    function: Pairing,
    inputs: [&[u8]; 2],
    output: &mut [u8],
) -> Result<(), Fault> {
    require(inputs[0].len().min(inputs[1].len()) >= output.len())?;
    let narrow = match function {
        Pairing::Mul(product) => product.output,
        Pairing::Squared(squared) => squared.output,
    };
    let Ok(zero_point) = i8::try_from(narrow.zero) else { return function.apply(inputs, output) };
    let (ending, operands) =
        (Ending::new(zero_point, narrow.clamp), [Some(inputs[0]), Some(inputs[1])]);
    v.enter(
        #[inline(always)]
        move || match function {
            Pairing::Mul(product) => {
                let zeros = product.zeros;
                let offsets = array![|side| v.splat(-i32::from(zeros[side])); 2];
                zip(
                    v,
                    &Mul { offsets, output: Uniform::new(v, narrow.multiplier) },
                    ending,
                    operands,
                    output,
                );
            }
            Pairing::Squared(squared) => {
                let ([a, b], [a_zero, b_zero]) = (squared.inputs.multipliers, squared.inputs.zeros);
                let difference = AddSpec {
                    multipliers: [a, b, narrow.multiplier],
                    zero_points: [a_zero, b_zero, narrow.zero],
                    clamp: narrow.clamp,
                    headroom: squared.inputs.headroom,
                    subtracts: 1,
                };
                zip(v, &Aligned::<V, true>::new(v, &difference), ending, operands, output);
            }
        },
    );
    Ok(())
}
