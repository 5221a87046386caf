//! RESIZE_NEAREST_NEIGHBOR and RESIZE_BILINEAR. A row is one row of one image.

use arenite_kernels::Fault;
use arenite_kernels::ops::resize::{Between, Sampling, Stretch};
use arenite_model::TensorType::{Float32, Int8};
use bytemuck::{Pod, Zeroable};

use super::checks;
use super::declare::kernels;
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::{Band, Kernel};
use crate::problem::Refusal;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Resize {
    down: Stretch,
    across: Stretch,
}

impl Resize {
    /// The position of an output row in its image, and the first input row of that image.
    fn locate(self, row: u32) -> (u32, u32) {
        let height = self.down.to.max(1);
        (row % height, (row / height).wrapping_mul(self.down.from))
    }
}

kernels! {
    Nearest = 166, [], |p: Resize, band| {
        let (input, nearest) = (band.inputs.rows(0)?, p.down.nearest());
        band.rows.clone().try_for_each(|row| {
            let (y, first) = p.locate(row as u32);
            p.across.nearest_row(input.row(first.wrapping_add(nearest(y)) as usize)?, band.output.row(row)?)
        })
    };
    BilinearInt8 = 167, [Int8], |p: Resize, band| {
        blend(band, *p, p.down.neighbours_i8(), Stretch::bilinear_row_i8)
    };
    BilinearFloat = 168, [Float32], |p: Resize, band| {
        blend(band, *p, p.down.neighbours_f32(), Stretch::bilinear_row_f32)
    };
}

fn blend<W: Copy>(
    band: &mut Band<'_>,
    params: Resize,
    neighbours: impl Fn(u32) -> Between<W>,
    blend_row: impl Fn(Stretch, Between<W>, [&[u8]; 2], &mut [u8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let input = band.inputs.rows(0)?;
    band.rows.clone().try_for_each(|row| {
        let (y, first) = params.locate(row as u32);
        let between = neighbours(y);
        let [upper, lower] = between.positions.map(|y| input.row(first.wrapping_add(y) as usize));
        blend_row(params.across, between, [upper?, lower?], band.output.row(row)?)
    })
}

/// Checks the operator, whose two flags are the options from slot `first_flag` on.
fn read<'a>(cx: &Lowering<'a>, first_flag: u8) -> Lowered<(Resize, (Tensor<'a>, Tensor<'a>))> {
    let (input, output) = checks::moved(cx, 2)?;
    let ([batches, from_height, from_width, depth], [_, height, width, _]) =
        (input.dimensions()?, output.dimensions()?);
    output.require_shape(&[batches, height, width, depth])?;
    checks::restates(&cx.input(1)?, &[height, width])?;
    input
        .damaged("an empty image cannot be resized")
        .unless(input.elements() != 0 || output.elements() == 0)?;
    let [align_corners, half_pixel_centers] =
        [first_flag, first_flag + 1].map(|slot| cx.options().get(slot, 0));
    let sampling = Sampling { align_corners, half_pixel_centers };
    let down = Stretch { from: from_height, to: height, sampling };
    Ok((
        Resize { down, across: Stretch { from: from_width, to: width, sampling } },
        (input, output),
    ))
}

/// Adds the step. `reads` gives the first and last row of an image that an output row needs.
fn add<K: Kernel<Params = Resize>>(
    cx: &mut Lowering<'_>,
    params: Resize,
    (input, output): &(Tensor<'_>, Tensor<'_>),
    reads: &dyn Fn(u32) -> [u32; 2],
) -> Lowered {
    let ([batches, ..], Stretch { from, to, .. }) = (input.dimensions::<4>()?, params.down);
    let window = checks::fit_window(batches * to, batches * from, (from, to), &|row| {
        let (y, first) = params.locate(row);
        reads(y).map(|y| first + y)
    });
    cx.step::<K>(&params).rows(batches * to).window(input, window).writes(output)
}

pub(super) fn lower_nearest(cx: &mut Lowering<'_>) -> Lowered {
    let (params, tensors) = read(cx, 0)?;
    let nearest = params.down.nearest();
    add::<Nearest>(cx, params, &tensors, &|y| [nearest(y); 2])
}

pub(super) fn lower_bilinear(cx: &mut Lowering<'_>) -> Lowered {
    let (params @ Resize { down, .. }, tensors) = read(cx, 2)?;
    let both = down.sampling.align_corners != 0 && down.sampling.half_pixel_centers != 0;
    Refusal::form("it cannot both align corners and use half-pixel centres").unless(!both)?;
    let (integer, real) = (down.neighbours_i8(), down.neighbours_f32());
    match tensors.0.element() {
        Int8 => add::<BilinearInt8>(cx, params, &tensors, &|y| integer(y).positions),
        Float32 => add::<BilinearFloat>(cx, params, &tensors, &|y| real(y).positions),
        _ => Err(tensors.0.wrong_type()),
    }
}
