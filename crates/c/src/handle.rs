//! The value that C holds a model in.

use core::ptr;

use arenite::Interpreter;

use crate::arena::arenite_arena;
use crate::gemm::Backend;
use crate::hooks::Observing;
use crate::memories::Footprint;
use crate::opaque::{self, Opaque};
use crate::pointers::extent;
use crate::status::{ARENITE_OK, Checked, Failure, Misuse, Outcome, arenite_status};

pub(crate) type Loaded = Interpreter<'static, 'static, Backend>;

/// A model and its last error. Make it `static` or zero it, and do not copy or move it once used.
/// Unless it is in an `arenite_arena`, nothing has to be freed: loading again, or no longer using it,
/// ends the use of its memories.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_model {
    opaque: [usize; 208],
    aligned: u64,
}

/// Its body holds the list of its custom operators.
impl Opaque for arenite_model {
    type Head = Handle;
    const UNSET: Misuse = Misuse::NotLoaded;
}

pub(crate) struct Handle {
    pub loaded: Option<Loaded>,
    pub context: Context,
    pub failure: Option<Failure>,
}

/// What calls need beside the interpreter.
pub(crate) struct Context {
    pub footprint: Footprint,
    /// Null unless it was loaded in one.
    pub arena: *mut arenite_arena,
    pub observer: Option<Observing>,
    /// Made by `arenite_observe`, so that only its callers link the observer's code.
    pub as_observer: Option<fn(&mut Observing) -> &mut dyn arenite::Observer>,
}

impl Handle {
    /// Forgets whatever the value held, and runs `f` on it.
    ///
    /// # Safety
    /// As [`opaque::set_head`].
    #[inline(always)]
    pub(crate) unsafe fn start(
        model: *mut arenite_model,
        f: impl FnOnce(&mut Self) -> Outcome,
    ) -> arenite_status {
        // SAFETY: the caller's promise.
        match unsafe { Self::empty(model) } {
            Ok(handle) => {
                let outcome = f(handle);
                handle.record(outcome)
            }
            Err(misuse) => misuse.status(),
        }
    }

    /// Its temporaries are gone before loading starts.
    #[inline(never)]
    unsafe fn empty<'a>(model: *mut arenite_model) -> Checked<&'a mut Self> {
        let context = Context {
            footprint: Footprint::of(extent(model, 1)?),
            arena: ptr::null_mut(),
            observer: None,
            as_observer: None,
        };
        // SAFETY: the caller's promise.
        unsafe { opaque::set_head(model, Self { loaded: None, context, failure: None }) }
    }

    /// Runs `f` on the loaded model.
    ///
    /// # Safety
    /// As [`opaque::head`].
    #[inline]
    pub(crate) unsafe fn with(
        model: *mut arenite_model,
        f: impl FnOnce(&mut Loaded, &mut Context) -> Outcome,
    ) -> arenite_status {
        // SAFETY: the caller's promise.
        match unsafe { Self::loaded(model) } {
            Ok((loaded, context, failure)) => record(failure, f(loaded, context)),
            Err(status) => status,
        }
    }

    #[inline(never)]
    unsafe fn loaded<'a>(
        model: *mut arenite_model,
    ) -> Result<(&'a mut Loaded, &'a mut Context, &'a mut Option<Failure>), arenite_status> {
        // SAFETY: the caller's promise.
        let Self { loaded, context, failure } =
            unsafe { opaque::head(model) }.map_err(Misuse::status)?;
        let Some(loaded) = loaded else {
            // The reason why loading failed says more than that nothing is loaded.
            failure.get_or_insert(Misuse::NotLoaded.into());
            return Err(Misuse::NotLoaded.status());
        };
        Ok((loaded, context, failure))
    }

    pub(crate) fn record(&mut self, outcome: Outcome) -> arenite_status {
        record(&mut self.failure, outcome)
    }
}

#[inline(never)]
fn record(failure: &mut Option<Failure>, outcome: Outcome) -> arenite_status {
    *failure = outcome.err();
    failure.as_ref().map_or(ARENITE_OK, Failure::status)
}
