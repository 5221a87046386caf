//! The value that C holds a model in.

use core::ops::Range;

use arenite::Interpreter;

use crate::pointers::extent;
use crate::status::{ARENITE_OK, ARENITE_STATE, Failure, Outcome, arenite_status};
use crate::{ARENITE_MAX_MEMORIES, Backend};

pub(crate) type Loaded = Interpreter<'static, 'static, Backend>;

/// The addresses of a model's memories.
pub(crate) type Extents = [Range<usize>; ARENITE_MAX_MEMORIES];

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
    pub memories: Extents,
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
            let (seal, memories) = (!model.addr(), Extents::default());
            model.cast::<Self>().write(Self { seal, loaded: None, memories, failure: None });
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
        unsafe { Self::with_memories(model, |loaded, _| f(loaded)) }
    }

    /// The same, and tells `f` where the model's memories lie.
    ///
    /// # Safety
    /// As [`get`](Self::get).
    #[inline]
    pub(crate) unsafe fn with_memories(
        model: *mut arenite_model,
        f: impl FnOnce(&mut Loaded, &Extents) -> Outcome,
    ) -> arenite_status {
        // SAFETY: the caller's promise.
        let handle = match unsafe { Self::get(model) } {
            Ok(handle) => handle,
            Err(failure) => return failure.status(),
        };
        let Some(loaded) = &mut handle.loaded else {
            // The reason why loading failed says more than that nothing is loaded.
            handle.failure.get_or_insert(NOT_LOADED);
            return NOT_LOADED.status();
        };
        let outcome = f(loaded, &handle.memories);
        handle.record(outcome)
    }

    fn record(&mut self, outcome: Outcome) -> arenite_status {
        self.failure = outcome.err();
        self.failure.map_or(ARENITE_OK, |failure| failure.status())
    }
}
