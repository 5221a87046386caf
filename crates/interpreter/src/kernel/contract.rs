//! What a step runs.

use arenite_kernels::{Backend, Fault};
use arenite_model::TensorType;
use bytemuck::Pod;

use super::{Band, Inputs};
use crate::cost::Profile;
use crate::program::Allowance;

/// The arithmetic of one kind of step. It must not panic, whatever its parameters and buffers
/// hold: a stored program can be wrong in ways that no verifier sees.
pub(crate) trait Kernel {
    /// Its number in programs: unique, and below 250.
    const ID: u8;

    /// The output types of the operators that use it, or none if it serves any. Firmware whose
    /// operator set has none of these does not link it.
    const OUTPUTS: &'static [TensorType] = &[];

    /// Stored once for each step, so every byte counts.
    type Params: Pod;

    /// Computes the rows `band.rows`.
    fn run<B: Backend>(
        params: &Self::Params,
        band: &mut Band<'_>,
        backend: &B,
    ) -> Result<(), Fault>;

    /// The memory that `run` will be given. It must be the same on every host.
    ///
    /// The error is the least scratch that would do.
    fn needs<B: Backend>(_: &Self::Params, _: Allowance, _: &B) -> Result<KernelNeeds, u32> {
        Ok(KernelNeeds::default())
    }

    /// Fills `derived`, which holds junk. It may read inputs added with `weights` or `scales`.
    fn derive<B: Backend>(
        _params: &Self::Params,
        _inputs: Inputs<'_>,
        _derived: &mut [u8],
        _allowance: Allowance,
        _backend: &B,
    ) -> Result<(), Fault> {
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct KernelNeeds {
    pub scratch: u32,
    pub derived: u32,
    /// Whether `derive` copies the weights, which the audit shows apart from multipliers.
    pub packs_weights: bool,
    /// What the backend states for all the rows of a layer, or 0.
    pub cycles: u64,
    pub profile: Profile,
}

/// What the executor asks of a kernel.
pub(crate) enum Task<'t, 'a> {
    /// Only whether it is linked.
    Exist,
    Run(&'t mut Band<'a>),
    Derive(&'t mut Derivation<'a>),
}

/// The arguments of [`Kernel::derive`].
pub(crate) struct Derivation<'a> {
    pub inputs: Inputs<'a>,
    pub derived: &'a mut [u8],
    pub allowance: Allowance,
}
