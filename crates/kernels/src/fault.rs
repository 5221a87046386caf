/// Why a kernel did not run to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Fault {
    /// A buffer is shorter than the shapes require, or a row is not in its view.
    #[error("its buffers do not match its shapes")]
    Shape,
    /// An index that the model computed lies outside the tensor that it indexes.
    #[error("an index lies outside the tensor that it selects from; check the model's inputs")]
    Index,
    /// A value for which the operator is not defined, such as an integer divisor of zero.
    #[error("it is not defined for one of its input values; check the model's inputs")]
    Domain,
    /// The backend's hardware or library failed, or it cannot run on this processor.
    #[error("the backend could not run it; choose another backend")]
    Backend,
}

#[inline(always)]
pub(crate) fn require(holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::Shape) }
}
