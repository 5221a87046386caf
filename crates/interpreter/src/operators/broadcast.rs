//! Lowering and running an element-wise step whose inputs broadcast.
//!
//! Rows divide the outermost collapsed axis. An input either moves along that axis, and streams
//! with the output, or stands still on it, and is read whole.

use arenite_kernels::Fault;
use arenite_kernels::ops::elementwise::{self, Line, Operand};
use arenite_kernels::ops::walk::{Axes, Axis};
use bytemuck::Pod;

use super::checks::{self, MISMATCH};
use super::declare::Listed;
use crate::compile::{Apply, Lowered, Lowering, Tensor};
use crate::kernel::{Band, Kernel};

/// The parameters of a function of `K` inputs, with no axes if nothing is broadcast.
pub(crate) type Spread<F, const K: usize = 2> = Listed<F, Axis<K>>;

/// Adds to `axes` those over which `inputs` broadcast to `output`.
pub(super) fn push_axes<const K: usize>(
    axes: &mut Axes<K>,
    inputs: [&Tensor<'_>; K],
    output: &Tensor<'_>,
) -> Lowered {
    let (shapes, sizes) = (inputs.map(Tensor::shape), output.shape());
    let rank = shapes.iter().fold(sizes.len(), |rank, shape| rank.max(shape.len()));
    for from_end in (1..=rank).rev() {
        let along = |shape: &[u32]| {
            shape.len().checked_sub(from_end).map_or([1; 3], |axis| checks::around(shape, axis))
        };
        let ([_, len, _], own) = (along(&sizes), shapes.each_ref().map(|shape| along(shape)));
        output
            .damaged(MISMATCH)
            .unless(own.iter().all(|&[_, size, _]| size == len || size == 1))?;
        axes.push(len, own.map(|[_, size, stride]| if size == 1 { 0 } else { stride as i32 }));
    }
    Ok(())
}

/// Adds the step. Its output may take the place of an input.
#[inline]
pub(super) fn lower<N, F: Pod, const K: usize>(
    cx: &mut Lowering<'_>,
    function: F,
    inputs: [&Tensor<'_>; K],
    output: &Tensor<'_>,
) -> Lowered
where
    N: Kernel<Params = Spread<F, K>>,
{
    add_step(cx, N::ID, bytemuck::bytes_of(&function), inputs, output)
}

fn add_step<const K: usize>(
    cx: &mut Lowering<'_>,
    kernel: u8,
    function: &[u8],
    inputs: [&Tensor<'_>; K],
    output: &Tensor<'_>,
) -> Lowered {
    let mut axes = Axes::default();
    push_axes(&mut axes, inputs, output)?;
    let spanned = axes.as_slice().iter().all(|axis| { axis.strides } != [0; K]);
    output.damaged(MISMATCH).unless(spanned || output.elements() == 0)?;
    let rows = axes.as_slice().first().map_or(1, |outer| checks::rows_of_blocks(output, outer.len));
    if inputs.iter().all(|input| input.elements() == output.elements()) {
        axes = Axes::default();
    }
    let mut step = cx.step_of(kernel, &[function, axes.used_bytes()]).rows(rows);
    for (index, input) in inputs.into_iter().enumerate() {
        step = match moves(&axes, index) {
            true if input.elements() == output.elements() => step.in_place(input),
            true => step.same_rows(input),
            false => step.whole(input),
        };
    }
    step.writes(output)
}

fn moves<const K: usize>(axes: &Axes<K>, input: usize) -> bool {
    axes.as_slice().first().is_none_or(|outer| { outer.strides }.get(input) != Some(&0))
}

type Run<'f, const K: usize> = &'f dyn Fn([Option<&[u8]>; K], &mut [u8]) -> Result<(), Fault>;

/// Calls `run` for each stretch of rows that lies together. An input that is in place is `None`.
pub(super) fn each_run<const K: usize>(
    band: &mut Band<'_>,
    axes: &Axes<K>,
    run: Run<'_, K>,
) -> Result<(), Fault> {
    let mut rows = band.rows.clone();
    while !rows.is_empty() {
        let mut count = band.output.run(rows.clone())?.1;
        let mut inputs = [None; K];
        for (index, input) in inputs.iter_mut().enumerate() {
            if !moves(axes, index) {
                *input = Some(band.inputs.whole(index)?);
            } else if !band.inputs.is_in_place(index) {
                // A later input may shorten the stretch; kernels ignore what is left over.
                let (bytes, together) =
                    band.inputs.rows(index)?.run(rows.start..rows.start + count)?;
                (*input, count) = (Some(bytes), together);
            }
        }
        run(inputs, band.output.run(rows.start..rows.start + count)?.0)?;
        rows.start += count;
    }
    Ok(())
}

/// Computes the band with `line`. The widths are those of the inputs' elements and of the output's.
pub(super) fn run<const K: usize>(
    band: &mut Band<'_>,
    axes: &Axes<K>,
    (widths, width): ([usize; K], usize),
    line: Line<'_, K>,
) -> Result<(), Fault> {
    each_run(band, axes, &|inputs, output| {
        let operands = core::array::from_fn(|k| Operand { bytes: inputs[k], width: widths[k] });
        elementwise::broadcast(axes.as_slice(), operands, (output, width), line)
    })
}

/// Computes the band with a function of two elements.
#[inline(always)]
pub(super) fn zip<F: Pod, A: Pod, B: Pod, R: Pod>(
    band: &mut Band<'_>,
    params: &Spread<F>,
    function: impl Fn(F, A, B) -> R,
) -> Result<(), Fault> {
    let widths = ([size_of::<A>(), size_of::<B>()], size_of::<R>());
    run(band, &params.list, widths, &|inputs, output| {
        let own = params.head;
        elementwise::zip(inputs, output, |a, b| function(own, a, b))
    })
}

/// The two inputs and the output of an operator whose inputs have one type.
pub(super) fn operands<'a>(cx: &Lowering<'a>) -> Lowered<([Tensor<'a>; 2], Tensor<'a>)> {
    let ((left, output), right) = (checks::ends(cx, 2)?, cx.input(1)?);
    right.require_type(left.element())?;
    Ok(([left, right], output))
}

/// Lowers a function of two int8 inputs as a lookup table where it can, and otherwise as a step.
#[inline]
pub(super) fn lower_int8<N, F: Pod>(
    cx: &mut Lowering<'_>,
    function: F,
    apply: Apply,
    (inputs, output): ([&Tensor<'_>; 2], &Tensor<'_>),
) -> Lowered
where
    N: Kernel<Params = Spread<F>>,
{
    check_shapes(inputs, output)?;
    if cx.table_of_pair((inputs, output), bytemuck::bytes_of(&function), apply)? {
        return Ok(());
    }
    lower::<N, F, 2>(cx, function, inputs, output)
}

// Its axes do not lie on the stack under those of the step.
#[inline(never)]
fn check_shapes(inputs: [&Tensor<'_>; 2], output: &Tensor<'_>) -> Lowered {
    push_axes(&mut Axes::default(), inputs, output)
}
