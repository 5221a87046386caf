//! SOFTMAX and LOG_SOFTMAX of one line of logits.

use bytemuck::{Pod, Zeroable};

use super::elementwise::{map, values};
use super::number::{Integer, greater};
use super::transcendental::{exp, log, reciprocal};
use crate::fixed::rounding_shift_right;
use crate::multiplier::Multiplier;
use crate::{Fault, Unaligned};

/// Both operators for int8 logits, each taken as its gap below the greatest.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Softmax8 {
    to_q5: Multiplier,
    /// Wider gaps count for nothing.
    radius: u8,
}

impl Softmax8 {
    pub fn new(scale: f32, beta: f32) -> Self {
        let factor = f64::from(beta) * f64::from(scale) * f64::from(1 << 26);
        let to_q5 = Multiplier::new(factor.min(i32::MAX.into()));
        Self { to_q5, radius: u8::saturate((31 << 26) >> to_q5.shift.clamp(0, 31)) }
    }

    /// The length of the table that [`Self::tabulate`] fills.
    pub fn table_bytes(self) -> usize {
        size_of::<i32>() * (usize::from(self.radius) + 1)
    }

    /// Works out the exponential of every gap once, for tensors with many logits.
    pub fn tabulate(self, table: &mut [u8]) {
        for (entry, gap) in Unaligned::slice_mut(table).iter_mut().zip(0..=u8::MAX) {
            entry.set(self.exponential(gap));
        }
    }

    fn exponential(self, gap: u8) -> i32 {
        if gap > self.radius { 0 } else { exp(self.to_q5.apply(-i32::from(gap)), 5) }
    }

    /// The greatest logit, and the sum of the exponentials in Q12.
    #[inline(always)]
    fn survey(logits: &[u8], exponential: impl Fn(u8) -> i32) -> (i8, u64) {
        let top = values(logits).fold(i8::MIN, i8::max);
        let terms = values(logits).map(|x: i8| exponential(top.wrapping_sub(x) as u8));
        (top, terms.map(|term| u64::from((term as u32).wrapping_add(1 << 11) >> 12)).sum())
    }

    /// Probabilities that fill the range of `T`. The table may be empty.
    #[inline]
    pub fn softmax<T: Integer>(
        self,
        table: &[u8],
        logits: &[u8],
        out: &mut [u8],
    ) -> Result<(), Fault> {
        match Unaligned::<i32>::slice(table) {
            [] => Self::shares::<T>(logits, out, |gap| self.exponential(gap)),
            table => Self::shares::<T>(logits, out, |gap| {
                table.get(usize::from(gap)).map_or(0, Unaligned::get)
            }),
        }
    }

    #[inline(always)]
    fn shares<T: Integer>(
        logits: &[u8],
        out: &mut [u8],
        exponential: impl Fn(u8) -> i32 + Copy,
    ) -> Result<(), Fault> {
        let (top, sum) = Self::survey(logits, exponential);
        // Thousands of near-equal logits outgrow Q12, where TFLM stops.
        let excess = 33u32.saturating_sub(sum.leading_zeros());
        let (inverse, shift) = reciprocal((sum >> excess) as i32, 12 + excess as i32);
        let shift = (shift + 31 - 8 * size_of::<T>() as i32).clamp(1, 32);
        // Nothing is negative, so both roundings are one term of the product.
        let rounding = (1 << 30) + (1 << (30 + shift));
        map(logits, out, |x: i8| {
            let term = exponential(top.wrapping_sub(x) as u8) as u32;
            let product = (u64::from(inverse as u32) * u64::from(term)).wrapping_add(rounding);
            let steps = (product >> 32) as u32 >> (shift - 1);
            T::wrap(steps.min((T::MAX - T::MIN) as u32) as i32 + T::MIN)
        })
    }

    /// Logarithms of probabilities, in steps of 1/16 below 127.
    pub fn log_softmax(self, logits: &[u8], out: &mut [u8]) -> Result<(), Fault> {
        let (top, sum) = Self::survey(logits, |gap| self.exponential(gap));
        let excess = 33u32.saturating_sub(sum.leading_zeros());
        let ln_2 = (core::f64::consts::LN_2 * (1 << 26) as f64) as i32;
        let log_sum =
            log((sum >> excess) as i32).saturating_add(ln_2.saturating_mul(excess as i32));
        // TFLM also cuts off where this difference would overflow; the output is at its end there.
        map(logits, out, |x| match top.abs_diff(x) {
            gap if gap > self.radius => i8::MIN,
            gap => {
                let difference = self.to_q5.apply(-i32::from(gap)).saturating_sub(log_sum);
                i8::saturate(rounding_shift_right(difference, 22) + 127)
            }
        })
    }
}

/// SOFTMAX for int16, through two interpolated tables.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Softmax16 {
    /// To steps of which 65535 make 10.
    to_table: Multiplier,
}

