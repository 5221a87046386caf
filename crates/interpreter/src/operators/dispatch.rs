//! Turns the registry into functions that mention only the operators of one set.
//!
//! Lowering and running are separate functions, so firmware that runs only prepared models links
//! no compiler.

use arenite_kernels::{Backend, Fault};
use bytemuck::{Pod, Zeroable};

use super::OperatorSet;
use crate::kernel::{Allowance, Derivation, Kernel, KernelNeeds, Task};
use crate::program::Features;

/// Does a task with the kernel of some number and its parameters. `None` if it is not linked.
pub(crate) type Perform<B> = fn(&B, u8, &[u8], Task<'_, '_>) -> Option<Result<(), Fault>>;

/// Parameters that end in a list are stored only as far as it is used, so they may be cut short.
#[inline(never)]
fn copy_start(from: &[u8], to: &mut [u8]) {
    let len = from.len().min(to.len());
    to[..len].copy_from_slice(&from[..len]);
}

#[inline(always)]
pub(super) fn perform<K: Kernel, S: OperatorSet, B: Backend>(
    backend: &B,
    params: &[u8],
    task: Task<'_, '_>,
) -> Result<(), Fault> {
    let perform_task = if const { S::CONTENTS.features().covers(Features::DERIVES) } {
        perform_task::<K, B, true>
    } else {
        perform_task::<K, B, false>
    };
    // Only a table that is not aligned, or a list that ends it, has to be copied.
    match bytemuck::try_from_bytes(params.get(..size_of::<K::Params>()).unwrap_or_default()) {
        _ if matches!(task, Task::Exist) => Ok(()),
        Ok(params) => perform_task(backend, params, task),
        Err(_) => with_copy(backend, params, task, perform_task),
    }
}

#[inline(never)]
fn with_copy<P: Pod, B>(
    backend: &B,
    params: &[u8],
    task: Task<'_, '_>,
    perform: fn(&B, &P, Task<'_, '_>) -> Result<(), Fault>,
) -> Result<(), Fault> {
    // Filled where it lies: a value that is returned would be on the stack twice.
    let mut copy = P::zeroed();
    copy_start(params, bytemuck::bytes_of_mut(&mut copy));
    perform(backend, &copy, task)
}

// Each kernel has a frame of its own, so the stack holds the deepest and not all of them.
#[inline(never)]
fn perform_task<K: Kernel, B: Backend, const DERIVES: bool>(
    backend: &B,
    params: &K::Params,
    task: Task<'_, '_>,
) -> Result<(), Fault> {
    match task {
        Task::Run(band) => K::run(params, band, backend),
        Task::Derive(Derivation { inputs, derived, allowance }) if DERIVES => {
            K::derive(params, *inputs, derived, *allowance, backend)
        }
        _ => Err(Fault::Backend),
    }
}

#[inline(never)]
pub(super) fn needs<K: Kernel, B: Backend>(
    backend: &B,
    params: &[u8],
    allowance: Allowance,
) -> Result<KernelNeeds, u32> {
    let mut copy = K::Params::zeroed();
    copy_start(params, bytemuck::bytes_of_mut(&mut copy));
    K::needs(&copy, allowance, backend)
}

/// Each line is `OPERATOR | OTHER => lowering, [kernels that it may use], "what the manual says";`.
macro_rules! registry {
    ($($($builtin:ident)|+ => $lower:path, [$($kernel:ty),* $(,)?], $note:literal;)*) => {
        use arenite_kernels::{Backend, Fault};
        use arenite_model::{Builtin, TensorType};

        use super::dispatch;
        use super::set::{OperatorSet, SetContents};
        use crate::compile::Lower;
        use crate::kernel::{Allowance, Duplicate, Kernel, KernelNeeds, Task};

        /// The operators of each line, and its note.
        #[cfg(test)]
        pub(crate) const NOTES: &[(&[Builtin], &str)] = &[$((&[$(Builtin::$builtin),+], $note)),*];

        /// The number and the name of each kernel, as often as it is listed.
        #[cfg(test)]
        pub(crate) fn kernels() -> impl Iterator<Item = (u8, &'static str)> {
            [$($((<$kernel>::ID, core::any::type_name::<$kernel>()),)*)*].into_iter()
        }

        pub(crate) fn is_known(builtin: Builtin) -> bool {
            matches!(builtin, $($(Builtin::$builtin)|+)|*)
        }

        pub(crate) fn lowering<S: OperatorSet>(builtin: Builtin) -> Option<Lower> {
            match builtin {
                $($(Builtin::$builtin)|+
                    if const { S::CONTENTS.has_operator(&[$(Builtin::$builtin),+], &[]) } => Some($lower),)*
                _ => None,
            }
        }

        /// Whether a set with only `entry` links a kernel.
        pub(crate) fn is_listed(entry: (Builtin, TensorType), id: u8) -> bool {
            $({
                let _names = [$(Builtin::$builtin),+];
                $(if id == <$kernel>::ID && SetContents::Operators(&[entry]).has_operator(&_names, <$kernel>::OUTPUTS) {
                    return true;
                })*
            })*
            id == Duplicate::ID
        }

        pub(crate) fn perform<S: OperatorSet, B: Backend>(
            backend: &B,
            id: u8,
            params: &[u8],
            task: Task<'_, '_>,
        ) -> Option<Result<(), Fault>> {
            $({
                const _NAMES: &[Builtin] = &[$(Builtin::$builtin),+];
                $(if const { S::CONTENTS.has_kernel(_NAMES, <$kernel>::ID, <$kernel>::OUTPUTS) } && id == <$kernel>::ID {
                    return Some(dispatch::perform::<$kernel, S, B>(backend, params, task));
                })*
            })*
            if const { S::CONTENTS.has_kernel(&[], Duplicate::ID, &[]) } && id == Duplicate::ID {
                return Some(dispatch::perform::<Duplicate, S, B>(backend, params, task));
            }
            None
        }

        /// `None` if the kernel is not linked.
        pub(crate) fn needs<S: OperatorSet, B: Backend>(
            backend: &B,
            id: u8,
            params: &[u8],
            allowance: Allowance,
        ) -> Option<Result<KernelNeeds, u32>> {
            $({
                const _NAMES: &[Builtin] = &[$(Builtin::$builtin),+];
                $(if const { S::CONTENTS.has_kernel(_NAMES, <$kernel>::ID, <$kernel>::OUTPUTS) } && id == <$kernel>::ID {
                    return Some(dispatch::needs::<$kernel, B>(backend, params, allowance));
                })*
            })*
            (id == Duplicate::ID).then(|| Ok(KernelNeeds::default()))
        }
    };
}
pub(super) use registry;
