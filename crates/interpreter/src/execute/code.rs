//! The code that an inference may call: only what its operator set names is linked.

use arenite_kernels::{Backend, Fault};

use super::custom::CustomSteps;
use super::{Machine, Stager};
use crate::operators::custom::Custom;
use crate::operators::{Kernel, Perform, Task, registry};
use crate::program::{Features, Flaw, LOOKUP_BYTES, Operand, Program, Step, replay};
use crate::{Builtin, CustomOperator, OperatorSet};

/// A [`Linked`] without its backend's type, so that loading and running are compiled once.
pub(crate) trait Code {
    /// `None` if there is no such kernel.
    fn perform(&self, kernel: u8, params: &[u8], task: Task<'_, '_>) -> Option<Result<(), Fault>>;

    fn look_up(&self, table: &[u8; LOOKUP_BYTES], bytes: &mut [u8]);

    /// Its name and revision.
    fn backend(&self) -> (&str, u32);

    fn engine(&self) -> &'static Engine;

    fn extensions(&self) -> &Extensions<'_>;
}

/// The user's code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extensions<'a> {
    pub custom_operators: &'a [&'a dyn CustomOperator],
    pub stager: Option<&'a dyn Stager>,
}

/// A backend, with the code of one operator set and of the user.
pub(crate) struct Linked<'a, B> {
    pub backend: B,
    perform: Perform<B>,
    engine: &'static Engine,
    pub extensions: Extensions<'a>,
}

impl<'a, B: Backend> Linked<'a, B> {
    #[inline(always)]
    pub(crate) fn new<S: OperatorSet>(backend: B, extensions: Extensions<'a>) -> Self {
        let engine = &const { Engine::of::<S>() };
        Self { backend, perform: registry::perform::<S, B>, engine, extensions }
    }
}

impl<B: Backend> Code for Linked<'_, B> {
    fn perform(&self, kernel: u8, params: &[u8], task: Task<'_, '_>) -> Option<Result<(), Fault>> {
        (self.perform)(&self.backend, kernel, params, task)
    }

    fn look_up(&self, table: &[u8; LOOKUP_BYTES], bytes: &mut [u8]) {
        self.backend.lookup(table, bytes);
    }

    fn backend(&self) -> (&str, u32) {
        (self.backend.name(), self.backend.revision().into())
    }

    fn engine(&self) -> &'static Engine {
        self.engine
    }

    fn extensions(&self) -> &Extensions<'_> {
        &self.extensions
    }
}

type Replay = fn(&Program<'_>) -> Result<(), Flaw>;
type Jump = fn(&mut Machine<'_, '_, '_>, &Step) -> Result<bool, Fault>;
type Feed = fn(&mut Machine<'_, '_, '_>, &Step, u32, &[u8]) -> Result<(), Fault>;
pub(super) type Transfer = fn(&mut Machine<'_, '_, '_>, &Step, &Operand) -> Result<(), Fault>;

/// The parts of the executor that an operator set may leave out. Nothing else calls them.
pub(crate) struct Engine {
    pub features: Features,
    pub replay: Option<Replay>,
    pub custom: Option<&'static CustomSteps>,
    pub(super) is_taken: Option<Jump>,
    pub(super) feed: Option<Feed>,
    pub(super) copy: Option<Transfer>,
    pub(super) rederive: Option<Transfer>,
}

impl Engine {
    const fn of<S: OperatorSet>() -> Self {
        const fn only_if<T: Copy>(is_linked: bool, part: T) -> Option<T> {
            if is_linked { Some(part) } else { None }
        }
        let features = S::CONTENTS.features();
        let has_custom = S::CONTENTS.has_kernel(&[Builtin::CUSTOM], Custom::ID, &[]);
        Self {
            features,
            replay: only_if(features.covers(Features::BANDS), replay),
            custom: only_if(has_custom, &CustomSteps::ALL),
            is_taken: only_if(features.covers(Features::JUMPS), |m, step| m.is_taken(step)),
            feed: only_if(features.covers(Features::FEEDS), |m, step, row, bytes| {
                m.feed(step, row, bytes)
            }),
            copy: only_if(features.covers(Features::COPIES), |m, step, at| m.copy(step, at)),
            rederive: only_if(features.covers(Features::DERIVES), |m, step, at| {
                m.rederive(step, at)
            }),
        }
    }
}
