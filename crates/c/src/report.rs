//! What a model says of itself: its tensors, its audit and its last error.

use core::ffi::{c_char, c_void};
use core::fmt::Display;

use arenite::Tier;

use crate::handle::{Handle, arenite_model};
use crate::pointers::store;
use crate::status::{Misuse, arenite_status};
use crate::tensor::arenite_tensor;
use crate::{opaque, text};

/// The use of one memory.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct arenite_usage {
    /// The size that the memory must have for the model to load and run.
    pub needed: usize,
    /// Bytes held for good.
    pub persistent: usize,
    /// Bytes of tensors and scratch.
    pub activations: usize,
    /// Bytes written to it and read from it in one inference.
    pub traffic: u64,
    /// Bytes read from the model's file in one inference; the same for every memory.
    pub model_traffic: u64,
}

/// Stores the numbers of inputs and outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_counts(
    model: *mut arenite_model,
    inputs: *mut usize,
    outputs: *mut usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded, _| {
            store(inputs, loaded.input_count())?;
            Ok(store(outputs, loaded.output_count())?)
        })
    }
}

/// Describes an input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_input_info(
    model: *mut arenite_model,
    index: usize,
    info: *mut arenite_tensor,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe { Handle::with(model, |loaded, _| Ok(store(info, loaded.input_info(index)?.into())?)) }
}

/// Describes an output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_output_info(
    model: *mut arenite_model,
    index: usize,
    info: *mut arenite_tensor,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe { Handle::with(model, |loaded, _| Ok(store(info, loaded.output_info(index)?.into())?)) }
}

/// Describes the use of a memory, by its position in the list that loading was given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_audit(
    model: *mut arenite_model,
    memory: usize,
    usage: *mut arenite_usage,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded, _| {
            let (needs, audit, tier) = (loaded.needs(), loaded.audit(), Tier::new(memory as u8));
            if memory >= needs.memories() {
                return Err(Misuse::NoSuchItem.into());
            }
            let (needed, persistent, activations) =
                (needs.memory(tier), needs.persistent(tier), needs.activations(tier));
            let (traffic, model_traffic) = (audit.traffic(tier), audit.model_traffic());
            Ok(store(
                usage,
                arenite_usage { needed, persistent, activations, traffic, model_traffic },
            )?)
        })
    }
}

/// Describes a tensor of `arenite_options.kept`, and stores where it lies, until an input is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_kept_data(
    model: *mut arenite_model,
    tensor: usize,
    info: *mut arenite_tensor,
    data: *mut *const c_void,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded, _| {
            store(info, loaded.kept_info(tensor)?.into())?;
            Ok(store(data, loaded.kept_bytes(tensor)?.as_ptr().cast())?)
        })
    }
}

/// Writes why the last call on `model` failed and what to do, cut to `bytes` with its final zero.
/// The text is empty if that call succeeded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_error_text(
    model: *mut arenite_model,
    text: *mut c_char,
    bytes: usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        let failure =
            opaque::head(model).map_or_else(|unset| Some(unset.into()), |handle| handle.failure);
        text::write(failure.as_ref().map(|failure| failure as &dyn Display), text, bytes)
    }
}
