//! Products of two matrices of `i16`.

use crate::fault::require;
use crate::number::{Int16, Number};
use crate::{DenseJob, Fault, Unaligned};

/// A whole dense layer whose weights are `i16` too, with one scale and no bias.
///
/// # Errors
/// [`Fault::Shape`] if the operands do not match the layer.
pub fn dense(job: DenseJob<'_>) -> Result<(), Fault> {
    job.check(2)?;
    let (depth, units) = (job.spec.depth as usize, job.spec.units as usize);
    let weights = Unaligned::<i16>::slice(job.constants.weights);
    require(weights.len() == depth * units && job.units.len() == units)?;
    let multiplier = job.constants.multiplier(&job.spec.arithmetic, 0);
    let outputs = Unaligned::<i16>::slice_mut(job.output).chunks_exact_mut(units);
    for (input, output) in Unaligned::<i16>::slice(job.input).chunks_exact(depth).zip(outputs) {
        for (value, weights) in output.iter_mut().zip(weights.chunks_exact(depth)) {
            let products =
                input.iter().zip(weights).map(|(a, b)| i64::from(a.get()) * i64::from(b.get()));
            value.set(Int16::finish(
                &job.spec.arithmetic,
                multiplier,
                products.fold(0, i64::wrapping_add),
            ));
        }
    }
    Ok(())
}
