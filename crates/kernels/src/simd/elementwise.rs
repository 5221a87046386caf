//! Tables and pooling.

use super::vector::Vector;
use crate::ops::pool::{Reduction, pool_in_blocks};
use crate::{Fault, PoolJob, portable};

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
        _ => crate::ops::pool::pool::<i8, R>(job),
    }
}
