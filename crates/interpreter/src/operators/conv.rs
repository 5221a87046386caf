//! CONV_2D, DEPTHWISE_CONV_2D and TRANSPOSE_CONV.

use core::ops::Range;

use arenite_kernels::{Arithmetic, Axis, ConvJob, ConvSpec, Fault, Layer};
use arenite_model::TensorType;

use super::declare::kernels;
use super::packed;
use super::spatial::{self, Sliding};
use super::weighted::{self, LayerKind, Operands, Rules, typed_step};
use crate::compile::{Lowered, Lowering, StepBuilder, Tensor};
use crate::kernel::Band;
use crate::problem::Refusal;
use crate::program::Window;

kernels! {
    ConvInt8 = 10, [Int8], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.conv_int8(job))
    }, memory: Conv;
    ConvInt16 = 11, [Int16], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.conv_int16(job))
    }, memory: Conv;
    ConvFloat = 12, [Float32], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.conv_float(job))
    }, memory: Conv;

    PackedConv = 240, [Int8], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.conv_packed(job))
    }, memory: Conv;

    DepthwiseInt8 = 13, [Int8], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.depthwise_int8(job))
    }, memory: Depthwise;
    DepthwiseInt16 = 14, [Int16], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.depthwise_int16(job))
    }, memory: Depthwise;
    DepthwiseFloat = 15, [Float32], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.depthwise_float(job))
    }, memory: Depthwise;

    TransposedInt8 = 16, [Int8], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.transposed_conv_int8(job))
    }, memory: TransposedConv;
    TransposedInt16 = 17, [Int16], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.transposed_conv_int16(job))
    }, memory: TransposedConv;
    TransposedFloat = 18, [Float32], |spec: ConvSpec, band, backend| {
        run(spec, band, |job| backend.transposed_conv_float(job))
    }, memory: TransposedConv;
}

struct Conv;

impl LayerKind<ConvSpec> for Conv {
    fn layer(spec: &ConvSpec) -> Layer<'_> {
        Layer::Conv(spec)
    }
}

struct Depthwise;

impl LayerKind<ConvSpec> for Depthwise {
    fn layer(spec: &ConvSpec) -> Layer<'_> {
        Layer::Depthwise(spec)
    }
}

struct TransposedConv;

impl LayerKind<ConvSpec> for TransposedConv {
    fn layer(spec: &ConvSpec) -> Layer<'_> {
        Layer::TransposedConv(spec)
    }
}

#[inline(always)]
fn run(
    spec: &ConvSpec,
    band: &mut Band<'_>,
    kernel: impl Fn(ConvJob<'_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut rows = band.rows.clone();
    while !rows.is_empty() {
        next_job(spec, band, &mut rows).and_then(&kernel)?;
    }
    Ok(())
}

// Its frame is gone before the kernel runs.
#[inline(never)]
fn next_job<'b>(
    spec: &'b ConvSpec,
    band: &'b mut Band<'_>,
    rows: &mut Range<usize>,
) -> Result<ConvJob<'b>, Fault> {
    let (constants, block) = (weighted::constants(&band.inputs)?, band.filter_block());
    let value_bytes = spec.arithmetic().precision().value_bytes();
    let pixels = [spec.input_channels(), spec.output_channels()].map(|n| n * value_bytes);
    let (from, to) = if band.carry.is_empty() {
        spatial::next_image(&band.inputs, &mut band.output, [&spec.y(), &spec.x()], pixels, rows)
    } else {
        Band::fetch(&band.inputs, &mut band.output, band.carry, rows)
    }?;
    let mut job = ConvJob::new(spec, constants, band.derived, from, to, band.scratch);
    job.block = block;
    Ok(job)
}

/// Where a kind of convolution keeps its options and operands. Padding and strides come first in all.
struct Format {
    input: usize,
    weights: usize,
    activation: u8,
    dilation: Option<u8>,
    bias_type: Option<u8>,
    channel_axis: usize,
}

const PLAIN: Format = Format {
    input: 0,
    weights: 1,
    activation: 3,
    dilation: Some(4),
    bias_type: Some(6),
    channel_axis: 0,
};

/// A layer that is checked and laid over its image, and still needs its step.
pub(super) struct Convolution<'l, 'a> {
    pub operands: &'l Operands<'a>,
    pub spec: &'l ConvSpec,
    pub image: &'l Tensor<'a>,
    /// Those of the step, and what they read of the image.
    pub rows: (u32, Window),
    /// The multiply-adds of one output.
    pub depth: usize,
}

