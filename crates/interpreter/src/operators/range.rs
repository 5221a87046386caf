//! RANGE.

use arenite_kernels::ops::elementwise::values;
use arenite_kernels::ops::float;
use arenite_kernels::{Fault, Unaligned};
use arenite_model::TensorType::{Float32, Int32};
use bytemuck::Pod;

use super::checks;
use super::declare::kernels;
use crate::compile::{Lowered, Lowering};
use crate::kernel::Band;

kernels! {
    RangeInt32 = 227, [Int32], |_: (), band| {
        let length = |[start, limit, delta]: [i32; 3]| {
            let steps = limit.abs_diff(start).div_ceil(delta.unsigned_abs().max(1));
            (delta != 0 && (limit > start) == (delta > 0)).then_some(steps as usize)
        };
        count(band, length, i32::wrapping_add)
    };
    RangeFloat = 228, [Float32], |_: (), band| {
        let length = |[start, limit, delta]: [f32; 3]| {
            Some(float::ceilf((limit - start) / delta) as usize)
        };
        count(band, length, |value, delta| value + delta)
    };
}

/// Bounds that give another `length` than the output has are an error.
fn count<T: Pod>(
    band: &mut Band<'_>,
    length: impl Fn([T; 3]) -> Option<usize>,
    next: impl Fn(T, T) -> T,
) -> Result<(), Fault> {
    let bounds = band.inputs.three_from(0)?.map(|bytes| values::<T>(bytes).next());
    let [Some(mut value), Some(limit), Some(delta)] = bounds else { return Err(Fault::Shape) };
    let output = Unaligned::<T>::slice_mut(band.output.row(0)?);
    if length([value, limit, delta]) != Some(output.len()) {
        return Err(Fault::Domain);
    }
    for place in output {
        place.set(value);
        value = next(value, delta);
    }
    Ok(())
}

pub(super) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    let ((start, output), limit, delta) = (&checks::ends(cx, 3)?, &cx.input(1)?, &cx.input(2)?);
    for bound in [start, limit, delta] {
        bound.require_type(output.element())?;
        checks::require_squeezed(bound, [])?;
    }
    output.dimensions::<1>()?;
    let step = match output.element() {
        Int32 => cx.step::<RangeInt32>(&()),
        Float32 => cx.step::<RangeFloat>(&()),
        _ => return Err(output.wrong_type()),
    };
    step.whole(start).whole(limit).whole(delta).writes(output)
}
