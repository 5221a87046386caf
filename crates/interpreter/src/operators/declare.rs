//! A short way to declare kernels, and the loops that element-wise ones share.

use arenite_kernels::Fault;
use arenite_kernels::ops::{elementwise, list::List, walk};
use bytemuck::{Pod, Zeroable};

use crate::compile::{Lowered, Lowering, StepBuilder, Tensor};
use crate::kernel::{Band, Kernel};

/// Declares kernels that need no scratch: `Name = number, [output types], |params: Type, band| run;`
macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident = $id:literal, [$($output:ident),*],
        |$params:tt: $type:ty, $band:ident $(, $backend:ident)?| $run:expr;)*) => {$(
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
        }
    )*};
}
pub(super) use kernels;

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
    cx.step::<K>(params).rows(input.rows()).in_place(input).writes(output)
}
