//! SOFTMAX, LOG_SOFTMAX and L2_NORMALIZATION, which each normalise along the innermost axis.

use core::marker::PhantomData;

use arenite_kernels::ops::normalize;
use arenite_kernels::ops::number::Integer;
use arenite_kernels::ops::softmax::{self, Softmax8, Softmax16};
use arenite_kernels::{Backend, Fault};
use arenite_model::TensorType::{self, Float32, Int8, Int16};
use bytemuck::{Pod, Zeroable};

use super::checks::{self, fixed_quantization, symmetric};
use super::declare::{each_line, kernels};
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::{Allowance, Band, Inputs, Kernel, KernelNeeds};
use crate::problem::Refusal;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Lines<F> {
    /// Of one line of the input.
    bytes: u32,
    function: F,
}

impl<F: Pod> Lines<F> {
    /// Computes a band whose output has the input's type.
    #[inline]
    fn run(
        self,
        band: &mut Band<'_>,
        line: impl Fn(F, &[u8], &mut [u8]) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        each_line(band, (self.bytes, self.bytes), &|input, output| {
            line(self.function, input, output)
        })
    }
}

kernels! {
    SoftmaxFloat = 130, [Float32], |p: Lines<f32>, band| p.run(band, softmax::softmax_f32);
    LogSoftmaxInt8 = 131, [Int8], |p: Lines<Softmax8>, band| p.run(band, Softmax8::log_softmax);
    LogSoftmaxFloat = 132, [Float32], |p: Lines<()>, band| {
        p.run(band, |(), input, output| softmax::log_softmax_f32(input, output))
    };
    L2Int8 = 133, [Int8], |p: Lines<i8>, band| p.run(band, normalize::l2_i8);
    L2Float = 134, [Float32], |p: Lines<()>, band| {
        p.run(band, |(), input, output| normalize::l2_f32(input, output))
    };
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Logits {
    softmax: Softmax8,
    /// How many the tensor has, up to `u16::MAX`.
    count: u16,
}

/// SOFTMAX from `int8` to `T`.
pub(crate) struct SoftmaxInt8<T>(PhantomData<T>);

impl<T: Integer> Kernel for SoftmaxInt8<T> {
    const ID: u8 = 134 + size_of::<T>() as u8;
    const OUTPUTS: &'static [TensorType] = &[if size_of::<T>() == 1 { Int8 } else { Int16 }];
    type Params = Lines<Logits>;

    fn run<B: Backend>(params: &Self::Params, band: &mut Band<'_>, _: &B) -> Result<(), Fault> {
        let (Lines { bytes, function }, table) = (*params, band.derived);
        let line =
            |input: &[u8], output: &mut [u8]| function.softmax.softmax::<T>(table, input, output);
        each_line(band, (bytes, bytes.saturating_mul(size_of::<T>() as u32)), &line)
    }

    /// The table of exponentials must repay its memory: it is at most a quarter of the input, or
    /// twice the input where time matters more.
    fn needs<B: Backend>(
        params: &Self::Params,
        allowance: Allowance,
        _: &B,
    ) -> Result<KernelNeeds, u32> {
        let Logits { softmax, count } = params.function;
        let most = if allowance.frugal { u32::from(count) / 4 } else { u32::from(count) * 2 };
        let derived = Some(softmax.table_bytes() as u32).filter(|&bytes| bytes <= most);
        Ok(KernelNeeds { derived: derived.unwrap_or(0), ..KernelNeeds::default() })
    }

    fn derive<B: Backend>(
        params: &Self::Params,
        _: Inputs<'_>,
        table: &mut [u8],
        _: Allowance,
        _: &B,
    ) -> Result<(), Fault> {
        params.function.softmax.tabulate(table);
        Ok(())
    }
}

pub(crate) struct SoftmaxInt16;

impl Kernel for SoftmaxInt16 {
    const ID: u8 = 137;
    const OUTPUTS: &'static [TensorType] = &[Int16];
    type Params = Lines<Softmax16>;

    fn run<B: Backend>(params: &Self::Params, band: &mut Band<'_>, _: &B) -> Result<(), Fault> {
        let tables = band.derived;
        params.run(band, |softmax, input, output| softmax.softmax(tables, input, output))
    }

    fn needs<B: Backend>(_: &Self::Params, _: Allowance, _: &B) -> Result<KernelNeeds, u32> {
        Ok(KernelNeeds { derived: Softmax16::TABLE_BYTES as u32, ..KernelNeeds::default() })
    }

    fn derive<B: Backend>(
        _: &Self::Params,
        _: Inputs<'_>,
        tables: &mut [u8],
        _: Allowance,
        _: &B,
    ) -> Result<(), Fault> {
        Softmax16::tabulate(tables)
    }
}

#[inline]
fn add<K, F>(
    cx: &mut Lowering<'_>,
    function: F,
    (input, output): &(Tensor<'_>, Tensor<'_>),
) -> Lowered
where
    K: Kernel<Params = Lines<F>>,
{
    let bytes = input.shape().last().unwrap_or(&1) * checks::width(input);
    let lines = input.elements() / input.shape().last().map_or(1, |&depth| depth.max(1));
    let rows = if lines > 1 { cx.rows_written(input) } else { 1 };
    let rows = if lines.is_multiple_of(rows) { rows } else { input.rows() };
    cx.step::<K>(&Lines { bytes, function }).rows(rows).same_rows(input).writes(output)
}

pub(super) fn lower_softmax(cx: &mut Lowering<'_>) -> Lowered {
    let tensors @ (input, output) = &checks::ends(cx, 1)?;
    checks::require_squeezed(output, input.shape().iter().copied())?;
    let beta = cx.options().get(0, 0.0f32);
    Refusal::form("its beta is negative or not a number")
        .unless(beta >= 0.0 && beta.is_finite())?;
    let count = input.elements().try_into().unwrap_or(u16::MAX);
    let logits = || Ok(Logits { softmax: Softmax8::new(input.affine()?.scale, beta), count });
    match (input.element(), output.element()) {
        (Int8, Int8) => {
            fixed_quantization(output, 256.0, -128)?;
            add::<SoftmaxInt8<i8>, _>(cx, logits()?, tensors)
        }
        (Int8, Int16) => {
            fixed_quantization(output, 65536.0, -32768)?;
            add::<SoftmaxInt8<i16>, _>(cx, logits()?, tensors)
        }
        (Int16, Int16) => {
            fixed_quantization(output, 32768.0, 0)?;
            add::<SoftmaxInt16, _>(cx, Softmax16::new(symmetric(input)?.scale, beta), tensors)
        }
        (Float32, Float32) => add::<SoftmaxFloat, _>(cx, beta, tensors),
        (_, TensorType::Uint8) => Err(Refusal::TYPE_NOT_LINKED),
        _ => Err(input.wrong_type()),
    }
}

pub(super) fn lower_log_softmax(cx: &mut Lowering<'_>) -> Lowered {
    let tensors @ (input, output) = &checks::alike(cx, 1)?;
    match input.element() {
        Int8 => {
            fixed_quantization(output, 16.0, 127)?;
            add::<LogSoftmaxInt8, _>(cx, Softmax8::new(input.affine()?.scale, 1.0), tensors)
        }
        Float32 => add::<LogSoftmaxFloat, _>(cx, (), tensors),
        _ => Err(input.wrong_type()),
    }
}

pub(super) fn lower_l2_normalization(cx: &mut Lowering<'_>) -> Lowered {
    let tensors @ (input, output) = &checks::alike(cx, 1)?;
    Refusal::form("it takes no fused activation").unless(cx.options().get(0, 0u8) == 0)?;
    match input.element() {
        Int8 => {
            fixed_quantization(output, 128.0, 0)?;
            add::<L2Int8, _>(cx, input.affine()?.zero as i8, tensors)
        }
        Float32 => add::<L2Float, _>(cx, (), tensors),
        _ => Err(input.wrong_type()),
    }
}
