//! Convolution of floats: the portable projection, over patches that the core's own loop gathers.

use super::{Core, patches};
use crate::number::Float;
use crate::portable::derived::Channels;
use crate::portable::project::{Inputs, Multiply, Outputs, Projection};
use crate::{ConvJob, Fault, Gemm, Layer};

pub(crate) fn conv<C: Core>(gemm: &impl Gemm, mut job: ConvJob<'_>) -> Result<(), Fault> {
    job.check(size_of::<f32>())?;
    let (spec, constants, depth) = (job.spec, &{ job.constants }, job.spec.patch_len());
    let channels = Channels::new::<Float>(Layer::Conv(spec), constants, job.derived)?;
    let layer = &Projection { gemm, constants, channels, depth, dense: false };
    patches::for_each::<C, f32>(&mut job, |units, patches, rows, bytes| {
        let inputs =
            Inputs { bytes: patches.bytes, rows, depth, stride: patches.step / size_of::<f32>() };
        Float::project(
            layer,
            inputs,
            units,
            Outputs { bytes, stride: spec.output_channels() },
            &mut [],
        )
    })
}
