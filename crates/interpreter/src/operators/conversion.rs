//! QUANTIZE, DEQUANTIZE and CAST.

use arenite_kernels::Fault;
use arenite_kernels::ops::convert::{self, Format, Requantize, dequantize, quantize};
use arenite_kernels::ops::number::{Affine, Integer};
use arenite_kernels::ops::walk;
use arenite_model::TensorType::{
    Bool, Float16, Float32, Int8, Int16, Int32, Int64, Uint8, Uint16, Uint32,
};
use bytemuck::{Pod, Zeroable};

use super::checks;
use super::declare::{kernels, lower_map, map};
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::Band;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Rescale {
    function: Requantize,
    input_width: u8,
}

/// From one 8-bit quantization to another.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Recode {
    function: Requantize,
    /// 1 for `uint8`: the input, then the output.
    is_unsigned: [u8; 2],
}

impl Recode {
    fn apply(self, x: i8) -> i8 {
        let Self { function, is_unsigned: [from, to] } = self;
        let x = if from == 1 { i32::from(x as u8) } else { x.into() };
        if to == 1 { function.apply::<_, u8>(x) as i8 } else { function.apply(x) }
    }
}

kernels! {
    QuantizeInt8 = 115, [Int8], |p: Affine, band| map(band, |x| quantize::<i8>(x, *p));
    QuantizeUint8 = 116, [Uint8], |p: Affine, band| map(band, |x| quantize::<u8>(x, *p));
    QuantizeInt16 = 117, [Int16], |p: Affine, band| map(band, |x| quantize::<i16>(x, *p));
    RescaleInt8 = 118, [Int8], |p: Rescale, band| rescale::<i8>(band, *p);
    RescaleInt16 = 119, [Int16], |p: Rescale, band| rescale::<i16>(band, *p);
    RescaleInt32 = 120, [Int32], |p: Rescale, band| rescale::<i32>(band, *p);

    FromInt8 = 121, [Float32], |p: Affine, band| map(band, |x: i8| dequantize(x, *p));
    FromUint8 = 122, [], |p: Affine, band| map(band, |x: u8| dequantize(x, *p));
    FromInt16 = 123, [], |p: Affine, band| map(band, |x: i16| dequantize(x, *p));
    FromFloat16 = 124, [], |_: (), band| map(band, convert::widen_half);

    Cast = 125, [], |formats: [Format; 2], band| band.each_run(|[input], output, _| {
        let [from, to] = *formats;
        let elements = walk::lines((input, from.width.into()), (output, to.width.into()))?;
        elements.for_each(|(input, output)| from.cast(input, to, output));
        Ok(())
    });
}

fn rescale<R: Integer>(
    band: &mut Band<'_>,
    Rescale { function, input_width }: Rescale,
) -> Result<(), Fault> {
    match input_width {
        1 => map(band, |x| function.apply::<i8, R>(x)),
        2 => map(band, |x| function.apply::<i16, R>(x)),
        _ => map(band, |x| function.apply::<i32, R>(x)),
    }
}

fn tensors<'a>(cx: &Lowering<'a>) -> Lowered<(Tensor<'a>, Tensor<'a>)> {
    let (input, output) = checks::ends(cx, 1)?;
    checks::require_squeezed(&output, input.shape().iter().copied())?;
    Ok((input, output))
}

pub(super) fn lower_quantize(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &tensors(cx)?;
    let function = || Ok(Requantize::new(input.affine()?, output.affine()?));
    let rescale = || Ok(Rescale { function: function()?, input_width: checks::width(input) as u8 });
    match (input.element(), output.element()) {
        (Float32, Int8) => lower_map::<QuantizeInt8>(cx, &output.affine()?, input, output),
        (Float32, Uint8) => lower_map::<QuantizeUint8>(cx, &output.affine()?, input, output),
        (Float32, Int16) => lower_map::<QuantizeInt16>(cx, &output.affine()?, input, output),
        (from @ (Int8 | Uint8), to @ (Int8 | Uint8)) => {
            let function = function()?;
            if from == to && input.affine()? == output.affine()? {
                return cx.view(input, output);
            }
            let is_unsigned = [from, to].map(|element| u8::from(element == Uint8));
            cx.table((input, output), &Recode { function, is_unsigned }, |it| it.map(Recode::apply))
        }
        (Int16 | Int32, Int8) => lower_map::<RescaleInt8>(cx, &rescale()?, input, output),
        (Int8 | Int16 | Int32, Int16) => lower_map::<RescaleInt16>(cx, &rescale()?, input, output),
        (Int8 | Int16, Int32) => lower_map::<RescaleInt32>(cx, &rescale()?, input, output),
        _ => Err(input.wrong_type()),
    }
}

pub(super) fn lower_dequantize(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &tensors(cx)?;
    output.require_type(Float32)?;
    match input.element() {
        Int8 => lower_map::<FromInt8>(cx, &input.affine()?, input, output),
        Uint8 => lower_map::<FromUint8>(cx, &input.affine()?, input, output),
        Int16 => lower_map::<FromInt16>(cx, &input.affine()?, input, output),
        Float16 => lower_map::<FromFloat16>(cx, &(), input, output),
        _ => Err(input.wrong_type()),
    }
}

/// CAST converts the stored numbers, whatever their quantization.
pub(super) fn lower_cast(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &tensors(cx)?;
    let format = |tensor: &Tensor<'_>| match tensor.element() {
        Bool => Ok(Format::BOOL),
        Float32 => Ok(Format::FLOAT32),
        Int8 | Int16 | Int32 | Int64 => Ok(Format::signed(checks::width(tensor) as u8)),
        Uint8 | Uint16 | Uint32 => Ok(Format::unsigned(checks::width(tensor) as u8)),
        _ => Err(tensor.wrong_type()),
    };
    let formats = [format(input)?, format(output)?];
    // Audio preprocessors cast whole spectra between these two, which changes no bit.
    let is_word = |tensor: &Tensor<'_>| matches!(tensor.element(), Int32 | Uint32);
    if input.element() == output.element() || is_word(input) && is_word(output) {
        return cx.view(input, output);
    }
    lower_map::<Cast>(cx, &formats, input, output)
}
