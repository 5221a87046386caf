//! Outputs that are the input read with other strides: TRANSPOSE, REVERSE_V2, BROADCAST_TO, TILE
//! and the shuffles between depth and space. Slices use the same [`View`].

use arenite_kernels::Fault;
use arenite_kernels::ops::copy;
use arenite_kernels::ops::walk::{Axes, Axis};
use arenite_model::{Builtin, limits::RANK};
use bytemuck::{Pod, Zeroable};

use super::broadcast;
use super::checks::{self, MISMATCH};
use super::declare::{Listed, kernels};
use crate::compile::{Lowered, Lowering, Tensor};
use crate::kernel::Band;
use crate::problem::Refusal;
use crate::program::Window;

/// Each row is read along the axes, from the byte of the input that its [`Starts`] give.
type Reading = Listed<Starts, Axis<2>>;

/// Part `k` of position `j` of the outermost axis starts at `origin + j * stride + k * part_stride`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Starts {
    origin: i32,
    stride: i32,
    parts: u32,
    part_stride: i32,
}

impl Starts {
    /// For an output of one row.
    pub(super) fn at(origin: i32) -> Self {
        Self { origin, stride: 0, parts: 1, part_stride: 0 }
    }

    fn of(&self, row: u32) -> i32 {
        let (position, part) = ((row / self.parts.max(1)) as i32, (row % self.parts.max(1)) as i32);
        let start = self.origin.wrapping_add(self.stride.wrapping_mul(position));
        start.wrapping_add(self.part_stride.wrapping_mul(part))
    }
}

/// Longer rows are cut into parts, of which a ring can hold a few.
const LONG_ROW: u32 = 8192;
const MOST_PARTS: u32 = 64;

kernels! {
    Strided = 155, [], |p: Reading, band| read(band, p);
}

fn read(band: &mut Band<'_>, params: &Reading) -> Result<(), Fault> {
    let starts = params.head;
    if band.inputs.is_in_place(0) {
        let (matrix, columns) = band.output.run(band.rows.clone())?;
        return copy::transpose_in_place(matrix, columns, starts.stride as usize);
    }
    let input = band.inputs.rows(0)?;
    let row_bytes = input.row_bytes().max(1);
    for row in band.rows.clone() {
        let start = starts.of(row as u32) as usize;
        let (source, origins) = (input.row(start / row_bytes)?, [(start % row_bytes) as i32, 0]);
        copy::strided(params.list.as_slice(), origins, source, band.output.row(row)?)?;
    }
    Ok(())
}

/// For each axis of an output, its length and the input's stride along it. All count elements.
#[derive(Clone, Copy)]
pub(super) struct View {
    origin: i32,
    lens: [u32; RANK],
    strides: [i32; RANK],
}

impl View {
    /// All of a tensor.
    pub(super) fn of(shape: &[u32]) -> Self {
        let lens = core::array::from_fn(|axis| shape.get(axis).copied().unwrap_or(1));
        Self { origin: 0, lens, strides: checks::strides(shape) }
    }

    fn along(axes: &Axes<1>) -> Self {
        let mut view = Self::of(&[]);
        for (axis, spread) in (0..RANK).zip(axes.as_slice()) {
            (view.lens[axis], [view.strides[axis]]) = (spread.len, spread.strides);
        }
        view
    }

    /// Keeps `len` positions of `axis`, `step` apart from `start` on. All must exist.
    pub(super) fn slice(&mut self, axis: usize, start: u32, len: u32, step: i32) {
        if let (Some(own_len), Some(stride)) = (self.lens.get_mut(axis), self.strides.get_mut(axis))
        {
            self.origin = self.origin.wrapping_add(stride.wrapping_mul(start as i32));
            (*own_len, *stride) = (len, stride.wrapping_mul(step));
        }
    }