pub(super) type Finish = for<'a> fn(&mut Lowering<'a>, &Convolution<'_, 'a>) -> Lowered;

/// The types that a layer has. The defaults are for those that a backend runs.
pub(super) trait Types {
    /// What adds the step of a convolution instead.
    const FINISH: Option<Finish> = None;

    #[inline(always)]
    fn arithmetic(operands: &Operands<'_>, rules: Rules) -> Lowered<Arithmetic> {
        operands.arithmetic(rules)
    }
}

pub(super) struct Plain;

impl Types for Plain {}

/// A convolution whose windows are still to be laid over its images.
struct Draft<'a> {
    operands: Operands<'a>,
    rules: Rules,
    /// Along the height, then the width.
    sliding: [Sliding; 2],
    input: [u32; 4],
    filter: [u32; 4],
}

impl<'a> Draft<'a> {
    fn read(cx: &Lowering<'a>, format: &Format) -> Lowered<Self> {
        let bias = format.input.max(1) + 1;
        cx.arity(bias..=bias.max(format.weights) + 1, 1)?;
        let (input, weights) = (cx.input(format.input)?, cx.input(format.weights)?);
        let operands =
            Operands { input, weights, bias: cx.optional_input(bias), output: cx.output(0)? };
        let (options, filter) = (cx.options(), weights.dimensions::<4>()?);
        let sliding = [(filter[1], 1), (filter[2], 0)].map(|(filter, slot)| Sliding {
            padding: options.get(0, 0),
            filter: filter.into(),
            stride: options.get(1 + slot, 0),
            dilation: format.dilation.map_or(1, |first| options.get(first + slot, 1)),
        });
        let rules = Rules {
            activation: options.get(format.activation, 0),
            bias_type: format.bias_type.map_or(0, |slot| options.get(slot, 0)),
            channel_axis: format.channel_axis,
            asymmetric_weights: false,
        };
        Ok(Self { operands, rules, sliding, input: input.dimensions()?, filter })
    }

    fn spec<T: Types>(&self, y: Axis, x: Axis, groups: u32) -> Lowered<ConvSpec> {
        let (inputs, outputs) = (self.input[3], self.filter[self.rules.channel_axis]);
        self.operands.output.require_shape(&[
            self.input[0],
            y.output() as u32,
            x.output() as u32,
            outputs,
        ])?;
        let divides = groups > 0 && inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups);
        self.operands
            .weights
            .damaged("its channels do not match the input's")
            .unless(divides && inputs > 0)?;
        Refusal::limit("it has more than 65,535 channels").unless(inputs.max(outputs) <= 0xffff)?;
        let arithmetic = T::arithmetic(&self.operands, self.rules)?;
        Ok(ConvSpec::new(y, x, [inputs as u16, outputs as u16], arithmetic).grouped(groups as u16))
    }

    /// The layer and the image that it reads, which is the input of a PAD if one came before.
    fn forward<T: Types>(
        &self,
        cx: &mut Lowering<'a>,
        groups: u32,
    ) -> Lowered<(ConvSpec, Tensor<'a>)> {
        let [y, x] = [self.sliding[0].over(self.input[1])?, self.sliding[1].over(self.input[2])?];
        let spec = self.spec::<T>(y, x, groups)?;
        let (image, [top, bottom, left, right]) = cx.unpadded(&self.operands.input);
        let unpadded = |axis: Axis, before: u32, after: u32| {
            let input = (axis.input() as u32).saturating_sub(before + after);
            axis.with_input(input).with_padding(axis.padding() as u16 + before as u16)
        };
        let (y, x) = (unpadded(y, top, bottom), unpadded(x, left, right));
        let (mut y, mut x) = spatial::upright(cx, [y, x], &image, self.input[0]);
        if self.input[0] == 1 {
            (y, x) = spatial::following(cx, y, x, &image);
        }
        Ok((spec.with_axes(y, x), image))
    }

    fn laid<'l>(
        &'l self,
        spec: &'l ConvSpec,
        image: &'l Tensor<'a>,
        rows: (u32, Window),
        depth: usize,
    ) -> Convolution<'l, 'a> {
        Convolution { operands: &self.operands, spec, image, rows, depth }
    }

    fn finish(
        &self,
        step: StepBuilder<'_, 'a>,
        image: &Tensor<'a>,
        (rows, window): (u32, Window),
        depth: usize,
    ) -> Lowered {
        let Operands { weights, bias, output, .. } = &self.operands;
        let work = u64::from(output.elements() / rows.max(1)) * depth as u64;
        let step = step.rows(rows).work(work);
        let slides = self.input[0] == 1 && window.denominator == 1;
        let step = if slides { step.fetchable(image, window) } else { step.window(image, window) };
        step.weights(Some(weights)).weights(bias.as_ref()).scales(weights).writes(output)
    }
}

