//! Float layers that read `float16` weights where the model has them.
//!
//! The DEQUANTIZE that would widen them all stays, and is dropped later if nothing else reads it.

use arenite_kernels::ops::mixed::{self, Half};
use arenite_kernels::{ConvSpec, DenseSpec};
use arenite_model::{Builtin, TensorType};

use super::layer::{self, Tiles};
use crate::compile::{Lowered, Lowering, Tensor};
use crate::operators::conv::{self, Convolution, Finish, Types};
use crate::operators::declare::kernels;
use crate::operators::dense;
use crate::operators::weighted::{self, Operands};

type Patches = Tiles<4, 4>;
/// Rows of floats are multiplied where they lie.
type Rows = Tiles<0, 4>;

kernels! {
    HalfConv = 178, [], |spec: ConvSpec, band, backend| {
        let tiling = Patches::of_conv(spec, band.allowance);
        layer::each_job(spec, band, [4, 4], |job| {
            mixed::convolve((backend, &Half::new(&spec.arithmetic(), &job.constants)), job, tiling)
        })
    }, memory: Patches;
    HalfDense = 179, [], |spec: DenseSpec, band, backend| {
        let scheme = Half::new(&spec.arithmetic(), &weighted::constants(&band.inputs)?);
        Rows::dense(spec, band, (backend, &scheme))
    }, memory: Rows;
}

/// The weights of the present layer, if they are a `float16` constant. A dry run never finds them.
pub(crate) fn weights<'a>(cx: &mut Lowering<'a>) -> Option<Tensor<'a>> {
    let is_layer = matches!(cx.operator.builtin(), Builtin::CONV_2D | Builtin::FULLY_CONNECTED);
    let widened = cx.optional_input(1).filter(|it| is_layer && it.constant().is_none())?;
    cx.dequantized(&widened).filter(|stored| stored.element() == TensorType::Float16)
}

struct Halves;

impl Types for Halves {
    const FINISH: Option<Finish> = Some(finish_conv);
}

fn finish_conv<'a>(cx: &mut Lowering<'a>, layer: &Convolution<'_, 'a>) -> Lowered {
    let stored = weights(cx).ok_or(layer.operands.weights.wrong_type())?;
    let step = cx.step::<HalfConv>(layer.spec);
    layer::conv_inputs(step, layer, layer.image.into(), &stored).writes(&layer.operands.output)
}

/// A layer that has such [`weights`].
pub(crate) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    if cx.operator.builtin() == Builtin::CONV_2D {
        return conv::lower_as::<Halves>(cx);
    }
    let (operands, spec) = dense::read::<Halves>(cx, 1)?;
    let operands =
        Operands { weights: weights(cx).ok_or(operands.weights.wrong_type())?, ..operands };
    layer::finish_dense(cx.step::<HalfDense>(&spec), &operands, &spec)
}
