//! Hybrid layers: floats in and out, and `int8` weights.
//!
//! A dense layer quantizes each row as it comes. A convolution needs the range of a whole image:
//!
//! ```text
//! floats ─┬─ Fit ── a scale for each image ─┬───────────┐
//!         └───────────────────────────── Narrow ─ int8 ─ convolution ─▶ floats
//! ```

use arenite_kernels::ops::mixed::{self, Hybrid, Projection, Tiling};
use arenite_kernels::ops::number::Affine;
use arenite_kernels::ops::walk;
use arenite_kernels::{Arithmetic, Backend, Constants, ConvJob, ConvSpec, DenseSpec, Fault};
use arenite_kernels::{Layer, Precision, Rows, RowsMut, Unaligned};
use arenite_model::Builtin;
use arenite_model::TensorType::Float32;
use bytemuck::{Pod, Zeroable};

use super::layer::{self, Taps, Tiles};
use crate::compile::{Lowered, Lowering};
use crate::kernel::{Allowance, Band, KernelNeeds};
use crate::operators::batch_matmul::{self, Matmul};
use crate::operators::conv::{self, Convolution, Finish, Types};
use crate::operators::declare::{Memory, kernels};
use crate::operators::weighted::{self, Operands, Rules};
use crate::operators::{checks, dense};

type Patches = Tiles<1, 0>;

const AFFINE_BYTES: u32 = size_of::<Affine>() as u32;

kernels! {
    /// Its parameter is 1 for a quantization with a zero point. A row is an image.
    Fit = 185, [], |is_asymmetric: u8, band| {
        let images = band.inputs.rows(0)?;
        band.rows.clone().try_for_each(|image| {
            let affine = mixed::fit(images.row(image)?, *is_asymmetric != 0);
            walk::assign(bytemuck::bytes_of(&affine), band.output.row(image)?)
        })
    };
    Narrow = 186, [], |_: (), band| {
        let (floats, affines) = (band.inputs.rows(0)?, band.inputs.whole(1)?);
        band.rows.clone().try_for_each(|row| {
            mixed::quantize(floats.row(row)?, affine_of(affines, row)?, band.output.row(row)?)
        })
    };

    HybridConv = 187, [], |spec: ConvSpec, band, backend| {
        let tiling = Patches::of_conv(spec, band.allowance);
        each_image(spec, band, |scheme, job| mixed::convolve((backend, scheme), job, tiling))
    }, memory: Patches;
    HybridTransposed = 188, [], |spec: ConvSpec, band, backend| {
        let tiling = Patches::of_conv(spec, band.allowance);
        each_image(spec, band, |scheme, job| {
            mixed::convolve_transposed((backend, scheme), job, tiling)
        })
    }, memory: Patches;
    HybridDepthwise = 189, [], |spec: ConvSpec, band| {
        each_image(spec, band, |scheme, job| mixed::depthwise(scheme, job))
    }, memory: Taps;

    HybridDense = 190, [], |p: Dense, band, backend| {
        let scheme = Hybrid::new(&weighted::constants(&band.inputs)?, p.spec.arithmetic().clamp());
        let (mut projection, patch) = p.options.projection(&p.spec, band)?;
        let (gemm, units) = ((backend, p.options.is_asymmetric != 0), p.spec.units());
        band.each_run(|[input], output, _| {
            scheme.dense(gemm, (&mut projection, patch), 0..units, (input, output))
        })
    }, memory: Dense;
    HybridMatmul = 191, [], |p: Products, band, backend| {
        let (spec, gemm) = (&p.matmul.dense, (backend, p.options.is_asymmetric != 0));
        let (mut projection, patch) = p.options.projection(spec, band)?;
        let [left, right, scales] = band.inputs.three_from(0)?;
        let matrix = |whole, side, index, len| walk::nth(whole, p.matmul.source(side, index), len);
        let left_bytes = spec.rows().saturating_mul(spec.depth()).saturating_mul(4);
        band.rows.clone().try_for_each(|index| {
            let weights = matrix(right, 1, index, spec.units().saturating_mul(spec.depth()))?;
            let scheme = Hybrid::new(&Constants::new(weights, &[], scales), spec.arithmetic().clamp())
                .in_columns(if p.options.is_in_columns == 0 { 0 } else { spec.units() });
            let ends = (matrix(left, 0, index, left_bytes)?, band.output.row(index)?);
            scheme.dense(gemm, (&mut projection, patch), 0..spec.units(), ends)
        })
    }, memory: Products;
}

