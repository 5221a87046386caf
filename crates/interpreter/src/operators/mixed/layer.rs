//! What the mixed convolutions and dense layers share.

use arenite_kernels::ops::mixed::{Projection, Scheme, Tiling, depthwise_scratch};
use arenite_kernels::{Backend, ConvJob, ConvSpec, DenseSpec, Fault, FilterBlock, Gemm, Layer};

use crate::compile::{Lowered, Slot, StepBuilder, Tensor};
use crate::cost::Profile;
use crate::kernel::{Allowance, Band, KernelNeeds};
use crate::operators::conv::Convolution;
use crate::operators::declare::Memory;
use crate::operators::spatial;
use crate::operators::weighted::{self, Operands};

/// What a layer needs that takes `scratch`, and `percent` of the time of the backend's own layer.
pub(super) fn needs(
    layer: Layer<'_>,
    scratch: usize,
    percent: u64,
    allowance: Allowance,
    backend: &impl Backend,
) -> Result<KernelNeeds, u32> {
    let scratch = scratch.try_into().unwrap_or(u32::MAX);
    if scratch > allowance.scratch_limit {
        return Err(scratch);
    }
    let cycles = backend.cycles(layer, weighted::budget(allowance));
    let profile = Profile::of_layer(layer, FilterBlock::WHOLE, cycles.each_band);
    let cycles = cycles.rows.saturating_mul(percent) / 100;
    Ok(KernelNeeds { scratch, cycles, profile, ..KernelNeeds::default() })
}

/// The tiles of a layer whose gathered values and staged weights have so many bytes.
pub(super) struct Tiles<const VALUE: usize, const WEIGHT: usize>;

impl<const VALUE: usize, const WEIGHT: usize> Tiles<VALUE, WEIGHT> {
    /// Staging weights and finishing sums apart from the product take this much, on a Cortex-M4.
    const PERCENT: u64 = if WEIGHT == 0 { 165 } else { 175 };

    pub(super) fn of_conv(spec: &ConvSpec, allowance: Allowance) -> Tiling {
        Tiling::of_conv(spec, [VALUE, WEIGHT], weighted::budget(allowance))
    }

    pub(super) fn of_dense(spec: &DenseSpec, allowance: Allowance) -> Tiling {
        Tiling::of_dense(spec, [VALUE, WEIGHT], weighted::budget(allowance))
    }

    /// A band of a dense layer.
    pub(super) fn dense(
        spec: &DenseSpec,
        band: &mut Band<'_>,
        multiplier: (&impl Gemm, &impl Scheme),
    ) -> Result<(), Fault> {
        let tiling = Self::of_dense(spec, band.allowance);
        let (mut projection, patches) =
            Projection::new(tiling, core::mem::take(&mut band.scratch))?;
        band.each_run(|[input], output, _| {
            projection.dense(multiplier, (input, patches), 0..spec.units(), output)
        })
    }
}

impl<const VALUE: usize, const WEIGHT: usize> Memory<ConvSpec> for Tiles<VALUE, WEIGHT> {
    fn needs<B: Backend>(
        spec: &ConvSpec,
        allowance: Allowance,
        backend: &B,
    ) -> Result<KernelNeeds, u32> {
        let scratch = Self::of_conv(spec, allowance).scratch();
        needs(Layer::Conv(spec), scratch, Self::PERCENT, allowance, backend)
    }
}

impl<const VALUE: usize, const WEIGHT: usize> Memory<DenseSpec> for Tiles<VALUE, WEIGHT> {
    fn needs<B: Backend>(
        spec: &DenseSpec,
        allowance: Allowance,
        backend: &B,
    ) -> Result<KernelNeeds, u32> {
        let scratch = Self::of_dense(spec, allowance).scratch();
        needs(Layer::Dense(spec), scratch, Self::PERCENT, allowance, backend)
    }
}

/// The memory of a depthwise convolution.
pub(super) struct Taps;

impl Memory<ConvSpec> for Taps {
    fn needs<B: Backend>(
        spec: &ConvSpec,
        allowance: Allowance,
        backend: &B,
    ) -> Result<KernelNeeds, u32> {
        /// Of the time of the backend's own layer, on a Cortex-M4.
        const PERCENT: u64 = 190;
        needs(Layer::Depthwise(spec), depthwise_scratch(spec), PERCENT, allowance, backend)
    }
}

/// Calls `kernel` for each job of a band whose input and output values have so many `bytes`.
#[inline(always)]
pub(super) fn each_job(
    spec: &ConvSpec,
    band: &mut Band<'_>,
    bytes: [usize; 2],
    kernel: impl Fn(ConvJob<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (constants, mut rows) = (weighted::constants(&band.inputs)?, band.rows.clone());
    let pixels = [spec.input_channels() * bytes[0], spec.output_channels() * bytes[1]];
    while !rows.is_empty() {
        let (from, to) = spatial::next_image(
            &band.inputs,
            &mut band.output,
            [&spec.y(), &spec.x()],
            pixels,
            &mut rows,
        )?;
        kernel(ConvJob::new(spec, constants, &[], from, to, band.scratch))?;
    }
    Ok(())
}

/// Gives the step of a convolution its rows, its image and its constants.
pub(super) fn conv_inputs<'s, 'a>(
    step: StepBuilder<'s, 'a>,
    layer: &Convolution<'_, 'a>,
    image: Slot,
    weights: &Tensor<'a>,
) -> StepBuilder<'s, 'a> {
    let (Operands { bias, output, .. }, (rows, window)) = (layer.operands, layer.rows);
    let work = u64::from(output.elements() / rows.max(1)) * layer.depth as u64;
    let step = step.rows(rows).work(work).window(image, window);
    step.whole(weights).optional(bias.as_ref()).scales(weights)
}

/// Ends the step of a dense layer.
pub(super) fn finish_dense(
    step: StepBuilder<'_, '_>,
    Operands { input, weights, bias, output }: &Operands<'_>,
    spec: &DenseSpec,
) -> Lowered {
    let rows = spec.rows() as u32;
    let parts = if rows.is_multiple_of(output.rows()) { output.rows() } else { rows.max(1) };
    let step = step.rows(parts).work(u64::from(weights.elements()) * u64::from(rows / parts));
    let step = if rows == 1 { step.whole(input) } else { step.same_rows(input) };
    step.whole(weights).optional(bias.as_ref()).scales(weights).writes(output)
}
