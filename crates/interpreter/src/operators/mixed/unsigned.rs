//! Convolutions, dense layers and SOFTMAX in the `uint8` scheme of the first converters.

use arenite_kernels::ops::mixed::{self, Unsigned};
use arenite_kernels::ops::softmax::Softmax8;
use arenite_kernels::ops::{elementwise, walk};
use arenite_kernels::{Arithmetic, Backend, Clamp, ConvSpec, DenseSpec, Precision};
use arenite_model::Builtin;
use arenite_model::TensorType::{Int32, Uint8};
use bytemuck::{Pod, Zeroable};

use super::layer::{self, Taps, Tiles};
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::{Allowance, KernelNeeds};
use crate::operators::conv::{self, Convolution, Finish, Types};
use crate::operators::declare::{Memory, kernels};
use crate::operators::weighted::{self, Operands, Rules};
use crate::operators::{checks, dense};
use crate::problem::Refusal;

type Bytes = Tiles<1, 1>;

kernels! {
    ConvUint8 = 180, [], |spec: ConvSpec, band, backend| {
        let tiling = Bytes::of_conv(spec, band.allowance);
        layer::each_job(spec, band, [1, 1], |job| {
            let scheme = Unsigned::new(&spec.arithmetic(), &job.constants);
            mixed::convolve((backend, &scheme), job, tiling)
        })
    }, memory: Bytes;
    TransposedUint8 = 181, [], |spec: ConvSpec, band, backend| {
        let tiling = Bytes::of_conv(spec, band.allowance);
        layer::each_job(spec, band, [1, 1], |job| {
            let scheme = Unsigned::new(&spec.arithmetic(), &job.constants);
            mixed::convolve_transposed((backend, &scheme), job, tiling)
        })
    }, memory: Bytes;
    DepthwiseUint8 = 182, [], |spec: ConvSpec, band| {
        layer::each_job(spec, band, [1, 1], |job| {
            mixed::depthwise(&Unsigned::new(&spec.arithmetic(), &job.constants), job)
        })
    }, memory: Taps;
    DenseUint8 = 183, [], |spec: DenseSpec, band, backend| {
        let scheme = Unsigned::new(&spec.arithmetic(), &weighted::constants(&band.inputs)?);
        Bytes::dense(spec, band, (backend, &scheme))
    }, memory: Bytes;

    /// With the top bits flipped, it is that of `int8`.
    SoftmaxUint8 = 184, [], |p: Logits, band| {
        let signed = walk::part_mut(core::mem::take(&mut band.scratch), 0, p.len as usize)?;
        band.each_run(|[input], output, _| {
            for (input, output) in walk::lines((input, signed.len()), (output, signed.len()))? {
                elementwise::map(input, signed, |x: u8| x ^ 0x80)?;
                p.softmax.softmax::<i8>(&[], signed, output)?;
            }
            output.iter_mut().for_each(|share| *share ^= 0x80);
            Ok(())
        })
    }, memory: Logits;
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Logits {
    len: u32,
    softmax: Softmax8,
}

impl Memory<Self> for Logits {
    fn needs<B: Backend>(logits: &Self, _: Allowance, _: &B) -> Result<KernelNeeds, u32> {
        Ok(KernelNeeds { scratch: logits.len, ..KernelNeeds::default() })
    }
}

struct Uint8Layer;

impl Types for Uint8Layer {
    const FINISH: Option<Finish> = Some(finish_conv);

    /// It describes the layer as if the top bit of every byte were flipped.
    fn arithmetic(operands: &Operands<'_>, rules: Rules) -> Lowered<Arithmetic> {
        let flipped = |tensor: &Tensor<'_>| {
            tensor.require_type(Uint8)?;
            tensor.affine().map(|affine| (affine.scale, (affine.zero - 128) as i8))
        };
        let Operands { input, weights, bias, output } = operands;
        let (from, filter, to) = (flipped(input)?, flipped(weights)?, flipped(output)?);
        operands.channels(rules)?;
        let (min, max) = weighted::unsigned_clamp(rules.activation, output)?.integer_bounds();
        let arithmetic = Arithmetic::new(Precision::Int8, false)
            .with_input(from.0, from.1)
            .with_weight_zero_point(filter.1)
            .with_output(to.0, to.1)
            .with_clamp(Clamp::new(min as i16 - 128, max as i16 - 128));
        if let Some(bias) = bias {
            bias.require_type(Int32)?;
            operands.check_bias(bias, &arithmetic)?;
        }
        Ok(arithmetic)
    }
}

fn finish_conv<'a>(cx: &mut Lowering<'a>, layer: &Convolution<'_, 'a>) -> Lowered {
    let step = match cx.operator.builtin() {
        Builtin::CONV_2D => cx.step::<ConvUint8>(layer.spec),
        Builtin::DEPTHWISE_CONV_2D => cx.step::<DepthwiseUint8>(layer.spec),
        _ => cx.step::<TransposedUint8>(layer.spec),
    };
    let Operands { weights, output, .. } = layer.operands;
    layer::conv_inputs(step, layer, layer.image.into(), weights).writes(output)
}

pub(crate) fn lower_conv(cx: &mut Lowering<'_>) -> Lowered {
    conv::lower_as::<Uint8Layer>(cx)
}

pub(crate) fn lower_depthwise(cx: &mut Lowering<'_>) -> Lowered {
    conv::lower_depthwise_as::<Uint8Layer>(cx)
}

pub(crate) fn lower_transposed(cx: &mut Lowering<'_>) -> Lowered {
    conv::lower_transposed_as::<Uint8Layer>(cx)
}

pub(crate) fn lower_dense(cx: &mut Lowering<'_>) -> Lowered {
    let (operands, spec) = &dense::read::<Uint8Layer>(cx, 1)?;
    layer::finish_dense(cx.step::<DenseUint8>(spec), operands, spec)
}

pub(crate) fn lower_softmax(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::alike(cx, 1)?;
    checks::fixed_quantization(output, 256.0, 0)?;
    let beta = cx.options().get(0, 0.0f32);
    Refusal::form("its beta is negative or not a number")
        .unless(beta >= 0.0 && beta.is_finite())?;
    let len = input.shape().last().copied().unwrap_or(1);
    let logits = Logits { len, softmax: Softmax8::new(input.affine()?.scale, beta) };
    cx.step::<SoftmaxUint8>(&logits).rows(input.rows()).same_rows(input).writes(output)
}
