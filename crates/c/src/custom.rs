//! Operators that the firmware implements.

use core::ffi::{c_char, c_void};
use core::ptr;

use arenite::{CustomCall, CustomNeeds, CustomOperator, Signature};

use crate::pointers::{required, store};
use crate::status::{Checked, Misuse, arenite_status, status_of};
use crate::tensor::arenite_tensor;
use crate::text;

/// The most custom operators of one model.
pub const ARENITE_MAX_CUSTOM_OPERATORS: usize = 8;

/// One use of a custom operator. It is valid until the callback returns.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_call {
    /// The number of inputs, absent ones included.
    pub input_count: usize,
    /// The number of outputs.
    pub output_count: usize,
    /// The options as the file stores them, usually a FlexBuffer.
    pub options: *const c_void,
    /// Their length.
    pub option_bytes: usize,
    /// Lasts from one inference to the next. It is on a 16-byte boundary, and null in `prepare`.
    pub state: *mut c_void,
    /// Its length, which `prepare` sets.
    pub state_bytes: usize,
    /// Holds junk at the start of every run. It is on a 16-byte boundary, and null but in `run`.
    pub scratch: *mut c_void,
    /// Its length, which `prepare` sets.
    pub scratch_bytes: usize,
    /// The library's own.
    pub opaque: *mut c_void,
}

/// Returns null, or why it failed as a text that stays, such as a literal.
pub type arenite_custom_function =
    Option<unsafe extern "C" fn(context: *mut c_void, call: *mut arenite_call) -> *const c_char>;

/// An operator that a model names with a custom code. It serves every use of that name, so what
/// differs between uses belongs in the state.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_custom_operator {
    /// The custom code.
    pub name: *const c_char,
    /// Checks a use, and sets its `state_bytes` and `scratch_bytes`. It may be called many times,
    /// and must always answer alike. Null accepts every use, with neither.
    pub prepare: arenite_custom_function,
    /// Sets up the state, which is all zeros, at load and at every reset. It may be null.
    pub reset: Option<unsafe extern "C" fn(context: *mut c_void, call: *mut arenite_call)>,
    /// Writes every output.
    pub run: arenite_custom_function,
    /// Passed to each.
    pub context: *mut c_void,
}

/// An operator that has a name and a `run`, and keeps the header's contract.
#[repr(transparent)]
pub(crate) struct Custom(arenite_custom_operator);

// SAFETY: only its model calls it, and by the header's contract, one thread at a time uses that.
unsafe impl Sync for Custom {}

/// What a call's `opaque` points to.
struct Use<'a> {
    signature: Signature<'a>,
    /// Only in `run`.
    buffers: Option<CustomCall<'a>>,
}

impl Custom {
    /// # Safety
    /// It keeps the header's contract.
    pub(crate) unsafe fn of(operator: &arenite_custom_operator) -> Checked<&Self> {
        operator.run.ok_or(Misuse::Null)?;
        // SAFETY: the caller's promise; and the two types have one layout.
        unsafe { text::read(operator.name).map(|_| &*ptr::from_ref(operator).cast()) }
    }

    fn call(
        &self,
        function: arenite_custom_function,
        call: &mut arenite_call,
    ) -> Result<(), &'static str> {
        // SAFETY: the header's contract.
        unsafe {
            match function.map(|function| function(self.0.context, call)) {
                Some(message) if !message.is_null() => {
                    Err(text::read(message).unwrap_or("its message is not UTF-8"))
                }
                _ => Ok(()),
            }
        }
    }
}

impl Use<'_> {
    fn call(&mut self, state: &mut [u8], scratch: &mut [u8]) -> arenite_call {
        let start = |bytes: &mut [u8]| match bytes {
            [] => ptr::null_mut(),
            _ => bytes.as_mut_ptr().cast(),
        };
        arenite_call {
            input_count: self.signature.input_count(),
            output_count: self.signature.output_count(),
            options: self.signature.options().as_ptr().cast(),
            option_bytes: self.signature.options().len(),
            state_bytes: state.len(),
            state: start(state),
            scratch_bytes: scratch.len(),
            scratch: start(scratch),
            opaque: ptr::from_mut(self).cast(),
        }
    }

    /// # Safety
    /// `call` is that of a callback which has not returned.
    unsafe fn of<'a>(call: *const arenite_call) -> Checked<&'a mut Self> {
        // SAFETY: the caller's promise.
        unsafe { required(call)?.opaque.cast::<Self>().as_mut().ok_or(Misuse::Null) }
    }
}

impl CustomOperator for Custom {
    fn name(&self) -> &str {
        // SAFETY: the header's contract.
        unsafe { text::read(self.0.name) }.unwrap_or_default()
    }

    fn prepare(&self, &signature: &Signature<'_>) -> Result<CustomNeeds, &'static str> {
        let mut this = Use { signature, buffers: None };
        let mut call = this.call(&mut [], &mut []);
        self.call(self.0.prepare, &mut call)?;
        Ok(CustomNeeds::new().with_state(call.state_bytes).with_scratch(call.scratch_bytes))
    }

    fn reset(&self, &signature: &Signature<'_>, state: &mut [u8]) {
        let mut this = Use { signature, buffers: None };
        if let Some(reset) = self.0.reset {
            // SAFETY: the header's contract.
            unsafe { reset(self.0.context, &mut this.call(state, &mut [])) }
        }
    }

    fn run(&self, mut buffers: CustomCall<'_>) -> Result<(), &'static str> {
        let (state, scratch) = (buffers.take_state(), buffers.take_scratch());
        let mut this = Use { signature: buffers.signature(), buffers: Some(buffers) };
        self.call(self.0.run, &mut this.call(state, scratch))
    }
}

/// Describes an input of a custom operator, and stores where it lies, at any address. Outside `run`
/// that is null, unless it is a constant. An absent input is `ARENITE_ARGUMENT`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_call_input(
    call: *const arenite_call,
    index: usize,
    info: *mut arenite_tensor,
    data: *mut *const c_void,
) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let Use { signature, buffers } = Use::of(call)?;
        let tensor = signature.input(index).ok_or(Misuse::NoSuchItem)?;
        let bytes = buffers.as_ref().map(|buffers| buffers.input(index));
        let bytes = bytes.or_else(|| Some(tensor.data()?.bytes()));
        store(info, tensor.into())?;
        Ok(store(data, bytes.map_or(ptr::null(), |bytes| bytes.as_ptr().cast()))?)
    })
}

/// The same for an output.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_call_output(
    call: *const arenite_call,
    index: usize,
    info: *mut arenite_tensor,
    data: *mut *mut c_void,
) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let Use { signature, buffers } = Use::of(call)?;
        store(info, signature.output(index).ok_or(Misuse::NoSuchItem)?.into())?;
        let start = buffers.as_mut().map(|buffers| buffers.output(index).as_mut_ptr().cast());
        Ok(store(data, start.unwrap_or(ptr::null_mut()))?)
    })
}