type Curve = [Unaligned<i16>; 513];

impl Softmax16 {
    /// The length of the tables that [`Self::tabulate`] fills.
    pub const TABLE_BYTES: usize = 2 * size_of::<Curve>();

    pub fn new(scale: f32, beta: f32) -> Self {
        Self { to_table: Multiplier::new(f64::from(scale) * f64::from(beta) / (10.0 / 65535.0)) }
    }

    /// Samples `e^x` from -10 to 0, and `1 / (1 + x)` from 0 to 1.
    pub fn tabulate(tables: &mut [u8]) -> Result<(), Fault> {
        let [exponential, inverse] = Unaligned::slice_mut(tables).as_chunks_mut().0 else {
            return Err(Fault::Shape);
        };
        let span = |width: f32| width / 65535.0 * 65535.0;
        sample(exponential, -span(10.0), span(10.0), libm::expf);
        sample(inverse, 0.0, span(1.0), |x| 1.0 / (1.0 + x));
        Ok(())
    }

    pub fn softmax(self, tables: &[u8], logits: &[u8], out: &mut [u8]) -> Result<(), Fault> {
        let [exponential, inverse] = Unaligned::slice(tables).as_chunks().0 else {
            return Err(Fault::Shape);
        };
        let top = values(logits).fold(i16::MIN, i16::max);
        map(logits, out, |x: i16| {
            look_up(exponential, self.to_table.apply(x.above(top)).saturating_add(32767))
        })?;
        let sum: u64 = values::<i16>(out).map(|term| term.max(0) as u64).sum();

        // The sum is (1 + fraction) * 2^magnitude.
        let magnitude = sum.max(2).ilog2();
        let fraction = (((sum << (63 - magnitude) >> 46) + 1) >> 1) as i32 - (1 << 16);
        let factor = i64::from(look_up(inverse, fraction - (1 << 15)));
        for term in Unaligned::<i16>::slice_mut(out) {
            let share = (((i64::from(term.get()) * factor) >> (magnitude - 1)) + 1) >> 1;
            term.set(share.clamp(0, 32767) as i16);
        }
        Ok(())
    }
}

/// Fills a curve in Q0. Each point is moved by half the error at the middle of the next chord.
fn sample(curve: &mut Curve, start: f32, span: f32, function: fn(f32) -> f32) {
    use libm::roundf;
    const UNIT: f32 = 2.0 / 65535.0;
    let level = |x| function(x) * (65536.0 / (UNIT * 32767.0 + UNIT * 32768.0));
    let step = span / 512.0;
    let at = |index: usize| start + index as f32 * step;
    for (index, point) in curve.iter_mut().enumerate() {
        let here = roundf(level(at(index)));
        let chord = roundf((here + level(at(index + 1))) / 2.0);
        let error = if index == 512 { 0.0 } else { chord - roundf(level(at(index) + step / 2.0)) };
        point.set((here - roundf(error / 2.0)) as i16);
    }
}

#[inline]
fn look_up(curve: &Curve, x: i32) -> i16 {
    let position = usize::from(i16::saturate(x) as u16 ^ 0x8000);
    let [low, high] = [0, 1].map(|next| i32::from(curve[(position >> 7) + next].get()));
    (low + (((high - low) * (position & 127) as i32 + 64) >> 7)) as i16
}

pub fn softmax_f32(beta: f32, logits: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let top = values(logits).fold(f32::MIN, greater);
    map(logits, out, |x: f32| libm::expf((x - top) * beta))?;
    let sum: f32 = values::<f32>(out).sum();
    Unaligned::<f32>::slice_mut(out).iter_mut().for_each(|term| term.set(term.get() / sum));
    Ok(())
}

pub fn log_softmax_f32(logits: &[u8], out: &mut [u8]) -> Result<(), Fault> {
    let top = values(logits).fold(f32::MIN, greater);
    let log_sum = libm::logf(values(logits).map(|x: f32| libm::expf(x - top)).sum());
    map(logits, out, |x: f32| x - top - log_sum)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thousands_of_equal_logits_share_evenly() {
        let (softmax, logits) = (Softmax8::new(0.1, 1.0), [7; 8192]);
        let mut wide = [0; 2 * 8192];
        softmax.softmax::<i16>(&[], &logits, &mut wide).unwrap();
        assert!(values::<i16>(&wide).all(|share| share == i16::MIN + 8));
        let mut narrow = [0; 8192];
        softmax.softmax::<i8>(&[], &logits, &mut narrow).unwrap();
        assert!(values::<i8>(&narrow).all(|share| share == i8::MIN));
        // 16 * ln(8192) is 144.2.
        softmax.log_softmax(&logits, &mut narrow).unwrap();
        assert!(values::<i8>(&narrow).all(|share| i32::from(share) == 127 - 144));
    }
}
