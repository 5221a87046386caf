//! A short way to declare kernels, and the loops that element-wise ones share.

use arenite_kernels::ops::{elementwise, list::List, walk};
use arenite_kernels::{Backend, Fault};
use bytemuck::{Pod, Zeroable};

use crate::compile::{Lowered, Lowering, StepBuilder, Tensor};
use crate::kernel::{Allowance, Band, Inputs, Kernel, KernelNeeds};

/// Declares kernels: `Name = number, [output types], |params: Type, band| run;`
///
/// The closure may also take the backend. A kernel that needs memory ends in `, memory: Type;`, where
/// the type implements [`Memory`].
macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident = $id:literal, [$($output:ident),*],
        |$params:tt: $type:ty, $band:ident $(, $backend:ident)?| $run:expr
        $(, memory: $memory:ty)?;)*) => {$(
        $(#[$doc])*
        pub(crate) struct $name;

        impl $crate::kernel::Kernel for $name {
            const ID: u8 = $id;
            const OUTPUTS: &'static [arenite_model::TensorType] =
                &[$(arenite_model::TensorType::$output),*];
            type Params = $type;

            fn run<B: arenite_kernels::Backend>(
                params: &$type,
                band: &mut $crate::kernel::Band<'_>,
                _backend: &B,
            ) -> Result<(), arenite_kernels::Fault> {
                // Unless it takes the backend, it is compiled once and not for each.
                fn shared(
                    $params: &$type,
                    $band: &mut $crate::kernel::Band<'_>,
                    $($backend: &impl arenite_kernels::Backend,)?
                ) -> Result<(), arenite_kernels::Fault> {
                    $run
                }
                $(let $backend = _backend;)?
                shared(params, band, $($backend)?)
            }

            $(fn needs<B: arenite_kernels::Backend>(
                params: &$type,
                allowance: $crate::kernel::Allowance,
                backend: &B,
            ) -> Result<$crate::kernel::KernelNeeds, u32> {
                <$memory as $crate::operators::declare::Memory<$type>>::needs(params, allowance, backend)
            }

            #[inline(always)]
            fn derive<B: arenite_kernels::Backend>(
                params: &$type,
                inputs: $crate::kernel::Inputs<'_>,
                derived: &mut [u8],
                _: $crate::kernel::Allowance,
                backend: &B,
            ) -> Result<(), arenite_kernels::Fault> {
                <$memory as $crate::operators::declare::Memory<$type>>::derive(params, inputs, derived, backend)
            })?
        }
    )*};
}
pub(super) use kernels;

/// The scratch and the derived bytes of some kernels whose parameters are `P`.
pub(super) trait Memory<P> {
    /// As [`Kernel::needs`].
    fn needs<B: Backend>(params: &P, allowance: Allowance, backend: &B)
    -> Result<KernelNeeds, u32>;

    /// As [`Kernel::derive`].
    fn derive<B: Backend>(_: &P, _: Inputs<'_>, _derived: &mut [u8], _: &B) -> Result<(), Fault> {
        Ok(())
    }
}

/// Parameters that end in a list, of which a program stores only the used part.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Listed<H, T> {
    pub head: H,
    pub list: List<T>,
}

impl<'a> Lowering<'a> {
    /// Starts a step with [`Listed`] parameters.
    #[inline]
    pub(super) fn listing<K, H: Pod, T: Pod>(
        &mut self,
        head: &H,
        list: &List<T>,
    ) -> StepBuilder<'_, 'a>
    where
        K: Kernel<Params = Listed<H, T>>,
    {
        self.step_of(K::ID, &[bytemuck::bytes_of(head), list.used_bytes()])
    }
}

/// Applies `function` to each element of the first input.
#[inline(always)]
pub(super) fn map<A: Pod, R: Pod>(
    band: &mut Band<'_>,
    function: impl Fn(A) -> R,
) -> Result<(), Fault> {
    band.each_run(|[input], output, _| elementwise::map(input, output, &function))
}

/// Reads the first bytes and writes the second.
pub(super) type Stage<'f> = &'f dyn Fn(&[u8], &mut [u8]) -> Result<(), Fault>;

/// Calls `line` for each stretch of the first input and of the output, which have the given bytes.
pub(super) fn each_line(
    band: &mut Band<'_>,
    (input_bytes, output_bytes): (u32, u32),
    line: Stage<'_>,
) -> Result<(), Fault> {
    band.each_run(|[input], output, _| {
        let mut lines =
            walk::lines((input, input_bytes as usize), (output, output_bytes as usize))?;
        lines.try_for_each(|(input, output)| line(input, output))
    })
}

/// Adds a step whose kernel is a [`map`].
#[inline]
pub(super) fn lower_map<K: Kernel>(
    cx: &mut Lowering<'_>,
    params: &K::Params,
    input: &Tensor<'_>,
    output: &Tensor<'_>,
) -> Lowered {
    cx.step::<K>(params).rows(input.rows()).each_element(input).writes(output)
}
