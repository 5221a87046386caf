//! Running, whole or in steps.

use core::ffi::c_void;
use core::slice::{from_raw_parts, from_raw_parts_mut};

use arenite::{Inference, Input, Observer, Output, Piece, Progress, internals};

use crate::gemm::Backend;
use crate::handle::{Context, Handle, Loaded, arenite_model};
use crate::hooks::{Observing, arenite_observer};
use crate::pointers::{Extent, extent, optional, require_apart, slice, store};
use crate::status::{Checked, Misuse, Outcome, arenite_status};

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

/// An output of the caller's, at any address outside the model's memories and its file. Null and 0
/// stand for one that comes in pieces.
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

/// Some consecutive bytes of an output, which may be read until the inference goes on. The pieces
/// of an output cover it once, in any order.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct arenite_piece {
    /// The position among the model's outputs.
    pub output: usize,
    /// Where the bytes lie in the whole output.
    pub offset: usize,
    /// At any address.
    pub data: *const c_void,
    /// Their number.
    pub bytes: usize,
}

impl From<Piece<'_>> for arenite_piece {
    fn from(Piece { output, offset, bytes, .. }: Piece<'_>) -> Self {
        Self { output, offset, data: bytes.as_ptr().cast(), bytes: bytes.len() }
    }
}

/// Takes a piece. It must call no function on the model.
pub type arenite_take =
    Option<unsafe extern "C" fn(context: *mut c_void, piece: *const arenite_piece)>;

/// Why `arenite_step` returned. If it has no flag and no piece, it did the work that it was allowed.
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
    /// With `ARENITE_IO_STREAMS`, a piece of an output if its `bytes` are not 0.
    pub piece: arenite_piece,
}

type Running<'i, 'o> = Inference<'i, 'o, 'static, 'static, Backend>;
type List<T> = heapless::Vec<T, ARENITE_MAX_BUFFERS>;

/// The caller's buffers, as the interpreter takes them.
#[derive(Default)]
struct Borrowed<'a> {
    inputs: List<Input<'a>>,
    outputs: List<Output<'a>>,
}

impl Borrowed<'_> {
    /// An output overlaps no other buffer, nor the `row`, nor what the model has.
    ///
    /// # Safety
    /// The header's contract.
    #[inline(never)]
    unsafe fn fill(
        &mut self,
        buffers: *const arenite_buffers,
        context: &Context,
        row: Extent,
    ) -> Checked {
        let mut taken = heapless::Vec::<Extent, { 2 * ARENITE_MAX_BUFFERS + 1 }>::from_array([row]);
        // SAFETY: the header's contract; and each output is borrowed only once it is known to be apart.
        unsafe {
            let Some(buffers) = optional(buffers)? else { return Ok(()) };
            for &arenite_input { data, bytes } in slice(buffers.inputs, buffers.input_count)? {
                let own = extent(data.cast::<u8>(), bytes)?;
                context.footprint.require_readable(&own)?;
                let input = match own.is_empty() {
                    true => Input::none(),
                    false => Input::bytes(from_raw_parts(data.cast(), bytes)),
                };
                self.inputs
                    .push(input)
                    .ok()
                    .and(taken.push(own).ok())
                    .ok_or(Misuse::TooManyBuffers)?;
            }
            for &arenite_output { data, bytes } in slice(buffers.outputs, buffers.output_count)? {
                let own = extent(data.cast::<u8>(), bytes)?;
                context.footprint.require_writable(&own)?;
                require_apart(&own, &taken)?;
                let room =
                    if own.is_empty() { &mut [] } else { from_raw_parts_mut(data.cast(), bytes) };
                let pushed = self.outputs.push(Output::bytes(room)).ok();
                pushed.and(taken.push(own).ok()).ok_or(Misuse::TooManyBuffers)?;
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Begin {
    Start,
    Resume,
}

/// Calls `f` with an inference on the caller's buffers. `row` is one more that it will read.
///
/// # Safety
/// The header's contract.
#[inline(always)]
unsafe fn with_inference(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
    row: Option<&arenite_input>,
    begin: Begin,
    f: impl FnOnce(Running<'_, '_>) -> Outcome,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded, context| {
            let row = row.map_or(Ok(0..0), |row| {
                let row = extent(row.data.cast::<u8>(), row.bytes)?;
                context.footprint.require_readable(&row).map(|()| row)
            })?;
            let borrowed = &mut Borrowed::default();
            borrowed.fill(buffers, context, row)?;
            let inference = match begin {
                Begin::Start => loaded.start(&borrowed.inputs, &mut borrowed.outputs),
                Begin::Resume => loaded.resume(&borrowed.inputs, &mut borrowed.outputs),
            }?;
            f(match context.observer.as_mut().zip(context.as_observer) {
                Some((observer, as_observer)) => inference.observed_by(as_observer(observer)),
                None => inference,
            })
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
        with_inference(model, buffers, None, Begin::Start, |inference| Ok(inference.finish()?))
    }
}

/// Starts an inference for `arenite_step`, and cancels any other. Pass the same buffers until it ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_start(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe { with_inference(model, buffers, None, Begin::Start, |_paused| Ok(())) }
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
        with_inference(model, buffers, None, Begin::Resume, |mut inference| {
            extent(progress, 1)?;
            let mut reached = arenite_progress::default();
            match inference.step(multiply_adds)? {
                Progress::NeedsRow { input, row, .. } => {
                    (reached.needs_row, reached.input, reached.row) = (true, input, row);
                }
                Progress::Done => reached.done = true,
                _ => reached.piece = inference.piece().map(Into::into).unwrap_or_default(),
            }
            Ok(store(progress, reached)?)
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
        with_inference(model, buffers, Some(&pushed), Begin::Resume, |mut inference| {
            Ok(inference.push_row(input, Input::bytes(slice(row.cast(), bytes)?))?)
        })
    }
}

/// Pushes any whole number of rows, such as a strip that DMA has just filled, as `arenite_push_row`
/// does. `take` is given each piece of an output that is made meanwhile.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_push_rows(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
    input: usize,
    rows: *const c_void,
    bytes: usize,
    take: arenite_take,
    context: *mut c_void,
) -> arenite_status {
    let pushed = arenite_input { data: rows, bytes };
    // SAFETY: the header's contract.
    unsafe {
        with_inference(model, buffers, Some(&pushed), Begin::Resume, |mut inference| {
            let rows = Input::bytes(slice(rows.cast(), bytes)?);
            Ok(inference.push_rows(input, rows, taker(take, context)?)?)
        })
    }
}

/// Runs an inference that has started to its end, and gives `take` each piece that is still to come.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_finish(
    model: *mut arenite_model,
    buffers: *const arenite_buffers,
    take: arenite_take,
    context: *mut c_void,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        with_inference(model, buffers, None, Begin::Resume, |inference| {
            Ok(inference.finish_with(taker(take, context)?)?)
        })
    }
}