    /// Axis `k` of the result is axis `order[k]` of this one.
    fn permuted(self, order: [usize; RANK]) -> Self {
        let (lens, strides) =
            (order.map(|k| self.lens[k % RANK]), order.map(|k| self.strides[k % RANK]));
        Self { lens, strides, ..self }
    }

    /// Adds the step, for an output with the view's shape.
    pub(super) fn lower(
        &self,
        cx: &mut Lowering<'_>,
        input: &Tensor<'_>,
        output: &Tensor<'_>,
    ) -> Lowered {
        checks::require_squeezed(output, self.lens)?;
        self.lower_reshaped(cx, input, output)
    }

    /// Adds the step, for an output with as many elements as the view.
    fn lower_reshaped(
        &self,
        cx: &mut Lowering<'_>,
        input: &Tensor<'_>,
        output: &Tensor<'_>,
    ) -> Lowered {
        checks::same_meaning(input, output)?;
        let width = checks::width(input) as i32;
        let (lens, strides) = (self.lens, self.strides.map(|stride| stride.wrapping_mul(width)));
        let (own_strides, origin) = (checks::strides(&lens), self.origin.wrapping_mul(width));
        let in_order =
            (0..RANK).all(|axis| lens[axis] == 1 || self.strides[axis] == own_strides[axis]);
        if output.bytes() == 0 {
            return cx.listing::<Strided, _, _>(&Starts::at(0), &Axes::default()).writes(output);
        } else if in_order && input.bytes() == output.bytes() {
            return cx.view(input, output);
        }

        let row_axis = checks::row_axis(lens);
        let (rows, row_stride) = row_axis.map_or((1, 0), |axis| (lens[axis], strides[axis]));
        let inner = || (0..RANK).filter(|&axis| Some(axis) != row_axis && lens[axis] != 1);
        let (mut first, mut last) = (origin, origin + (width - 1));
        for axis in inner() {
            let reach = strides[axis] * (lens[axis] as i32 - 1);
            (first, last) = (first + reach.min(0), last + reach.max(0));
        }

        // The input streams if each row of the output reads within one row of it.
        let bytes = input.bytes() as i32;
        let row_bytes = [bytes / input.rows() as i32, row_stride].into_iter().find(|&size| {
            let divides = |n: i32| n.checked_rem(size) == Some(0);
            row_stride > 0 && divides(bytes) && divides(row_stride) && first / size == last / size
        });
        let is_long = row_bytes == Some(row_stride) && output.bytes() / rows > LONG_ROW;
        let cut = inner().next().filter(|_| is_long && inner().count() > 1);
        let divides = |&parts: &u32| cut.is_some_and(|axis| lens[axis].is_multiple_of(parts));
        let parts = (2..=MOST_PARTS).rev().find(divides).unwrap_or(1);

        let (mut axes, mut starts) =
            (Axes::default(), Starts { stride: row_stride, parts, ..Starts::at(origin) });
        for axis in inner() {
            let len = if Some(axis) == cut { lens[axis] / parts } else { lens[axis] };
            if Some(axis) == cut {
                starts.part_stride = strides[axis].wrapping_mul(len as i32);
            }
            axes.push(len, [strides[axis], own_strides[axis] * width]);
        }
        axes.push(width as u32, [1, 1]);

        let step = cx.listing::<Strided, _, _>(&starts, &axes).rows(rows * parts);
        let swaps_two_axes = inner().all(|axis| {
            let own = own_strides[axis] * width;
            Some(strides[axis])
                == if own < row_stride { Some(own) } else { own.checked_mul(rows as i32) }
        });
        match row_bytes {
            Some(size) => {
                let (ratio, shift) =
                    (((row_stride / size) as u32, parts), first / size * parts as i32);
                step.window(input, Window::scaled((bytes / size) as u32, ratio, shift, 1))
            }
            None if swaps_two_axes && origin == 0 && row_stride > 0 => step.rearranged(input),
            None => step.whole(input),
        }
        .writes(output)
    }
}

