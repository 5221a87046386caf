//! What the layers with weights share: their types, their quantization, and their memory.

use arenite_kernels::ops::convert::quantize;
use arenite_kernels::{Arithmetic, Backend, Budget, Clamp, Constants, Fault, Layer, Precision};
use arenite_model::TensorType;

use super::checks;
use super::declare::Memory;
use crate::compile::{Lowered, Tensor};
use crate::cost::Profile;
use crate::kernel::{Allowance, Inputs, KernelNeeds};
use crate::problem::Refusal;

/// The tensors of a layer. A step takes them in this order, and then the scales of the weights.
pub(super) struct Operands<'a> {
    pub input: Tensor<'a>,
    pub weights: Tensor<'a>,
    pub bias: Option<Tensor<'a>>,
    pub output: Tensor<'a>,
}

/// The options that bear on a layer's arithmetic.
#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub activation: u8,
    /// The type of the sums, for a 16x8 layer that has no bias to show it.
    pub bias_type: u8,
    /// The axis of the weights along which the output channels lie.
    pub channel_axis: usize,
    /// Whether `int8` weights with one scale may have a zero point.
    pub asymmetric_weights: bool,
}

impl Operands<'_> {
    fn precision(&self, bias_type: u8) -> Lowered<Precision> {
        use TensorType::{Float32, Int4, Int8, Int16, Int32, Int64, Uint8};
        self.output.require_type(self.input.element())?;
        let narrow_sums = bias_type == Int32.code();
        match (self.input.element(), self.weights.element(), self.bias.map(|bias| bias.element())) {
            (Int8, Int8, None | Some(Int32)) => Ok(Precision::Int8),
            (Int8, Int4, None | Some(Int32)) => Ok(Precision::Int8Weights4),
            (Float32, Float32, None | Some(Float32)) => Ok(Precision::Float32),
            (Int16, Int8, Some(Int32)) => Ok(Precision::Int16Bias32),
            (Int16, Int8, None) if narrow_sums => Ok(Precision::Int16Bias32),
            (Int16, Int8, None | Some(Int64)) => Ok(Precision::Int16),
            (Float32, Int8, _) | (Uint8, ..) => Err(Refusal::TYPE_NOT_LINKED),
            _ => Err(self.weights.wrong_type()),
        }
    }

    /// The output channels, for each of which the bias must have a value.
    #[inline(always)]
    pub(super) fn channels(&self, rules: Rules) -> Lowered<u32> {
        let channels = self.weights.shape().get(rules.channel_axis).copied().unwrap_or(0);
        self.weights.form("it is empty").unless(self.weights.elements() != 0)?;
        if let Some(bias) = &self.bias {
            bias.damaged("it has not one value for each channel")
                .unless(bias.elements() == channels)?;
        }
        Ok(channels)
    }

    /// Checks the types and the quantization, once the shape of the weights is known to be right.
    pub(super) fn arithmetic(&self, rules: Rules) -> Lowered<Arithmetic> {
        let Self { input, weights, bias, output } = self;
        let precision = self.precision(rules.bias_type)?;
        let channels = self.channels(rules)?;
        let (quantization, quantized) = (weights.quantization(), precision != Precision::Float32);
        let (scales, zero_points) = (quantization.scales(), quantization.zero_points());
        let per_channel = quantized && scales.len() > 1;
        let mut arithmetic =
            Arithmetic::new(precision, per_channel).with_clamp(clamp(rules.activation, output)?);
        if !quantized {
            return Ok(arithmetic);
        }
        let (from, to) = (scale_and_zero_point(input)?, scale_and_zero_point(output)?);
        arithmetic = arithmetic.with_input(from.0, from.1).with_output(to.0, to.1);

        let along_channels = usize::try_from(quantization.dimension()) == Ok(rules.channel_axis);
        weights
            .misquantized("it has neither one scale nor one for each output channel")
            .unless(scales.len() == 1 || scales.len() == channels as usize && along_channels)?;
        // A channel whose weights are all zero may have a scale of zero.
        let usable = |scale: f32| scale.to_bits() < f32::INFINITY.to_bits();
        weights
            .misquantized("a scale is negative or not finite")
            .unless(scales.iter().all(usable))?;
        if zero_points.iter().any(|zero_point| zero_point != 0) {
            let allowed = rules.asymmetric_weights && !per_channel && precision.value_bytes() == 1;
            weights.misquantized("its zero point is not 0").unless(allowed)?;
            arithmetic = arithmetic.with_weight_zero_point(scale_and_zero_point(weights)?.1);
        }
        bias.map_or(Ok(()), |bias| self.check_bias(&bias, &arithmetic)).map(|()| arithmetic)
    }

    /// A bias is added to the sums as it is stored, so it must be in their units, unless it is zero.
    pub(super) fn check_bias(&self, bias: &Tensor<'_>, arithmetic: &Arithmetic) -> Lowered {
        let quantization = bias.quantization();
        let centred = quantization.zero_points().iter().all(|zero_point| zero_point == 0);
        bias.misquantized("its zero point is not 0").unless(centred)?;
        if bias.is_all_zero() {
            return Ok(());
        }
        // TFLM's own tolerance: 2% of an output step for each step of the bias.
        let tolerance = 0.02 * arithmetic.output_scale();
        let mut pairs =
            quantization.scales().iter().zip(self.weights.quantization().scales().iter());
        bias.misquantized("its scale is not the input's times the weights'").unless(
            pairs.all(|(bias, weight)| {
                (arithmetic.input_scale() * weight - bias).abs() <= tolerance
            }),
        )
    }
}

