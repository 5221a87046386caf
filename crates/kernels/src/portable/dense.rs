//! Dense layers.

use super::derived::Channels;
use super::project::{Inputs, Multiply, Outputs, Projection};
use crate::block::blocks;
use crate::{Constants, DenseJob, DenseSpec, Fault, Gemm, Layer};

#[inline(always)]
pub(crate) fn projection<'a, N: Multiply, G: Gemm + ?Sized>(
    gemm: &'a G,
    spec: &'a DenseSpec,
    constants: &'a Constants<'a>,
    derived: &'a [u8],
) -> Result<Projection<'a, G>, Fault> {
    let channels = Channels::new::<N>(Layer::Dense(spec), constants, derived)?;
    Ok(Projection { gemm, constants, channels, depth: spec.depth as usize, dense: true })
}

/// `PLAIN` is as for [`Projection::project`].
#[inline(always)]
pub(crate) fn dense<N: Multiply, G: Gemm + ?Sized, const PLAIN: bool>(
    gemm: &G,
    job: DenseJob<'_>,
) -> Result<(), Fault> {
    let rows = job.check(N::BYTES)?;
    let layer = projection::<N, G>(gemm, job.spec, &job.constants, job.derived)?;
    let inputs = Inputs { bytes: job.input, rows, depth: layer.depth, stride: layer.depth };
    let most = layer.filters_at_once(job.filters_at_once(rows));
    for units in blocks(job.units.clone(), usize::MAX, most) {
        let bytes = &mut job.output[(units.start - job.units.start) * N::BYTES..];
        layer.project::<N, PLAIN>(
            inputs,
            units,
            Outputs { bytes, stride: job.units.len() },
            job.scratch,
        )?;
    }
    Ok(())
}
