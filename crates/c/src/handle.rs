//! The value that C holds a model in.

use arenite::Interpreter;

use crate::Backend;
use crate::pointers::extent;
use crate::status::{ARENITE_OK, ARENITE_STATE, Failure, Outcome, arenite_status};

pub(crate) type Loaded = Interpreter<'static, 'static, Backend>;

/// A model and its last error. Make it `static` or zero it, and do not copy or move it once used.
/// Nothing has to be freed: loading again, or no longer using it, ends the use of its memories.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_model {
    opaque: [usize; 192],
    aligned: u64,
}

#[repr(C)]
pub(crate) struct Handle {
    /// Its own address, inverted, which zeros and copies lack.
    seal: usize,
    pub loaded: Option<Loaded>,
    pub failure: Option<Failure>,
}

const _: () = assert!(
    size_of::<Handle>() <= size_of::<arenite_model>()
        && align_of::<Handle>() <= align_of::<arenite_model>()
);

const NOT_LOADED: Failure =
    Failure::Call(ARENITE_STATE, "no model is loaded here; call arenite_load");

impl Handle {
    /// # Safety
    /// A pointer that passes the checks points to an initialised value that nothing else uses.
    pub(crate) unsafe fn get<'a>(model: *mut arenite_model) -> Outcome<&'a mut Self> {
        extent(model, 1)?;
        // SAFETY: the seal is the first word, and only `start` writes one that fits the address.
        unsafe {
            (model.cast::<usize>().read() == !model.addr())
                .then(|| &mut *model.cast())
                .ok_or(NOT_LOADED)
        }
    }

    /// Forgets whatever the value held, and runs `f` on it.
    ///
    /// # Safety
    /// A pointer that passes the checks can be written, and nothing else uses it.
    #[inline]
    pub(crate) unsafe fn start(
        model: *mut arenite_model,
        f: impl FnOnce(&mut Self) -> Outcome,
    ) -> arenite_status {
        if let Err(failure) = extent(model, 1) {
            return failure.status();
        }
        // SAFETY: the value is large and aligned enough, as asserted above.
        let handle = unsafe {
            model.cast::<Self>().write(Self { seal: !model.addr(), loaded: None, failure: None });
            &mut *model.cast::<Self>()
        };
        let outcome = f(handle);
        handle.record(outcome)
    }

    /// Runs `f` on the loaded model.
    ///
    /// # Safety
    /// As [`get`](Self::get).
    #[inline]
    pub(crate) unsafe fn with(
        model: *mut arenite_model,
        f: impl FnOnce(&mut Loaded) -> Outcome,
    ) -> arenite_status {
        // SAFETY: the caller's promise.
        match unsafe { Self::get(model) } {
            // The reason why loading failed says more than that nothing is loaded.
            Ok(Self { loaded: None, .. }) => NOT_LOADED.status(),
            Ok(handle) => {
                let outcome = handle.loaded.as_mut().map_or(Ok(()), f);
                handle.record(outcome)
            }
            Err(failure) => failure.status(),
        }
    }

    fn record(&mut self, outcome: Outcome) -> arenite_status {
        self.failure = outcome.err();
        self.failure.map_or(ARENITE_OK, |failure| failure.status())
    }
}
