//! Addition and subtraction of `i8` and `i16` values.

use super::Core;
use super::operands::{Addition, Term};
use super::scaling::limit;
use crate::add::{HEADROOM_INT8, HEADROOM_INT16};
use crate::multiplier::Multiplier;
use crate::ops::number::Integer;
use crate::{AddJob, Fault};

pub(crate) fn add<C: Core, T: Integer>(job: AddJob<'_>) -> Result<(), Fault> {
    job.check()?;
    let (spec, is_narrow) = (job.spec, size_of::<T>() == 1);
    let term = |index: usize| {
        let (mantissa, shift) = match spec.multipliers[index] {
            // The larger operand is halved. Its low bits are clear, so this gives the same.
            Multiplier { mantissa: 0x4000_0000, shift: 0 } if index < 2 => (i32::MAX, -1),
            Multiplier { mantissa, shift } => (mantissa, shift),
        };
        let zero_point = i8::try_from(spec.zero_points[index]).ok()?.into();
        (mantissa >= 0 && (is_narrow || zero_point == 0) && (-31..0).contains(&shift))
            .then(|| Term { zero_point, mantissa, shift: -shift })
    };
    let is_aligned =
        |side: &[u8]| !C::PROFILE.adds_aligned || side.as_ptr().cast::<T>().is_aligned();
    let usual = spec.headroom == if is_narrow { HEADROOM_INT8 } else { HEADROOM_INT16 }
        && job.output.len() >= size_of::<T>()
        && is_aligned(job.output)
        && job.left.is_none_or(is_aligned)
        && job.right.is_none_or(is_aligned);
    let (true, Some(left), Some(right), Some(sum)) = (usual, term(0), term(1), term(2)) else {
        return crate::add::add::<T>(job);
    };
    let output = job.output.as_mut_ptr();
    let addition = Addition {
        left: job.left.map_or(output.cast_const(), <[u8]>::as_ptr),
        right: job.right.map_or(output.cast_const(), <[u8]>::as_ptr),
        output,
        len: job.output.len() / size_of::<T>(),
        terms: [left, right, sum],
        sign: if spec.subtracts == 0 { 1 } else { -1 },
        min: spec.clamp.min.into(),
        max: spec.clamp.max.into(),
    };
    // SAFETY: the job's check has matched the lengths.
    unsafe { C::add::<T>(&addition) };
    if !C::PROFILE.clamps {
        limit::<T>(job.output, spec.clamp);
    }
    Ok(())
}
