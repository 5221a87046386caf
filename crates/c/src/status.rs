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

/// A wrong call. It is one byte, and its text is linked only with `arenite_error_text`.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Misuse {
    #[error("a pointer is null; pass a valid one")]
    Null,
    #[error("a pointer is misaligned; pass one of its type")]
    Misaligned,
    #[error("a memory is misaligned; align it to 16 bytes")]
    MisalignedMemory,
    #[error("no model is loaded here; call arenite_load")]
    NotLoaded,
    #[error("the model still holds bytes of its arena; call arenite_release first")]
    NotReleased,
    #[error("the model was not loaded in an arena, or in that of the others; use arenite_load_in")]
    OtherArena,
    #[error("the model has activations already; load it detached")]
    Attached,
    #[error("a struct is not set up, or has been moved since; set it up where it lies")]
    NotSetUp,
    #[error(
        "hints, kept tensors, feedback, the cache and sliding come from the prepared file; leave them out"
    )]
    ListsForPrepared,
    #[error("a length exceeds the address space; correct it")]
    TooLong,
    #[error(
        "a buffer overlaps another, a memory, the model's file or its arenite_model; give it its \
         own bytes"
    )]
    Overlap,
    #[error("there are more than 4 memories; join some")]
    TooManyMemories,
    #[error("there are more than 16 buffers; use ARENITE_IO_ARENA")]
    TooManyBuffers,
    #[error("a list of options is longer than its ARENITE_MAX_ constant; shorten it")]
    TooManyOptions,
    #[error("an option has an unknown value; zero the options first")]
    UnknownOption,
    #[error("a name is not UTF-8; give it as the model does")]
    NotUtf8,
    #[error("there is a planning buffer and a planning arena; give one")]
    TwoPlanningArenas,
    #[cfg(not(feature = "gemm"))]
    #[error("this library takes no gemm; build it with ARENITE_GEMM")]
    NoGemm,
    #[error("this library has no self-test; build it with ARENITE_SELF_TEST")]
    NoSelfTest,
    #[error("there is no such memory, category or tensor; name one that exists")]
    NoSuchItem,
    #[error("the arena has a recording already; read that one")]
    Recorded,
    #[error("a step is above 480, a scale negative, or a window not 1 to 64; correct it")]
    SoundOption,
}

/// The result of checking a call.
pub(crate) type Checked<T = ()> = Result<T, Misuse>;

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Library(Error),
    #[error(transparent)]
    Call(#[from] Misuse),
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Library(error.into())
    }
}

/// The status of a call that has no model to keep its failure in.
pub(crate) fn status_of(call: impl FnOnce() -> Outcome) -> arenite_status {
    call().map_or_else(|failure| failure.status(), |()| ARENITE_OK)
}

impl Misuse {
    pub(crate) fn status(self) -> arenite_status {
        use Misuse::*;
        match self {
            Null => ARENITE_NULL,
            Misaligned | MisalignedMemory => ARENITE_MISALIGNED,
            NotLoaded | NotReleased | OtherArena | Attached | NotSetUp | NoSelfTest | Recorded => {
                ARENITE_STATE
            }
            ListsForPrepared => ARENITE_PREPARED,
            _ => ARENITE_ARGUMENT,
        }
    }
}

impl Failure {
    pub(crate) fn status(&self) -> arenite_status {
        use Error::*;
        match *self {
            Self::Call(misuse) => misuse.status(),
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
                | PieceWaits
                | StillRunning
                | NotSliding
                | NoRowWanted { .. }
                | NoActivations { .. }
                | Released
                | NotReleased,
            ) => ARENITE_STATE,
            Self::Library(
                Kernel { .. } | Custom { .. } | LoopLimit { .. } | Plan(_) | Internal(_),
            ) => ARENITE_FAILED,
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
