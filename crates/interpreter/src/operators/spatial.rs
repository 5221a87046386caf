//! What convolutions and pools share: windows that slide over images.

use core::ops::Range;

use arenite_kernels::{Axis, Fault, Rows, RowsMut};

use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::Inputs;
use crate::problem::Refusal;
use crate::program::Window;

/// A window along one axis, as the options give it.
#[derive(Clone, Copy)]
pub(super) struct Sliding {
    /// The file's code: 0 for `SAME`, 1 for `VALID`.
    pub padding: u8,
    pub filter: i64,
    pub stride: i32,
    pub dilation: i32,
}

impl Sliding {
    /// The axis over `input` values, with as many outputs as the padding allows.
    pub(super) fn over(self, input: u32) -> Lowered<Axis> {
        let sizes = [self.filter, self.stride.into(), self.dilation.into()];
        Refusal::damaged("its filter, stride or dilation is not positive")
            .unless(sizes.iter().all(|&size| size > 0))?;
        let too_large = Refusal::limit(
            "its window, stride or padding exceeds 65,535, or its image 268,435,455",
        );
        too_large.unless(sizes.iter().all(|&size| size <= 0xffff) && input < 1 << 28)?;
        let [filter, stride, dilation] = sizes.map(|size| size as u16);
        let (span, step) = (u32::from(filter - 1) * u32::from(dilation) + 1, u32::from(stride));
        too_large.unless(span <= 0xffff)?;
        let output = match self.padding {
            0 => input.div_ceil(step),
            1 => (input + 1).saturating_sub(span).div_ceil(step),
            _ => return Err(Refusal::damaged("its padding is neither SAME nor VALID")),
        };
        Refusal::form("its image is empty, or smaller than its window").unless(output > 0)?;
        let padding = (((output - 1) * step + span).saturating_sub(input) / 2) as u16;
        Ok(Axis::new(input, output, filter, stride).with_dilation(dilation).with_padding(padding))
    }
}

/// Stands a long one-dimensional signal on end, which moves no byte, so that it can stream by rows.
pub(super) fn upright(
    cx: &Lowering<'_>,
    [y, x]: [Axis; 2],
    input: &Tensor<'_>,
    batches: u32,
) -> (Axis, Axis) {
    const WORTH_STREAMING: u32 = 4096;
    let is_signal = (batches, y.input(), y.output(), y.filter(), y.padding()) == (1, 1, 1, 1, 0);
    if is_signal && (input.bytes() >= WORTH_STREAMING || cx.slides()) { (x, y) } else { (y, x) }
}

/// A pointwise layer can divide its pixels into rows in any way, so it takes its input's finer ones.
pub(super) fn following(
    cx: &mut Lowering<'_>,
    y: Axis,
    x: Axis,
    input: &Tensor<'_>,
) -> (Axis, Axis) {
    let is_plain =
        |axis: Axis| (axis.filter(), axis.padding(), axis.output()) == (1, 0, axis.input());
    let pixels = (y.input() as u32).saturating_mul(x.input() as u32);
    let rows = if is_plain(y) && is_plain(x) && pixels > 1 { cx.rows_written(input) } else { 0 };
    if rows as usize > y.input() && pixels.is_multiple_of(rows) {
        (Axis::same(rows, 1, 1), Axis::same(pixels / rows, 1, 1))
    } else {
        (y, x)
    }
}

/// The rows of the step and what they read. With several images, a row is a whole image.
pub(super) fn rows(y: &Axis, batches: u32) -> (u32, Window) {
    if batches != 1 {
        return (batches, Window::same(batches));
    }
    let span = ((y.filter() - 1) * y.dilation() + 1) as u32;
    let window = Window::sliding(y.input() as u32, y.stride() as u32, -(y.padding() as i32), span);
    (y.output() as u32, window)
}

/// The input and the output of one call of a kernel, which it takes off the `rows` that are left:
/// all of the band, or one image if its rows are whole images. `pixels` are their sizes in bytes.
#[inline(always)]
pub(super) fn next_image<'b>(
    inputs: &Inputs<'b>,
    output: &'b mut RowsMut<'_>,
    [y, x]: [&Axis; 2],
    pixels: [usize; 2],
    rows: &mut Range<usize>,
) -> Result<(Rows<'b>, RowsMut<'b>), Fault> {
    let input = inputs.rows(0)?;
    let lines = [x.input().wrapping_mul(pixels[0]), x.output().wrapping_mul(pixels[1])];
    if [input.row_bytes(), output.row_bytes()] == lines {
        rows.start = rows.end;
        return Ok((input, output.reborrow()));
    }
    let image = rows.next().ok_or(Fault::Shape)?;
    let to = RowsMut::whole(output.row(image)?, y.output());
    Ok((Rows::whole(input.row(image)?, y.input()), to))
}