pub(super) fn lower_as<T: Types>(cx: &mut Lowering<'_>) -> Lowered {
    let draft = Draft::read(cx, &PLAIN)?;
    let (inputs, depth) = (draft.input[3], draft.filter[3]);
    let groups = inputs.checked_div(depth).filter(|groups| groups * depth == inputs);
    let (spec, image) = draft.forward::<T>(cx, groups.unwrap_or(0))?;
    if let Some(finish) = T::FINISH {
        let rows = spatial::rows(&spec.y(), draft.input[0]);
        return finish(cx, &draft.laid(&spec, &image, rows, spec.patch_len()));
    }
    let step = typed_step!(cx, image, &spec, [ConvInt8, ConvInt16, ConvFloat]);
    draft.finish(step, &image, spatial::rows(&spec.y(), draft.input[0]), spec.patch_len())
}

pub(super) fn lower_packed(cx: &mut Lowering<'_>) -> Lowered {
    let mut draft = Draft::read(cx, &Format { weights: packed::DESCRIPTION, ..PLAIN })?;
    let (spec, image) = draft.forward::<Plain>(cx, (draft.filter[3] == draft.input[3]).into())?;
    draft.operands.weights = packed::weights(cx, Layer::Conv(&spec))?;
    let step = cx.step::<PackedConv>(&spec.packed());
    draft.finish(step, &image, spatial::rows(&spec.y(), draft.input[0]), spec.patch_len())
}

/// The option `depth_multiplier` is redundant, and some converters leave it zero.
pub(super) fn lower_depthwise_as<T: Types>(cx: &mut Lowering<'_>) -> Lowered {
    let format =
        Format { activation: 4, dilation: Some(5), bias_type: None, channel_axis: 3, ..PLAIN };
    let draft = Draft::read(cx, &format)?;
    let groups = if draft.filter[0] == 1 { draft.input[3] } else { 0 };
    let (spec, image) = draft.forward::<T>(cx, groups)?;
    if let Some(finish) = T::FINISH {
        let rows = spatial::rows(&spec.y(), draft.input[0]);
        return finish(cx, &draft.laid(&spec, &image, rows, spec.patch_len()));
    }
    let step = typed_step!(cx, image, &spec, [DepthwiseInt8, DepthwiseInt16, DepthwiseFloat]);
    draft.finish(step, &image, spatial::rows(&spec.y(), draft.input[0]), spec.patch_len())
}

/// The output's shape is in the file, so whatever computes the first input is dead.
pub(super) fn lower_transposed_as<T: Types>(cx: &mut Lowering<'_>) -> Lowered {
    let format = Format { input: 2, dilation: None, bias_type: Some(4), ..PLAIN };
    let draft = Draft::read(cx, &format)?;
    let (image, output) = (draft.operands.input, draft.operands.output.dimensions::<4>()?);
    // The padding is that of the convolution which this one undoes.
    let undone = |axis: usize| {
        let forward = draft.sliding[axis].over(output[axis + 1])?;
        let input = draft.input[axis + 1];
        image.form("it is empty or too large").unless((1..1 << 28).contains(&input))?;
        Refusal::limit("its stride times its output's length exceeds 536,870,912")
            .unless((output[axis + 1] as usize).saturating_mul(forward.stride()) <= 1 << 29)?;
        Ok(forward.with_input(input).with_output(output[axis + 1]))
    };
    let (y, x) = (undone(0)?, undone(1)?);
    let spec = draft.spec::<T>(y, x, (draft.filter[3] == draft.input[3]).into())?;
    let (mut rows, stride) = (spatial::rows(&y, draft.input[0]), y.stride() as u32);
    if draft.input[0] == 1 {
        // Row `j` reads back from input row `(j + padding) / stride`, one row for each tap it meets.
        let taps = (y.filter() as u32).div_ceil(stride);
        let shift = y.padding() as i32 - ((taps - 1) * stride) as i32;
        rows.1 = Window::scaled(y.input() as u32, (1, stride), shift, taps);
    }
    if let Some(finish) = T::FINISH {
        return finish(cx, &draft.laid(&spec, &image, rows, spec.patch_len()));
    }
    let step = typed_step!(cx, image, &spec, [TransposedInt8, TransposedInt16, TransposedFloat]);
    draft.finish(step, &image, rows, spec.patch_len().div_ceil(stride as usize * x.stride()))
}
