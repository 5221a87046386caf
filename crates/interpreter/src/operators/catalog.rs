//! The operators and the backend, as the compiler sees them.

use core::marker::PhantomData;

use arenite_kernels::{Backend, Shortcut};
use arenite_model::{Builtin, TensorType};

use super::{OperatorSet, registry};
use crate::compile::{Catalog, KernelSet, Lower};
use crate::kernel::{Allowance, KernelNeeds};

/// A backend with the operators of a set.
pub(crate) struct Operators<'a, B, S>(&'a B, PhantomData<S>);

impl<'a, B, S> Operators<'a, B, S> {
    pub(crate) fn new(backend: &'a B) -> Self {
        Self(backend, PhantomData)
    }
}

impl<B: Backend, S: OperatorSet> Catalog for Operators<'_, B, S> {
    fn lowering(&self, builtin: Builtin) -> Option<Lower> {
        registry::lowering::<S>(builtin)
    }

    fn is_known(&self, builtin: Builtin) -> bool {
        registry::is_known(builtin)
    }
}

impl<B: Backend, S: OperatorSet> KernelSet for Operators<'_, B, S> {
    fn is_listed(&self, operator: (Builtin, TensorType), kernel: u8) -> bool {
        !cfg!(debug_assertions) || registry::is_listed(operator, kernel)
    }

    fn allows(&self, shortcut: Shortcut) -> bool {
        self.0.allows(shortcut)
    }

    fn needs(
        &self,
        kernel: u8,
        params: &[u8],
        allowance: Allowance,
    ) -> Option<Result<KernelNeeds, u32>> {
        registry::needs::<S, B>(self.0, kernel, params, allowance)
    }
}