/// How a layer runs that quantizes one row at a time.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RowOptions {
    is_asymmetric: u16,
    /// The weights have a column for each unit, and so are staged.
    is_in_columns: u16,
}

impl RowOptions {
    fn tiling(self, spec: &DenseSpec, allowance: Allowance) -> Tiling {
        let row = DenseSpec::new(1, spec.depth() as u32, spec.units() as u32, spec.arithmetic());
        Tiling::of_dense(&row, [1, self.is_in_columns.min(1).into()], weighted::budget(allowance))
    }

    /// Takes the band's scratch.
    fn projection<'a>(
        self,
        spec: &DenseSpec,
        band: &mut Band<'a>,
    ) -> Result<(Projection<'a>, &'a mut [u8]), Fault> {
        Projection::new(self.tiling(spec, band.allowance), core::mem::take(&mut band.scratch))
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Dense {
    spec: DenseSpec,
    options: RowOptions,
}

impl Memory<Self> for Dense {
    fn needs<B: Backend>(
        Self { spec, options }: &Self,
        allowance: Allowance,
        backend: &B,
    ) -> Result<KernelNeeds, u32> {
        /// Of the time of the backend's own layer, on a Cortex-M4.
        const PERCENT: u64 = 130;
        let scratch = options.tiling(spec, allowance).scratch();
        layer::needs(Layer::Dense(spec), scratch, PERCENT, allowance, backend)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Products {
    matmul: Matmul,
    options: RowOptions,
}

impl Memory<Self> for Products {
    fn needs<B: Backend>(
        &Self { matmul, options }: &Self,
        allowance: Allowance,
        backend: &B,
    ) -> Result<KernelNeeds, u32> {
        // The backend's cycles are those of only one matrix.
        let one = Dense::needs(&Dense { spec: matmul.dense, options }, allowance, backend)?;
        Ok(KernelNeeds { scratch: one.scratch, ..KernelNeeds::default() })
    }
}

/// That of the image which a row belongs to. With several images, each is one row.
fn affine_of(affines: &[u8], row: usize) -> Result<Affine, Fault> {
    let affines = Unaligned::<Affine>::slice(affines);
    affines.get(if affines.len() == 1 { 0 } else { row }).map(Unaligned::get).ok_or(Fault::Shape)
}

/// Calls `kernel` for each image of a band.
#[inline(always)]
fn each_image(
    spec: &ConvSpec,
    band: &mut Band<'_>,
    kernel: impl Fn(&Hybrid<'_>, ConvJob<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let (constants, affines) = (weighted::constants(&band.inputs)?, band.inputs.whole(4)?);
    let (scheme, mut rows) =
        (Hybrid::new(&constants, spec.arithmetic().clamp()), band.rows.clone());
    while let Some(row) = rows.next() {
        let input = band.inputs.rows(0)?;
        let (from, to) = if affines.len() == size_of::<Affine>() {
            rows.start = rows.end;
            (input, band.output.reborrow())
        } else {
            let to = RowsMut::whole(band.output.row(row)?, spec.y().output());
            (Rows::whole(input.row(row)?, spec.y().input()), to)
        };
        let job = ConvJob::new(spec, constants, &[], from, to, band.scratch);
        kernel(&scheme.reading(affine_of(affines, row)?), job)?;
    }
    Ok(())
}

struct HybridLayer;

impl Types for HybridLayer {
    const FINISH: Option<Finish> = Some(finish_conv);

    /// Its precision is that of the products, and its clamp is for floats.
    fn arithmetic(operands: &Operands<'_>, rules: Rules) -> Lowered<Arithmetic> {
        let Operands { input, weights, bias, output } = operands;
        [input].into_iter().chain(bias).try_for_each(|floats| floats.require_type(Float32))?;
        operands.channels(rules)?;
        checks::hybrid_scales(weights, rules.channel_axis)?;
        let clamp = weighted::clamp(rules.activation, output)?;
        Ok(Arithmetic::new(Precision::Int8, false).with_clamp(clamp))
    }
}

fn finish_conv<'a>(cx: &mut Lowering<'a>, layer: &Convolution<'_, 'a>) -> Lowered {
    let (Operands { weights, output, .. }, image) = (layer.operands, layer.image);
    let ([images, ..], builtin) = (image.dimensions::<4>()?, cx.operator.builtin());
    // LiteRT gives the input no zero point only in a plain convolution whose scales are all equal.
    let scales = weights.quantization().scales();
    let is_asymmetric = builtin != Builtin::CONV_2D
        || layer.spec.groups() != 1
        || scales.iter().any(|scale| Some(scale) != scales.get(0));

    // The image and its rows depend on earlier steps.
    cx.look_back();
    let fit = cx.step::<Fit>(&is_asymmetric.into()).rows(images).same_rows(image);
    let fit = fit.work((image.elements() / images.max(1)).into());
    let affines = fit.writes_temporary(images.saturating_mul(AFFINE_BYTES))?;
    cx.look_back();
    let narrow = cx.step::<Narrow>(&()).rows(layer.rows.1.rows).same_rows(image);
    let narrowed = narrow.whole(affines).writes_temporary(image.elements())?;
    cx.look_back();
    let step = match builtin {
        Builtin::CONV_2D => cx.step::<HybridConv>(layer.spec),
        Builtin::DEPTHWISE_CONV_2D => cx.step::<HybridDepthwise>(layer.spec),
        _ => cx.step::<HybridTransposed>(layer.spec),
    };
    layer::conv_inputs(step, layer, narrowed, weights).whole(affines).writes(output)
}

pub(crate) fn lower_conv(cx: &mut Lowering<'_>) -> Lowered {
    conv::lower_as::<HybridLayer>(cx)
}

pub(crate) fn lower_depthwise(cx: &mut Lowering<'_>) -> Lowered {
    conv::lower_depthwise_as::<HybridLayer>(cx)
}

pub(crate) fn lower_transposed(cx: &mut Lowering<'_>) -> Lowered {
    conv::lower_transposed_as::<HybridLayer>(cx)
}

pub(crate) fn lower_dense(cx: &mut Lowering<'_>) -> Lowered {
    let (operands, spec) = &dense::read::<HybridLayer>(cx, 1)?;
    let options = RowOptions { is_asymmetric: cx.options().get(3, false).into(), is_in_columns: 0 };
    layer::finish_dense(cx.step::<HybridDense>(&Dense { spec: *spec, options }), operands, spec)
}

pub(crate) fn lower_matmul(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(2..=2, 1)?;
    let tensors @ [left, right, output] = &[cx.input(0)?, cx.input(1)?, cx.output(0)?];
    left.require_type(Float32)?;
    let arithmetic =
        Arithmetic::new(Precision::Int8, false).with_clamp(weighted::clamp(0, output)?);
    let (matmul, [flips_left, is_in_columns]) = Matmul::read(cx, tensors, arithmetic)?;
    checks::hybrid_scales(right, right.shape().len() - if is_in_columns { 1 } else { 2 })?;
    let options = RowOptions {
        is_asymmetric: cx.options().get(2, false).into(),
        is_in_columns: is_in_columns.into(),
    };
    let left = batch_matmul::arrange(cx, left, flips_left)?;
    let step = matmul.divide(cx.step::<HybridMatmul>(&Products { matmul, options }), output);
    step.whole(left).whole(right).scales(right).writes(output)
}
