//! Libraries want aligned floats, and a model promises none.

use std::borrow::Cow;

use arenite_kernels::{Fault, FloatProduct, Unaligned};

/// The values of a matrix, from its first to its last, and the distance between its rows.
pub(crate) struct Strided<T> {
    pub(crate) values: T,
    pub(crate) stride: usize,
}

/// The length of a matrix and its stride. A lone row may claim any stride, so it gets a plain one.
fn extent(rows: usize, columns: usize, stride: usize) -> (usize, usize) {
    ((rows - 1) * stride + columns, if rows == 1 { columns } else { stride })
}

fn copy(values: &[Unaligned<f32>]) -> Vec<f32> {
    values.iter().map(Unaligned::get).collect()
}

/// Calls `multiply` with the rows, columns and depth of a product, and with its inputs, weights and
/// sums. Those that are misaligned are copied.
pub(crate) fn with(
    product: FloatProduct<'_>,
    multiply: impl FnOnce(
        [usize; 3],
        Strided<Cow<'_, [f32]>>,
        Strided<Cow<'_, [f32]>>,
        Strided<&mut [f32]>,
    ) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let sizes = [product.inputs().rows(), product.weights().rows(), product.inputs().columns()];
    let [inputs, weights] = [product.inputs(), product.weights()].map(|matrix| {
        let (length, stride) = extent(matrix.rows(), matrix.columns(), matrix.stride());
        let values = &matrix.values()[..length];
        let values =
            bytemuck::try_cast_slice(values).map_or_else(|_| copy(values).into(), Cow::Borrowed);
        Strided { values, stride }
    });
    let (sums, stride) = product.into_sums();
    let (length, stride) = extent(sizes[0], sizes[1], stride);
    let sums = &mut sums[..length];
    if let Ok(values) = bytemuck::try_cast_slice_mut(sums) {
        return multiply(sizes, inputs, weights, Strided { values, stride });
    }
    let mut values = copy(sums);
    multiply(sizes, inputs, weights, Strided { values: &mut values, stride })?;
    sums.copy_from_slice(bytemuck::cast_slice(&values));
    Ok(())
}
