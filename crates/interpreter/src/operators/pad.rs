//! Operators that surround a tensor with margins, or are all margin: PAD, PADV2, MIRROR_PAD, FILL,
//! ZEROS_LIKE, and the moves between space and batch.

use arenite_kernels::Fault;
use arenite_kernels::ops::copy::{self, Mirror, Phases};
use arenite_kernels::ops::walk::{Axes, Axis};
use arenite_kernels::ops::{elementwise, list::List};
use arenite_model::{Builtin, TensorType, limits::RANK};
use bytemuck::{Pod, Zeroable};

use super::checks::{self, MISMATCH};
use super::declare::{Listed, kernels};
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::Band;
use crate::problem::Refusal;
use crate::program::Window;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Margins {
    rows_before: u32,
    input_rows: u32,
    /// Where a row of the input starts in a row of the output.
    origin: i32,
    /// What fills the margins, unless the second input has a value.
    zero: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Mirrored {
    rows: Mirror,
    chunk_bytes: u32,
    skips_edge: u8,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Dealing {
    phases: Phases,
    zero: u8,
}

kernels! {
    Pad = 157, [], |p: Listed<Margins, Axis<2>>, band| pad(band, p.head, p.list.as_slice());
    MirrorPad = 158, [], |p: Listed<Mirrored, Mirror>, band| {
        let (input, skips_edge) = (band.inputs.rows(0)?, p.head.skips_edge != 0);
        band.rows.clone().try_for_each(|row| {
            let source = input.row(p.head.rows.source(row as u32, skips_edge) as usize)?;
            let buffers = (source, band.output.row(row)?);
            copy::mirror(p.list.as_slice(), skips_edge, p.head.chunk_bytes as usize, buffers)
        })
    };
    ToBatch = 159, [], |p: Dealing, band| {
        p.phases.to_batch(&[p.zero], (band.inputs.whole(0)?, band.output.row(0)?))
    };
    ToSpace = 160, [], |p: Phases, band| p.to_space((band.inputs.whole(0)?, band.output.row(0)?));
}

fn pad(band: &mut Band<'_>, margins: Margins, axes: &[Axis<2>]) -> Result<(), Fault> {
    let (input, value, zero) = (band.inputs.rows(0)?, band.inputs.whole(1)?, [margins.zero]);
    for row in band.rows.clone() {
        let output = band.output.row(row)?;
        elementwise::fill(if value.is_empty() { &zero } else { value }, output);
        let source = (row as u32).wrapping_sub(margins.rows_before);
        if source < margins.input_rows {
            copy::strided(axes, [0, margins.origin], input.row(source as usize)?, output)?;
        }
    }
    Ok(())
}

/// The byte whose repetition stands for zero.
fn zero_of(output: &Tensor<'_>) -> Lowered<u8> {
    let element = output.element();
    output.wrong_type().unless(element.bits() >= 8)?;
    let zero_points = output.quantization().zero_points();
    if element != TensorType::Float32 && zero_points.iter().take(2).any(|zero| zero != 0) {
        output.affine()?;
        output
            .misquantized("only an 8-bit tensor may have a zero point here")
            .unless(element.bits() == 8)?;
    }
    Ok(output.zero_byte())
}

/// The one value that fills margins of `output`.
fn check_filler(value: &Tensor<'_>, output: &Tensor<'_>) -> Lowered {
    value.damaged("it must hold one value").unless(value.elements() == 1)?;
    checks::same_meaning(value, output)
}

/// For each axis: the margin before the input, its length, and the output's.
fn axes_of(cx: &Lowering<'_>, input: &Tensor<'_>, output: &Tensor<'_>) -> Lowered<[Mirror; RANK]> {
    checks::same_meaning(input, output)?;
    let (shape, padded, list) = (input.shape(), output.shape(), cx.input(1)?);
    list.damaged("it does not have two margins for each axis")
        .unless(list.elements() as usize == 2 * shape.len())?;
    output.damaged(MISMATCH).unless(padded.len() == shape.len())?;
    let mut margins = list.integers()?.map(|margin| u32::try_from(margin).ok());
    let mut axes = [Mirror { before: 0, len: 1, padded_len: 1 }; RANK];
    for (axis, (&len, &padded_len)) in axes.iter_mut().zip(shape.iter().zip(&*padded)) {
        let pair = margins.next().flatten().zip(margins.next().flatten());
        let (before, after) = pair.ok_or(list.damaged("a margin is negative or too large"))?;
        output
            .damaged(MISMATCH)
            .unless(len.saturating_add(before).saturating_add(after) == padded_len)?;
        *axis = Mirror { before, len, padded_len };
    }
    Ok(axes)
}

/// Takes the axis that serves as rows out of `axes`.
fn take_rows(axes: &mut [Mirror; RANK]) -> Mirror {
    let unit = Mirror { before: 0, len: 1, padded_len: 1 };
    let axis =
        checks::row_axis(axes.map(|axis| axis.padded_len)).and_then(|axis| axes.get_mut(axis));
    axis.map_or(unit, |axis| core::mem::replace(axis, unit))
}

/// PAD or PADV2.
pub(super) fn lower_pad(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(2..=3, 1)?;
    let (input, value, output) = (&cx.input(0)?, cx.optional_input(2), &cx.output(0)?);
    let zero = value
        .as_ref()
        .map_or_else(|| zero_of(output), |value| check_filler(value, output).map(|()| 0))?;
    let mut margins = axes_of(cx, input, output)?;
    let (rows, width) = (take_rows(&mut margins), checks::width(input) as i32);

    let from = checks::strides(&margins.map(|axis| axis.len));
    let to = checks::strides(&margins.map(|axis| axis.padded_len));
    let (mut axes, mut origin) = (Axes::default(), 0i32);
    for (axis, Mirror { before, len, .. }) in margins.into_iter().enumerate() {
        let strides = [from[axis], to[axis]].map(|stride| stride.wrapping_mul(width));
        origin = origin.wrapping_add(strides[1].wrapping_mul(before as i32));
        axes.push(len, strides);
    }
    axes.push(width as u32, [1, 1]);

    let input_rows = if input.bytes() == 0 { 0 } else { rows.len };
    let head = Margins { rows_before: rows.before, input_rows, origin, zero };
    let step = cx.listing::<Pad, _, _>(&head, &axes).rows(rows.padded_len);
    step.window(input, Window::sliding(rows.len, 1, -(rows.before as i32), 1))
        .optional(value.as_ref())
        .writes(output)
}

fn lower_uniform(
    cx: &mut Lowering<'_>,
    zero: u8,
    value: Option<&Tensor<'_>>,
    output: &Tensor<'_>,
) -> Lowered {
    let step = cx.listing::<Pad, _, _>(&Margins { zero, ..Margins::zeroed() }, &Axes::default());
    step.rows(output.rows()).optional(None).optional(value).writes(output)
}

pub(super) fn lower_fill(cx: &mut Lowering<'_>) -> Lowered {
    let ((sizes, output), value) = (&checks::ends(cx, 2)?, &cx.input(1)?);
    checks::restates(sizes, &output.shape())?;
    check_filler(value, output)?;
    lower_uniform(cx, 0, Some(value), output)
}

pub(super) fn lower_zeros_like(cx: &mut Lowering<'_>) -> Lowered {
    let (_, output) = &checks::alike(cx, 1)?;
    lower_uniform(cx, zero_of(output)?, None, output)
}

pub(super) fn lower_mirror_pad(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 2)?;
    let mode = cx.options().get(0, 0u8);
    Refusal::form("its mode is neither REFLECT nor SYMMETRIC").unless(mode <= 1)?;
    let (skips_edge, mut margins) = (mode == 0, axes_of(cx, input, output)?);
    let fits = |&Mirror { before, len, padded_len }: &Mirror| {
        before.max(padded_len - len - before) <= len.saturating_sub(skips_edge.into())
    };
    input
        .damaged("it is too small to fill its mirrored margins")
        .unless(margins.iter().all(fits))?;

    let rows = take_rows(&mut margins);
    let outer =
        margins.iter().rposition(|axis| axis.len != axis.padded_len).map_or(0, |last| last + 1);
    let (mut list, mut chunk_bytes) = (List::default(), checks::width(input));
    for (index, axis) in margins.into_iter().enumerate().filter(|(_, axis)| axis.padded_len != 1) {
        if index < outer { list.append(axis) } else { chunk_bytes *= axis.len }
    }
    let window = checks::fit_window(rows.padded_len, rows.len, (1, 1), &|row| {
        [rows.source(row, skips_edge); 2]
    });
    let head = Mirrored { rows, chunk_bytes, skips_edge: skips_edge.into() };
    cx.listing::<MirrorPad, _, _>(&head, &list)
        .rows(rows.padded_len)
        .window(input, window)
        .writes(output)
}

/// SPACE_TO_BATCH_ND or BATCH_TO_SPACE_ND.
pub(super) fn lower_phases(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::moved(cx, 3)?;
    let to_batch = cx.operator.builtin() == Builtin::SPACE_TO_BATCH_ND;
    let (whole, dealt) = if to_batch { (input, output) } else { (output, input) };
    let split = |tensor: &Tensor<'_>| match *tensor.shape() {
        [count, height, depth] => Ok((count, [height, 1], depth)),
        [count, height, width, depth] => Ok((count, [height, width], depth)),
        _ => Err(tensor.form("it must have three or four axes")),
    };
    let ((images, image_size, depth), (tiles, tile_size, tile_depth)) =
        (split(whole)?, split(dealt)?);
    let spatial = whole.shape().len() - 2;
    let sizes = checks::list::<2>(&cx.input(1)?, spatial)?;
    let margins = checks::list::<4>(&cx.input(2)?, 2 * spatial)?;
    let block = [sizes[0], if spatial == 2 { sizes[1] } else { 1 }];

    let is_small = |&number: &i64| (0..=i32::MAX.into()).contains(&number);
    let covers = |axis: usize| {
        let padded = margins[2 * axis] + i64::from(image_size[axis]) + margins[2 * axis + 1];
        block[axis] > 0 && i64::from(tile_size[axis]) * block[axis] == padded
    };
    let matches = block.iter().chain(&margins).all(is_small)
        && covers(0)
        && covers(1)
        && (block[0] * block[1]).saturating_mul(images.into()) == tiles.into()
        && depth == tile_depth;
    output.damaged(MISMATCH).unless(matches)?;

    let (block, before) = (block.map(|size| size as u32), [margins[0] as u32, margins[2] as u32]);
    let pixel_bytes = depth * checks::width(input);
    let phases = Phases { images, image_size, tile_size, block, before, pixel_bytes };
    let step = match to_batch {
        true => cx.step::<ToBatch>(&Dealing { phases, zero: zero_of(output)? }),
        false => cx.step::<ToSpace>(&phases),
    };
    step.whole(input).writes(output)
}