/// The quantization of an `int8` tensor, or of an `int16` one, which must be symmetric.
pub(super) fn scale_and_zero_point(tensor: &Tensor<'_>) -> Lowered<(f32, i8)> {
    let affine = checks::symmetric(tensor)?;
    let zero_point = i8::try_from(affine.zero).map_err(|_| tensor.wrong_type())?;
    Ok((affine.scale, zero_point))
}

/// The range to which a fused activation limits an output.
pub(super) fn clamp(activation: u8, output: &Tensor<'_>) -> Lowered<Clamp> {
    let (min, max) = match activation {
        0 => (None, None),
        1 => (Some(0), None),
        2 => (Some(-1), Some(1)),
        3 => (Some(0), Some(6)),
        _ => return Err(Refusal::form("its fused activation is not a ReLU")),
    };
    let whole = if output.element() == TensorType::Int8 { Clamp::INT8 } else { Clamp::NONE };
    let (least, greatest) = whole.integer_bounds();
    let is_quantized = matches!(output.element(), TensorType::Int8 | TensorType::Int16);
    let affine = is_quantized.then(|| output.affine()).transpose()?;
    let stored = |real: i16| {
        let Some(affine) = affine else { return real };
        let steps = libm::roundf(f32::from(real) / affine.scale) as i32;
        steps.saturating_add(affine.zero).max(least).min(greatest) as i16
    };
    Ok(Clamp::new(min.map_or(least as i16, stored), max.map_or(greatest as i16, stored)))
}

/// The same for a `uint8` output.
pub(super) fn unsigned_clamp(activation: u8, output: &Tensor<'_>) -> Lowered<Clamp> {
    let ((min, max), affine) = (clamp(activation, output)?.float_bounds(), output.affine()?);
    let [min, max] = [min, max].map(|real| quantize::<u8>(real, affine).into());
    Ok(Clamp::new(min, max))
}

#[inline]
pub(super) fn constants<'a>(inputs: &Inputs<'a>) -> Result<Constants<'a>, Fault> {
    let [weights, bias, scales] = inputs.three_from(1)?;
    Ok(Constants::new(weights, bias, scales))
}

pub(super) fn budget(allowance: Allowance) -> Budget {
    let budget = if allowance.frugal { Budget::FRUGAL } else { Budget::GENEROUS };
    // Sizes that a device could not count must not tempt a host either.
    budget.with_scratch_limit(allowance.scratch_limit.min(i32::MAX as u32) as usize)
}

fn needs<B: Backend>(
    layer: Layer<'_>,
    allowance: Allowance,
    backend: &B,
) -> Result<KernelNeeds, u32> {
    let needs = backend.needs(layer, budget(allowance));
    let [scratch, derived] =
        [needs.scratch, needs.derived].map(|n| n.try_into().unwrap_or(u32::MAX));
    if scratch > allowance.scratch_limit {
        return Err(scratch);
    }
    let cycles = backend.cycles(layer, budget(allowance));
    let profile = Profile::of_layer(layer, allowance.block(), cycles.each_band);
    Ok(KernelNeeds {
        scratch,
        derived,
        packs_weights: needs.packs_weights,
        cycles: cycles.rows,
        profile,
    })
}

/// A kind of layer whose memory the backend chooses.
pub(super) trait LayerKind<Spec> {
    fn layer(spec: &Spec) -> Layer<'_>;
}

impl<Spec, K: LayerKind<Spec>> Memory<Spec> for K {
    fn needs<B: Backend>(
        spec: &Spec,
        allowance: Allowance,
        backend: &B,
    ) -> Result<KernelNeeds, u32> {
        needs(K::layer(spec), allowance, backend)
    }

    #[inline(never)]
    fn derive<B: Backend>(
        spec: &Spec,
        inputs: Inputs<'_>,
        derived: &mut [u8],
        backend: &B,
    ) -> Result<(), Fault> {
        backend.derive(K::layer(spec), constants(&inputs)?, derived)
    }
}

/// Starts a step with the kernel, of three, that suits the type of `$output`.
macro_rules! typed_step {
    ($cx:expr, $output:expr, $params:expr, [$int8:ty, $int16:ty, $float:ty]) => {
        match $output.element() {
            TensorType::Int8 => $cx.step::<$int8>($params),
            TensorType::Int16 => $cx.step::<$int16>($params),
            _ => $cx.step::<$float>($params),
        }
    };
}
pub(super) use typed_step;
