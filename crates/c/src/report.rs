//! What a model says of itself: its tensors, its audit and its last error.

use core::ffi::c_char;
use core::fmt::{self, Write};

use arenite::{TensorInfo, Tier};

use crate::handle::{Handle, arenite_model};
use crate::pointers::{slice_mut, store};
use crate::status::{ARENITE_OK, Failure, arenite_status};

/// The type of a tensor of `float`. Other types have their numbers in the `.tflite` schema too.
pub const ARENITE_FLOAT32: u32 = 0;
/// `int32_t`.
pub const ARENITE_INT32: u32 = 2;
/// `uint8_t`.
pub const ARENITE_UINT8: u32 = 3;
/// `bool`.
pub const ARENITE_BOOL: u32 = 6;
/// `int16_t`.
pub const ARENITE_INT16: u32 = 7;
/// `int8_t`.
pub const ARENITE_INT8: u32 = 9;

/// An input or an output.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct arenite_tensor {
    /// Such as `ARENITE_INT8`.
    pub element: u32,
    /// The number of dimensions.
    pub rank: u32,
    /// The dimensions, outermost first.
    pub shape: [u32; 8],
    /// `real = scale * (stored - zero_point)`; or 0 if it is not quantized.
    pub scale: f32,
    /// The integer that stands for zero.
    pub zero_point: i32,
    /// Its length.
    pub bytes: usize,
    /// The length of a row, for an input that can be pushed by rows; otherwise 0.
    pub row_bytes: usize,
    /// Whether it is pushed by rows and never held whole.
    pub streams: bool,
}

impl From<TensorInfo<'_>> for arenite_tensor {
    fn from(info: TensorInfo<'_>) -> Self {
        let (shape, quantizer) = (info.tensor().shape(), info.quantizer());
        Self {
            element: info.tensor().element_type().code().into(),
            rank: shape.len() as u32,
            shape: core::array::from_fn(|axis| shape.get(axis).unwrap_or(0)),
            scale: quantizer.map_or(0.0, |quantizer| quantizer.scale()),
            zero_point: quantizer.map_or(0, |quantizer| quantizer.zero_point()),
            bytes: info.bytes(),
            row_bytes: info.row_bytes().unwrap_or(0),
            streams: info.streams(),
        }
    }
}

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
        Handle::with(model, |loaded| {
            store(inputs, loaded.input_count()).and_then(|()| store(outputs, loaded.output_count()))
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
    unsafe { Handle::with(model, |loaded| store(info, loaded.input_info(index)?.into())) }
}

/// Describes an output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_output_info(
    model: *mut arenite_model,
    index: usize,
    info: *mut arenite_tensor,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe { Handle::with(model, |loaded| store(info, loaded.output_info(index)?.into())) }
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
        Handle::with(model, |loaded| {
            let (needs, audit, tier) = (loaded.needs(), loaded.audit(), Tier::new(memory as u8));
            if memory >= needs.memories() {
                return Err(Failure::argument(
                    "the model has no such memory; name one that it has",
                ));
            }
            let (needed, persistent, activations) =
                (needs.memory(tier), needs.persistent(tier), needs.activations(tier));
            store(
                usage,
                arenite_usage {
                    needed,
                    persistent,
                    activations,
                    traffic: audit.traffic(tier),
                    model_traffic: audit.model_traffic(),
                },
            )
        })
    }
}

/// Keeps as much text as fits before a final zero.
struct Truncating<'a>(&'a mut [u8]);

impl Write for Truncating<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for &byte in text.as_bytes() {
            let [next, _, ..] = self.0 else { return Err(fmt::Error) };
            *next = byte;
            self.0 = core::mem::take(&mut self.0).get_mut(1..).unwrap_or_default();
        }
        Ok(())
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
    let (failure, text) = unsafe {
        (
            Handle::get(model).map_or_else(Some, |handle| handle.failure),
            slice_mut(text.cast::<u8>(), bytes),
        )
    };
    let text = match text {
        Ok(text) => text,
        Err(failure) => return failure.status(),
    };
    text.fill(0);
    let _cut_short = match failure {
        Some(Failure::Library(error)) => write!(Truncating(text), "{error}"),
        Some(Failure::Call(_, message)) => Truncating(text).write_str(message),
        None => Ok(()),
    };
    ARENITE_OK
}
