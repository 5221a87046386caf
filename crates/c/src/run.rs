//! Running, whole or in steps.

use core::ffi::c_void;
use core::ops::Range;

use arenite::{Input, Output, Progress};

use crate::handle::{Extents, Handle, Loaded, arenite_model};
use crate::pointers::{extent, require_apart, slice, slice_mut, store};
use crate::status::{Failure, Outcome, arenite_status};

/// The most inputs, and the most outputs, in an `arenite_buffers`.
pub const ARENITE_MAX_BUFFERS: usize = 16;

/// An input of the caller's, at any address outside the model's memories. Null and 0 stand for one
/// that is pushed by rows.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_input {
    /// Its values.
    pub data: *const c_void,
    /// Exactly the tensor's bytes.
    pub bytes: usize,
}

/// An output of the caller's, at any address outside the model's memories.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_output {
    /// Room for its values.
    pub data: *mut c_void,
    /// Exactly the tensor's bytes.
    pub bytes: usize,
}

/// The caller's buffers, in the model's order. With `ARENITE_IO_ARENA` they are copied, and either
/// list may be empty or the whole null.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_buffers {
    /// The inputs.
    pub inputs: *const arenite_input,
    /// Their number.
    pub input_count: usize,
    /// The outputs.
    pub outputs: *const arenite_output,
    /// Their number.
    pub output_count: usize,
}

/// Why `arenite_step` returned. If neither flag is set, it did the work that it was allowed.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct arenite_progress {
    /// The outputs are complete.
    pub done: bool,
    /// It cannot go on until `row` of `input` is pushed.
    pub needs_row: bool,
    /// The position among the model's inputs.
    pub input: usize,
    /// Rows are asked for in order, from 0.
    pub row: usize,
}

type Action<'a> = dyn FnMut(&mut Loaded, &[Input<'_>], &mut [Output<'_>]) -> Outcome + 'a;
type List<T> = heapless::Vec<T, ARENITE_MAX_BUFFERS>;

/// The addresses of a buffer of the caller's, if none is in the model's memories.
fn outside(memories: &Extents, data: *const c_void, bytes: usize) -> Outcome<Range<usize>> {
    let own = extent(data.cast::<u8>(), bytes)?;
    memories.iter().try_for_each(|memory| require_apart(&own, memory)).map(|()| own)
}

/// Calls `f` with the loaded model and the caller's buffers. Neither they nor the `row` overlap an
/// output or the model's memories.
///
/// # Safety
/// The header's contract.
unsafe fn with_buffers(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
    row: Option<&arenite_input>,
    f: &mut Action<'_>,
) -> arenite_status {
    const TOO_MANY: Failure =
        Failure::argument("there are more than 16 buffers; use ARENITE_IO_ARENA");
    // SAFETY: the header's contract; and each output is borrowed only once it is known to be apart.
    unsafe {
        Handle::with_memories(model, |loaded, memories| {
            if let Some(row) = row {
                outside(memories, row.data, row.bytes)?;
            }
            let (mut inputs, mut outputs) = (List::new(), List::new());
            if let Some(buffers) = slice(buffers, usize::from(!buffers.is_null()))?.first() {
                let read = slice(buffers.inputs, buffers.input_count)?;
                let written = slice(buffers.outputs, buffers.output_count)?;
                for input in read {
                    outside(memories, input.data, input.bytes)?;
                    let bytes = slice(input.data.cast(), input.bytes)?;
                    inputs
                        .push(if bytes.is_empty() { Input::none() } else { Input::bytes(bytes) })
                        .map_err(|_| TOO_MANY)?;
                }
                for (index, output) in written.iter().enumerate() {
                    let own = outside(memories, output.data, output.bytes)?;
                    let earlier = written
                        .iter()
                        .take(index)
                        .map(|other| (other.data.cast_const(), other.bytes));
                    for (data, bytes) in
                        read.iter().chain(row).map(|input| (input.data, input.bytes)).chain(earlier)
                    {
                        require_apart(&own, &extent(data.cast::<u8>(), bytes)?)?;
                    }
                    outputs
                        .push(Output::bytes(slice_mut(output.data.cast(), output.bytes)?))
                        .map_err(|_| TOO_MANY)?;
                }
            }
            f(loaded, &inputs, &mut outputs)
        })
    }
}

/// Runs one inference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_run(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        with_buffers(model, buffers, None, &mut |loaded, inputs, outputs| {
            Ok(loaded.start(inputs, outputs)?.finish()?)
        })
    }
}

/// Starts an inference for `arenite_step`, and cancels any other. Pass the same buffers until it ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_start(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        with_buffers(model, buffers, None, &mut |loaded, inputs, outputs| {
            Ok(loaded.start(inputs, outputs).map(drop)?)
        })
    }
}

/// Runs for at most `multiply_adds`, or for one row of one operator if that is more.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_step(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
    multiply_adds: u64,
    progress: *mut arenite_progress,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        with_buffers(model, buffers, None, &mut |loaded, inputs, outputs| {
            extent(progress, 1)?;
            store(
                progress,
                match loaded.resume(inputs, outputs)?.step(multiply_adds)? {
                    Progress::NeedsRow { input, row, .. } => {
                        arenite_progress { done: false, needs_row: true, input, row }
                    }
                    other => {
                        arenite_progress { done: other == Progress::Done, ..Default::default() }
                    }
                },
            )
        })
    }
}

/// Runs until the next row of `input` is needed, and copies it in. Step to the end after the last.
/// The row must lie outside the model's memories and the outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_push_row(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
    input: usize,
    row: *const c_void,
    bytes: usize,
) -> arenite_status {
    let pushed = arenite_input { data: row, bytes };
    // SAFETY: the header's contract.
    unsafe {
        with_buffers(model, buffers, Some(&pushed), &mut |loaded, inputs, outputs| {
            let row = Input::bytes(slice(row.cast(), bytes)?);
            Ok(loaded.resume(inputs, outputs)?.push_row(input, row)?)
        })
    }
}

/// Ends an inference that is in progress. A model that has state then needs `arenite_reset`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_cancel(model: *mut arenite_model) -> arenite_status {
    let cancel = |loaded: &mut Loaded| {
        loaded.cancel();
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { Handle::with(model, cancel) }
}

/// Puts all state back as it was after loading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_reset(model: *mut arenite_model) -> arenite_status {
    let reset = |loaded: &mut Loaded| {
        loaded.reset();
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { Handle::with(model, reset) }
}

/// Stores where an input lies in the memories. Fill it whole, and ask again before every inference.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_input_data(
    model: *mut arenite_model,
    index: usize,
    data: *mut *mut c_void,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded| {
            extent(data, 1)
                .and_then(|_| store(data, loaded.input_bytes_mut(index)?.as_mut_ptr().cast()))
        })
    }
}

/// Stores where an output of the last inference lies in the memories, until an input is set.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_output_data(
    model: *mut arenite_model,
    index: usize,
    data: *mut *const c_void,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded| store(data, loaded.output_bytes(index)?.as_ptr().cast()))
    }
}
