//! EMBEDDING_LOOKUP in a table of `int8` with a scale for each row.

use arenite_kernels::ops::elementwise::{self, values};
use arenite_kernels::ops::walk;
use arenite_kernels::{Fault, Unaligned};
use arenite_model::TensorType::Int32;

use crate::compile::{Lowered, Lowering};
use crate::operators::checks;
use crate::operators::declare::kernels;

kernels! {
    /// Its parameter is the length of a row.
    HybridLookup = 192, [], |len: u32, band| {
        let ([table, indices, scales], len) = (band.inputs.three_from(0)?, *len as usize);
        let outputs = band.output.row(0)?.chunks_exact_mut(len.saturating_mul(4).max(1));
        values::<u32>(indices).zip(outputs).try_for_each(|(index, output)| {
            let scale = Unaligned::<f32>::slice(scales).get(index as usize).ok_or(Fault::Index)?;
            let row = walk::nth(table, index as usize, len)?;
            elementwise::map(row, output, |x: i8| f32::from(x) * scale.get())
        })
    };
}

pub(crate) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    let ((indices, output), table) = (&checks::ends(cx, 2)?, &cx.input(1)?);
    indices.require_type(Int32)?;
    checks::hybrid_scales(table, 0)?;
    let (shape, [count]) = (table.shape(), indices.dimensions()?);
    checks::require_squeezed(output, checks::replaced(&shape, 0, count))?;
    let step = cx.step::<HybridLookup>(&checks::around(&shape, 0)[2]);
    step.whole(table).whole(indices).scales(table).writes(output)
}
