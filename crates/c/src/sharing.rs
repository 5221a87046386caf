//! Models in one arena: taking turns in its activations, and giving its bytes back.

use arenite::{Activations, Error, Needs};

use crate::arena::arenite_arena;
use crate::handle::{Handle, Loaded, arenite_model};
use crate::opaque;
use crate::pointers::slice;
use crate::status::{Checked, Misuse, Outcome, arenite_status};

/// The most models that share activations.
pub const ARENITE_MAX_SHARING: usize = 8;

/// Another model, which has to be in `arena`.
///
/// # Safety
/// As [`opaque::head`].
unsafe fn loaded_in<'a>(
    model: *mut arenite_model,
    arena: *mut arenite_arena,
) -> Checked<&'a mut Loaded> {
    // SAFETY: the caller's promise.
    let handle = unsafe { opaque::head(model) }?;
    let loaded = handle.loaded.as_mut().ok_or(Misuse::NotLoaded)?;
    if arena.is_null() || handle.context.arena != arena {
        Err(Misuse::OtherArena)
    } else {
        Ok(loaded)
    }
}

/// Refuses a model that has activations, which giving it others would lose.
fn require_detached(loaded: &Loaded) -> Checked {
    if arenite::internals::is_attached(loaded) { Err(Misuse::Attached) } else { Ok(()) }
}

/// Gives `model` activations that are large enough for it and for any of the `others`. All were
/// loaded `detached` in one arena, and never run at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_share_activations(
    model: *mut arenite_model,
    others: *const *mut arenite_model,
    count: usize,
) -> arenite_status {
    // SAFETY: the header's contract; and `model` is not borrowed a second time.
    unsafe {
        Handle::with(model, |loaded, context| {
            if context.arena.is_null() {
                return Err(Misuse::OtherArena.into());
            }
            require_detached(loaded)?;
            let mut needs =
                heapless::Vec::<Needs, ARENITE_MAX_SHARING>::from_array([loaded.needs()]);
            for &other in slice(others, count)?.iter().filter(|&&other| other != model) {
                let other = loaded_in(other, context.arena)?.needs();
                needs.push(other).map_err(|_| Misuse::TooManyOptions)?;
            }
            let shared = Activations::new(arenite_arena::get(context.arena)?, &needs)?;
            let _none = loaded.attach(shared);
            Ok(())
        })
    }
}

/// Gives `model` the activations that `from` has. Inputs and outputs in them are lost; state stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_take_activations(
    model: *mut arenite_model,
    from: *mut arenite_model,
) -> arenite_status {
    // SAFETY: the header's contract; and `model` is not borrowed a second time.
    unsafe {
        Handle::with(model, |loaded, context| {
            if from != model {
                require_detached(loaded)?;
                let _none = loaded.attach(loaded_in(from, context.arena)?.detach());
            }
            Ok(())
        })
    }
}

/// Ends a model, and gives its arena its bytes back, with any activations that it has. If a newer
/// model is in the way, this is `ARENITE_STATE`: release that, and then this one again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_release(model: *mut arenite_model) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        opaque::head(model).map_or_else(Misuse::status, |handle| {
            let outcome = release(handle);
            handle.record(outcome)
        })
    }
}

/// # Safety
/// The header's contract.
unsafe fn release(handle: &mut Handle) -> Outcome {
    let arena = Some(handle.context.arena).filter(|arena| !arena.is_null());
    // SAFETY: the header's contract.
    let arena = arena.map(|arena| unsafe { arenite_arena::get(arena) }).transpose()?;
    let loaded = handle.loaded.take().ok_or(Misuse::NotLoaded)?;
    handle.loaded = arena.and_then(|arena| loaded.release(arena).err());
    if handle.loaded.is_some() { Err(Error::NotReleased.into()) } else { Ok(()) }
}
