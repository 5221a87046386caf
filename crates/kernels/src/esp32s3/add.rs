//! Addition and subtraction of `i8` values.
//!
//! TFLM scales each operand and then their sum, in 32 bits and with two roundings each time. The vector
//! unit has no such product. But the result is all but a linear function of the operands, so the loop
//! computes a bound on either side of it. Where both round to one output, that output is TFLM's. The
//! few groups in which they do not are computed as TFLM does.

use super::loops;
use super::operands::Addition;
use crate::add::{self, HEADROOM_INT8};
use crate::{AddJob, AddSpec, Fault, Multiplier};

/// The bits of fraction in the factor of an operand, and in that of the unit.
const OPERAND_BITS: u32 = Addition::FRACTION - 8;
const UNIT_BITS: u32 = Addition::FRACTION - Addition::UNIT.ilog2();
/// Fewer values do not repay finding the factors. A broadcast may have only two in each job.
const MIN_VALUES: usize = 32;

/// The factors of an [`Addition`], if they fit.
fn factors(spec: &AddSpec) -> Option<[[i16; 4]; 2]> {
    let is_usual = |it: &Multiplier| it.mantissa >= 0 && (-31..=0).contains(&it.shift);
    let is_byte = |zero_point: &i16| i8::try_from(*zero_point).is_ok();
    let usual = spec.headroom == HEADROOM_INT8 && spec.multipliers.iter().all(is_usual);
    if !(usual && spec.zero_points.iter().all(is_byte)) {
        return None;
    }
    let ([left, right, sum], zero_points) = (spec.multipliers, spec.zero_points.map(i64::from));
    let factor = |side: Multiplier| {
        let shift = (62 - u32::from(HEADROOM_INT8) - OPERAND_BITS) as i32 - side.shift - sum.shift;
        (i64::from(side.mantissa) * i64::from(sum.mantissa)) >> shift.min(63)
    };
    let (left, right) = (factor(left), factor(right) * if spec.subtracts == 0 { 1 } else { -1 });
    let rounding = (2 * zero_points[2] + 1) << (OPERAND_BITS - 1);
    let constant = rounding - zero_points[0] * left - zero_points[1] * right;
    let constant = constant >> (OPERAND_BITS - UNIT_BITS);
    // Cutting the three factors short is off by less than ten of the unit's steps. TFLM's roundings
    // are off by less than four steps of the sum before its last shift.
    let margin = 10 + 1 + ((4 << UNIT_BITS) >> -sum.shift);
    let mut parts = [[0; 4]; 2];
    for (index, factor) in
        [left, right, constant - margin, constant + margin].into_iter().enumerate()
    {
        (parts[0][index], parts[1][index]) =
            (factor as i16 & 0x7fff, (factor >> 15).try_into().ok()?);
    }
    Some(parts)
}

pub(super) fn add(job: AddJob<'_>) -> Result<(), Fault> {
    if job.output.len() < MIN_VALUES {
        return add::int8(job);
    }
    job.check()?;
    let (spec, len, start) = (job.spec, job.output.len(), job.output.as_ptr().addr());
    let is_in_line = |side: Option<&[u8]>| {
        side.is_none_or(|side| (side.as_ptr().addr() ^ start).is_multiple_of(Addition::GROUP))
    };
    let bounds = i8::try_from(spec.clamp.min).ok().zip(i8::try_from(spec.clamp.max).ok());
    let (true, Some(factors), Some((min, max))) =
        (is_in_line(job.left) && is_in_line(job.right), factors(spec), bounds)
    else {
        return add::int8(job);
    };
    let (mut at, mut exact) = (0, start.wrapping_neg() % Addition::GROUP);
    while at < len {
        let end = len.min(at + exact);
        if at < end {
            let [left, right] = [job.left, job.right].map(|side| side.map(|side| &side[at..end]));
            add::int8(AddJob::new(spec, left, right, &mut job.output[at..end]))?;
        }
        let (groups, output) = ((len - end) / Addition::GROUP, job.output[end..].as_mut_ptr());
        let [left, right] = [job.left, job.right]
            .map(|side| side.map_or(output.cast_const(), |side| side[end..].as_ptr()));
        let addition =
            Addition { left, right, output, groups, factors, unit: Addition::UNIT, min, max };
        // SAFETY: all three have these groups, and are aligned alike.
        let left_over = if groups == 0 { 0 } else { unsafe { loops::add(&addition) } };
        (at, exact) = (end + (groups - left_over) * Addition::GROUP, Addition::GROUP);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Clamp;

    #[test]
    fn the_bounds_hold_every_exact_sum_and_seldom_differ() {
        let mut rng = fastrand::Rng::with_seed(19);
        let (mut sums, mut doubts) = (0, 0);
        for round in 0..60 {
            let scales = [(); 3].map(|()| 0.2 + rng.f32());
            let zero_points = [(); 3].map(|()| rng.i8(..).into());
            let make = if round % 2 == 0 { AddSpec::add } else { AddSpec::sub };
            let spec = make(1, scales, zero_points, Clamp::INT8);
            let [low, high] = factors(&spec).unwrap();
            let factor = |index: usize| (i64::from(high[index]) << 15) + i64::from(low[index]);
            for (a, b) in (-128..128).flat_map(|a| (-128..128).map(move |b| (a, b))) {
                let values = 256 * (i64::from(a) * factor(0) + i64::from(b) * factor(1));
                let [lower, upper] = [2, 3].map(|index| {
                    let sum = values + i64::from(Addition::UNIT) * factor(index);
                    (sum >> Addition::FRACTION).clamp(-128, 127) as i32
                });
                assert!((lower..=upper).contains(&spec.apply(a, b)), "{a} {b} {spec:?}");
                (sums, doubts) = (sums + 1, doubts + u32::from(lower != upper));
            }
        }
        assert!(0 < doubts && doubts < sums / 4000, "{doubts} of {sums}");
    }
}
