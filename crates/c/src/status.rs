//! Failures, as codes and as text.

use core::ffi::{CStr, c_char};

use arenite::Error;

/// The result of a call: `ARENITE_OK`, or the kind of its failure. Later releases may add kinds.
pub type arenite_status = i32;

/// It worked.
pub const ARENITE_OK: arenite_status = 0;
/// A pointer is null.
pub const ARENITE_NULL: arenite_status = 1;
/// A pointer is not aligned for its type, or a memory not to 16 bytes.
pub const ARENITE_MISALIGNED: arenite_status = 2;
/// An index, a count, a length or an option is wrong, or buffers overlap.
pub const ARENITE_ARGUMENT: arenite_status = 3;
/// The call does not fit the model's present state, such as running one that is not loaded.
pub const ARENITE_STATE: arenite_status = 4;
/// The file is no model, is damaged, or has an operator that is unsupported or not linked.
pub const ARENITE_MODEL: arenite_status = 5;
/// A memory is too small.
pub const ARENITE_MEMORY: arenite_status = 6;
/// The prepared program is missing, stale or damaged, or an option conflicts with it.
pub const ARENITE_PREPARED: arenite_status = 7;
/// An operator failed, or a loop did not end.
pub const ARENITE_FAILED: arenite_status = 8;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Failure {
    Library(Error),
    Call(arenite_status, &'static str),
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}

impl Failure {
    pub(crate) const fn argument(text: &'static str) -> Self {
        Self::Call(ARENITE_ARGUMENT, text)
    }

    pub(crate) fn status(&self) -> arenite_status {
        use Error::*;
        match *self {
            Self::Call(status, _) => status,
            Self::Library(Model(_) | Unsupported { .. } | NotLinked { .. }) => ARENITE_MODEL,
            Self::Library(
                TooSmall { .. }
                | TooSmallToLoad { .. }
                | PlanningTooSmall { .. }
                | TooFewMemories { .. }
                | Arena(_),
            ) => ARENITE_MEMORY,
            Self::Library(NotPrepared | Stale(_) | Damaged(_) | Conflict(_)) => ARENITE_PREPARED,
            Self::Library(
                InputNotSet { .. }
                | NoResult
                | NotRunning
                | NeedsReset
                | NeedsRow { .. }
                | NoRowWanted { .. },
            ) => ARENITE_STATE,
            Self::Library(Kernel { .. } | LoopLimit { .. } | Plan(_) | Internal(_)) => {
                ARENITE_FAILED
            }
            Self::Library(_) => ARENITE_ARGUMENT,
        }
    }
}

/// A few words for a status. Unlike `arenite_error_text`, it links no formatting code.
#[unsafe(no_mangle)]
pub extern "C" fn arenite_status_text(status: arenite_status) -> *const c_char {
    let text: &CStr = match status {
        ARENITE_OK => c"no error",
        ARENITE_NULL => c"a pointer is null",
        ARENITE_MISALIGNED => c"a pointer is misaligned",
        ARENITE_ARGUMENT => c"an argument is wrong",
        ARENITE_STATE => c"the call is out of order",
        ARENITE_MODEL => c"the model is damaged or unsupported",
        ARENITE_MEMORY => c"a memory is too small",
        ARENITE_PREPARED => c"the prepared program is unusable",
        ARENITE_FAILED => c"the inference failed",
        _ => c"no such status",
    };
    text.as_ptr()
}