/// # Safety
/// `take` may be called with `context` for as long as the result is used.
unsafe fn taker(take: arenite_take, context: *mut c_void) -> Checked<impl FnMut(Piece<'_>)> {
    let take = take.ok_or(Misuse::Null)?;
    // SAFETY: the caller's promise.
    Ok(move |piece: Piece<'_>| unsafe { take(context, &piece.into()) })
}

/// Appends values to the window of a sliding input, and drops as many of its oldest. The next
/// inference needs no buffer for that input, and reuses rows of the last one if exactly one hop has
/// been pushed between them. The values must lie outside the model's memories.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_slide(
    model: *mut arenite_model,
    values: *const c_void,
    bytes: usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded, context| {
            context.footprint.require_readable(&extent(values.cast::<u8>(), bytes)?)?;
            Ok(loaded.slide(Input::bytes(slice(values.cast(), bytes)?))?)
        })
    }
}

/// Ends an inference that is in progress. A model that has state then needs `arenite_reset`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_cancel(model: *mut arenite_model) -> arenite_status {
    let cancel = |loaded: &mut Loaded, _: &mut Context| {
        loaded.cancel();
        Ok(())
    };
    // SAFETY: the header's contract.
    unsafe { Handle::with(model, cancel) }
}

/// Puts all state back as it was after loading.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_reset(model: *mut arenite_model) -> arenite_status {
    let reset = |loaded: &mut Loaded, _: &mut Context| {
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
        Handle::with(model, |loaded, _| {
            extent(data, 1)?;
            Ok(store(data, loaded.input_bytes_mut(index)?.as_mut_ptr().cast())?)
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
        Handle::with(model, |loaded, _| {
            Ok(store(data, loaded.output_bytes(index)?.as_ptr().cast())?)
        })
    }
}

/// The same at any time, whatever lies there now. It stays the same while the model has its activations.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_output_address(
    model: *mut arenite_model,
    index: usize,
    data: *mut *const c_void,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded, _| {
            Ok(store(data, internals::output_place(loaded, index)?.as_ptr().cast())?)
        })
    }
}

/// Tells `observer`, which is copied, of every band from now on. Null ends that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_observe(
    model: *mut arenite_model,
    observer: *const arenite_observer,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::with(model, |loaded, context| {
            context.observer =
                optional(observer)?.map(|&observer| Observing::new(observer, loaded.model()));
            context.as_observer = Some(|observing| observing as &mut dyn Observer);
            Ok(())
        })
    }
}