pub(super) fn lower_transpose(cx: &mut Lowering<'_>) -> Lowered {
    let ((input, output), permutation) = (&checks::ends(cx, 2)?, &cx.input(1)?);
    let shape = input.shape();
    let is_whole = checks::axes_in(permutation, shape.len())?.count_ones() as usize == shape.len();
    permutation.damaged("it does not name every axis once").unless(is_whole)?;
    let mut order = core::array::from_fn(|axis| axis);
    for (place, number) in
        order.iter_mut().zip(checks::list::<RANK>(permutation, shape.len())?).take(shape.len())
    {
        *place = checks::axis(number, shape.len())?;
    }
    View::of(&shape).permuted(order).lower(cx, input, output)
}

pub(super) fn lower_reverse(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 2)?;
    let shape = input.shape();
    let (mut view, reversed) = (View::of(&shape), checks::axes_in(&cx.input(1)?, shape.len())?);
    for (axis, &size) in shape.iter().enumerate().filter(|(axis, _)| reversed >> axis & 1 == 1) {
        view.slice(axis, size.saturating_sub(1), size, -1);
    }
    view.lower(cx, input, output)
}

pub(super) fn lower_broadcast_to(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 2)?;
    checks::restates(&cx.input(1)?, &output.shape())?;
    let mut axes = Axes::default();
    broadcast::push_axes(&mut axes, [input], output)?;
    View::along(&axes).lower_reshaped(cx, input, output)
}

/// Each axis of the input gets another outside it, along which the input stands still.
pub(super) fn lower_tile(cx: &mut Lowering<'_>) -> Lowered {
    let ((input, output), multiples) = (&checks::ends(cx, 2)?, &cx.input(1)?);
    let (shape, tiled) = (input.shape(), output.shape());
    output.damaged(MISMATCH).unless(shape.len() == tiled.len())?;
    let stated = multiples.constant().map(|_| checks::list::<RANK>(multiples, shape.len()));
    let (stated, mut axes) = (stated.transpose()?, Axes::default());
    for (axis, ((&len, &total), stride)) in
        shape.iter().zip(&*tiled).zip(checks::strides(&shape)).enumerate()
    {
        let times = total / len.max(1);
        let agrees = len == 0 || stated.is_none_or(|stated| stated[axis % RANK] == times.into());
        output.damaged(MISMATCH).unless(agrees && times * len == total)?;
        for (len, stride) in [(times, 0), (len, stride)] {
            axes.push(len, [stride]);
            Refusal::limit("it repeats along more than 4 separate axes")
                .unless(axes.as_slice().len() <= RANK)?;
        }
    }
    View::along(&axes).lower_reshaped(cx, input, output)
}

/// SPACE_TO_DEPTH or DEPTH_TO_SPACE. Each swaps two axes of the input, once that is cut into six.
pub(super) fn lower_shuffle(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::ends(cx, 1)?;
    let to_depth = cx.operator.builtin() == Builtin::SPACE_TO_DEPTH;
    let (wide, deep) = if to_depth { (input, output) } else { (output, input) };
    let ([batches, height, width, depth], [_, _, _, channels]) =
        (deep.dimensions()?, wide.dimensions()?);
    let block = cx.options().get(0, 0i32);
    Refusal::damaged("its block size is not positive").unless(block > 0)?;
    let block = block as u32;
    wide.require_shape(&[
        batches,
        height.saturating_mul(block),
        width.saturating_mul(block),
        channels,
    ])?;
    deep.damaged(MISMATCH).unless(channels.saturating_mul(block).saturating_mul(block) == depth)?;
    let [outer, inner] = if to_depth { [block, width] } else { [width, block] };
    let view = View::of(&[batches, height, outer, inner, block, channels]);
    view.permuted([0, 1, 3, 2, 4, 5, 6, 7]).lower_reshaped(cx, input, output)
}
