//! The code that an inference may call: only what its operator set names is linked.

use arenite_kernels::{Backend, Fault};

use super::{Engine, Extensions, Kernels};
use crate::OperatorSet;
use crate::kernel::Task;
use crate::operators::{Perform, registry};
use crate::program::LOOKUP_BYTES;

/// A [`Linked`] without its backend's type.
pub(crate) trait Code: Kernels {
    fn engine(&self) -> &'static Engine;
}

/// A backend, with the code of one operator set and of the user.
pub(crate) struct Linked<'a, B> {
    pub backend: B,
    perform: Perform<B>,
    pub engine: &'static Engine,
    pub extensions: Extensions<'a>,
}

impl<'a, B: Backend> Linked<'a, B> {
    #[inline(always)]
    pub(crate) fn new<S: OperatorSet>(backend: B, extensions: Extensions<'a>) -> Self {
        let engine = &const { Engine::of::<S>() };
        Self { backend, perform: registry::perform::<S, B>, engine, extensions }
    }
}

impl<B: Backend> Kernels for Linked<'_, B> {
    fn perform(&self, kernel: u8, params: &[u8], task: Task<'_, '_>) -> Option<Result<(), Fault>> {
        (self.perform)(&self.backend, kernel, params, task)
    }

    fn look_up(&self, table: &[u8; LOOKUP_BYTES], bytes: &mut [u8]) {
        self.backend.lookup(table, bytes);
    }

    fn backend(&self) -> (&str, u32) {
        (self.backend.name(), self.backend.revision().into())
    }

    fn extensions(&self) -> &Extensions<'_> {
        &self.extensions
    }
}

impl<B: Backend> Code for Linked<'_, B> {
    fn engine(&self) -> &'static Engine {
        self.engine
    }
}
