//! Dense layers.

use super::derived::Channels;
use super::project::{Inputs, Multiply, Outputs, Projection};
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

#[inline(always)]
pub(crate) fn dense<N: Multiply, G: Gemm + ?Sized>(
    gemm: &G,
    job: DenseJob<'_>,
) -> Result<(), Fault> {
    let rows = job.check(N::BYTES)?;
    let layer = projection::<N, G>(gemm, job.spec, &job.constants, job.derived)?;
    let inputs = Inputs { bytes: job.input, rows, depth: layer.depth, stride: layer.depth };
    let output = Outputs { bytes: job.output, stride: job.units.len() };
    N::project(&layer, inputs, job.units, output, job.scratch)
}
