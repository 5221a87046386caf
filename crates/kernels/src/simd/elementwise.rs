//! Tables, addition and pooling.

use super::vector::{Ending, Vector, WIDEST};
use crate::pool::{Reduction, pool_in_blocks};
use crate::{AddJob, Fault, PoolJob, add, portable};

pub(super) fn lookup<V: Vector>(v: V, table: &[u8; 256], values: &mut [u8]) {
    let (whole, rest) = values.split_at_mut(values.len() / V::BYTES * V::BYTES);
    v.enter(
        #[inline(always)]
        || {
            let table = v.table(table);
            for bytes in whole.chunks_exact_mut(V::BYTES) {
                v.write(bytes, v.lookup(&table, v.read(bytes)));
            }
        },
    );
    portable::lookup(table, rest);
}

pub(super) fn add<V: Vector>(v: V, job: AddJob<'_>) -> Result<(), Fault> {
    job.check()?;
    let spec = job.spec;
    let (Ok(zero_point), 20) = (i8::try_from(spec.zero_points[2]), spec.headroom) else {
        return add::int8(job);
    };
    let ending = Ending::new(zero_point, spec.clamp);
    v.enter(
        #[inline(always)]
        || {
            let mut scales = [v.scale(v.splat(0), v.splat(0)); 3];
            for (scale, multiplier) in scales.iter_mut().zip(spec.multipliers) {
                *scale =
                    v.scale(v.splat(multiplier.mantissa), v.splat(multiplier.shift.clamp(-31, 31)));
            }
            for (index, output) in job.output.chunks_mut(V::BYTES).enumerate() {
                let mut sums = [v.splat(0); 4];
                for (side, operand) in [job.left, job.right].into_iter().enumerate() {
                    let (mut padded, sign) =
                        ([0; WIDEST], if side == 1 && spec.subtracts != 0 { -1 } else { 1 });
                    let mut bytes =
                        operand.map_or(&*output, |operand| &operand[index * V::BYTES..]);
                    if bytes.len() < V::BYTES {
                        padded[..bytes.len()].copy_from_slice(bytes);
                        bytes = &padded;
                    }
                    for (quarter, sum) in sums.iter_mut().enumerate() {
                        // SAFETY: `bytes` holds a whole register.
                        let values =
                            unsafe { v.load_as_i32(bytes.as_ptr().add(quarter * V::ISA.lanes)) };
                        let centred = v.add(values, v.splat(-i32::from(spec.zero_points[side])));
                        let scaled = v.rescale(v.mul(centred, v.splat(1 << 20)), &scales[side]);
                        *sum = v.add(*sum, v.mul(scaled, v.splat(sign)));
                    }
                }
                for sum in &mut sums {
                    *sum = v.rescale(*sum, &scales[2]);
                }
                v.write(output, v.narrow(sums, ending));
            }
        },
    );
    Ok(())
}

/// The portable loops vectorise well, given the instructions and a block that fits the channels.
pub(super) fn pool<V: Vector, R: Reduction<i8>>(v: V, job: PoolJob<'_>) -> Result<(), Fault> {
    match job.spec.channels {
        32.. => v.enter(
            #[inline(always)]
            || pool_in_blocks::<i8, R, 32>(job),
        ),
        16.. => v.enter(
            #[inline(always)]
            || pool_in_blocks::<i8, R, 16>(job),
        ),
        8.. => v.enter(
            #[inline(always)]
            || pool_in_blocks::<i8, R, 8>(job),
        ),
        _ => crate::pool::pool::<i8, R>(job),
    }
}
