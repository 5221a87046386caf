//! Addition and subtraction of `i8` values.

use super::{Core, limit};
use crate::fixed::Multiplier;
use crate::{AddJob, Fault};

const HEADROOM: u8 = 20;

/// Three runs of `len` bytes, at least one. The output may be either operand.
#[repr(C)]
pub(in crate::cortex_m) struct Addition {
    left: *const u8,
    right: *const u8,
    output: *mut u8,
    len: usize,
    /// At byte 16: those of the left operand, the right operand and the output.
    terms: [Term; 3],
    /// At byte 52: 1 or -1, for the right operand.
    sign: i32,
    min: i32,
    max: i32,
}

#[repr(C)]
struct Term {
    zero_point: i32,
    /// Not negative.
    mantissa: i32,
    /// To the right, from 1 to 31.
    shift: i32,
}

pub(in crate::cortex_m) fn int8<C: Core>(job: AddJob<'_>) -> Result<(), Fault> {
    job.check()?;
    let spec = job.spec;
    let term = |index: usize| {
        let (mantissa, shift) = match spec.multipliers[index] {
            // The larger operand is halved. Its low bits are clear, so this gives the same.
            Multiplier { mantissa: 0x4000_0000, shift: 0 } if index < 2 => (i32::MAX, -1),
            Multiplier { mantissa, shift } => (mantissa, shift),
        };
        let zero_point = i8::try_from(spec.zero_points[index]).ok()?.into();
        (mantissa >= 0 && (-31..0).contains(&shift)).then(|| Term {
            zero_point,
            mantissa,
            shift: -shift,
        })
    };
    let usual = spec.headroom == HEADROOM && !job.output.is_empty();
    let (true, Some(left), Some(right), Some(sum)) = (usual, term(0), term(1), term(2)) else {
        return crate::add::int8(job);
    };
    let output = job.output.as_mut_ptr();
    let addition = Addition {
        left: job.left.map_or(output.cast_const(), <[u8]>::as_ptr),
        right: job.right.map_or(output.cast_const(), <[u8]>::as_ptr),
        output,
        len: job.output.len(),
        terms: [left, right, sum],
        sign: if spec.subtracts == 0 { 1 } else { -1 },
        min: spec.clamp.min.into(),
        max: spec.clamp.max.into(),
    };
    // SAFETY: the job's check has matched the lengths.
    unsafe { C::add(&addition) };
    if !C::CLAMPS {
        limit(job.output, spec.clamp);
    }
    Ok(())
}
