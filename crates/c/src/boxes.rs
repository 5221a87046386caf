//! Turning a detector's output into boxes.

use core::ffi::{c_char, c_void};
use core::fmt::Display;
use core::mem::MaybeUninit;

use arenite_vision::{
    Decoder, Detection, Detections, Element, Encoding, Error, Fomo, Layout, Size, YoloV5, YoloV8,
    YoloV8Transposed,
};

use crate::opaque::{self, Opaque};
use crate::pointers::{Extent, extent, require_apart, required, slice, slice_mut, store};
use crate::status::{ARENITE_ARGUMENT, ARENITE_OK, Misuse, arenite_status};
use crate::tensor::{ARENITE_FLOAT32, ARENITE_INT8, ARENITE_INT16, ARENITE_UINT8, arenite_tensor};
use crate::text;

/// A decoder and its last error. Make it `static` or zero it, and do not copy or move it once used.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_decoder {
    opaque: [usize; 48],
}

/// Room for one box that may be an object.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_candidate {
    opaque: [u32; 7],
}

const _: () = assert!(
    size_of::<Detection>() <= size_of::<arenite_candidate>()
        && align_of::<Detection>() <= align_of::<arenite_candidate>()
);

/// One object. Its box is in fractions of the input's width and height, and may reach past 0 and 1.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_detection {
    /// The left edge.
    pub left: f32,
    /// The top edge.
    pub top: f32,
    /// The right edge.
    pub right: f32,
    /// The bottom edge.
    pub bottom: f32,
    /// How sure the model is, from 0 to 1.
    pub score: f32,
    /// Its class, from 0. FOMO's background is not counted.
    pub label: u32,
    /// The anchor or cell that found it.
    pub anchor: u32,
}

/// Choices for a decoder. Zero is the default for all but the first two.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_decoder_options {
    /// Room for the best candidates; a YOLO has some tens for each object. It must stay.
    pub candidates: *mut arenite_candidate,
    /// Their number.
    pub candidate_count: usize,
    /// The least score of an object. The default is 0.25, or 0.5 for FOMO.
    pub min_score: f32,
    /// How much two boxes of a class may overlap and both stay. The default is 0.45.
    pub max_overlap: f32,
    /// The input's width, for a model whose boxes are in pixels.
    pub input_width: u16,
    /// Its height, for such a model.
    pub input_height: u16,
    /// The score of certainty. The default is 1.
    pub full_score: f32,
    /// Only for `arenite_yolo_v8_decoder`, to take an output in several pieces. It must stay.
    pub scratch: *mut c_void,
    /// Its length. The error says how much is needed.
    pub scratch_bytes: usize,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    Call(#[from] Misuse),
    #[error(transparent)]
    Decoder(#[from] Error),
    #[error("the output does not have this detector's shape or a type that it takes; check both")]
    Output,
}

/// A [`Decoder`] without its types.
trait AnyDecoder {
    fn push(&mut self, offset: usize, piece: &[u8]) -> Result<(), Error>;
    fn finish(&mut self) -> Result<Detections<'_>, Error>;
    fn restart(&mut self);
}

impl<L: Layout, E: Element> AnyDecoder for Decoder<'_, L, E> {
    fn push(&mut self, offset: usize, piece: &[u8]) -> Result<(), Error> {
        self.push(offset, piece)
    }

    fn finish(&mut self) -> Result<Detections<'_>, Error> {
        self.finish()
    }

    fn restart(&mut self) {
        self.restart();
    }
}

pub(crate) struct State {
    /// The body.
    decoder: Option<*mut dyn AnyDecoder>,
    /// The addresses of the `arenite_decoder`, the candidates and the scratch.
    own: [Extent; 3],
    refusal: Option<Refusal>,
}

impl Opaque for arenite_decoder {
    type Head = State;
    const UNSET: Misuse = Misuse::NotSetUp;
}

impl State {
    fn record(&mut self, outcome: Result<(), Refusal>) -> arenite_status {
        self.refusal = outcome.err();
        match self.refusal {
            None => ARENITE_OK,
            Some(Refusal::Call(misuse)) => misuse.status(),
            Some(_) => ARENITE_ARGUMENT,
        }
    }
}

/// Sets a decoder up. `layout` is given the output's dimensions, and the scratch.
///
/// # Safety
/// The header's contract.
unsafe fn set_up<L: Layout + 'static>(
    decoder: *mut arenite_decoder,
    output: *const arenite_tensor,
    options: *const arenite_decoder_options,
    layout: fn(&[u32], &'static mut [u8]) -> Option<L>,
) -> arenite_status {
    let empty = State { decoder: None, own: Default::default(), refusal: None };
    // SAFETY: the header's contract.
    let state = match unsafe { opaque::set_head(decoder, empty) } {
        Ok(state) => state,
        Err(misuse) => return misuse.status(),
    };
    // SAFETY: the header's contract; and the scratch is borrowed once it is known to be apart.
    let outcome = (|| unsafe {
        let (output, options) = (required(output)?, required(options)?);
        let scratch = extent(options.scratch.cast::<u8>(), options.scratch_bytes)?;
        state.own =
            [extent(decoder, 1)?, extent(options.candidates, options.candidate_count)?, scratch];
        (1..3).try_for_each(|index| require_apart(&state.own[index], &state.own[..index]))?;
        let scratch = slice_mut(options.scratch.cast(), options.scratch_bytes)?;
        let shape = output.shape.get(..output.rank as usize);
        let layout = shape.and_then(|shape| layout(shape, scratch)).ok_or(Refusal::Output)?;
        let (scale, zero) = (output.scale, output.zero_point);
        state.decoder = Some(match output.element {
            ARENITE_INT8 => options.place(decoder, layout, Encoding::int8(scale, zero)),
            ARENITE_UINT8 => options.place(decoder, layout, Encoding::uint8(scale, zero)),
            ARENITE_INT16 => options.place(decoder, layout, Encoding::int16(scale, zero)),
            ARENITE_FLOAT32 => options.place(decoder, layout, Encoding::float32()),
            _ => Err(Refusal::Output),
        }?);
        Ok(())
    })();
    state.record(outcome)
}

impl arenite_decoder_options {
    /// Makes a decoder in the body of `place`.
    ///
    /// # Safety
    /// The header's contract; and the candidates lie apart from all else.
    unsafe fn place<L: Layout + 'static, E: Element + 'static>(
        &self,
        place: *mut arenite_decoder,
        layout: L,
        mut encoding: Encoding<E>,
    ) -> Result<*mut dyn AnyDecoder, Refusal> {
        if (self.input_width, self.input_height) != (0, 0) {
            encoding = encoding.boxes_in_pixels(Size::new(self.input_width, self.input_height));
        }
        if self.full_score != 0.0 {
            encoding = encoding.scores_up_to(self.full_score);
        }
        // SAFETY: a candidate has room for a detection, and each is initialised before it is one.
        let room = unsafe {
            let room = slice_mut(self.candidates.cast(), self.candidate_count)?;
            room.fill(MaybeUninit::new(Detection::EMPTY));
            room.assume_init_mut()
        };
        let mut decoder = Decoder::new(layout, encoding, room)?;
        if self.min_score != 0.0 {
            decoder = decoder.min_score(self.min_score);
        }
        if self.max_overlap != 0.0 {
            decoder = decoder.max_overlap(self.max_overlap);
        }
        // SAFETY: the caller's promise.
        Ok(unsafe { opaque::set_body(place, decoder) }?)
    }
}

/// Runs `f` on a decoder that is set up, with the addresses that it holds.
///
/// # Safety
/// The header's contract.
unsafe fn with(
    decoder: *mut arenite_decoder,
    f: impl FnOnce(&mut dyn AnyDecoder, &[Extent]) -> Result<(), Refusal>,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        opaque::head(decoder).map_or_else(Misuse::status, |state| match state.decoder {
            Some(decoder) => state.record(f(&mut *decoder, &state.own)),
            None => Misuse::NotSetUp.status(),
        })
    }
}

/// Sets up a decoder for the output of YOLOv5, whose shape is `[1, anchors, 5 + classes]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_yolo_v5_decoder(
    decoder: *mut arenite_decoder,
    output: *const arenite_tensor,
    options: *const arenite_decoder_options,
) -> arenite_status {
    let layout = |shape: &[u32], _| match *shape {
        [1, anchors, values] => {
            Some(YoloV5::new(anchors as usize, values.checked_sub(5)? as usize))
        }
        _ => None,
    };
    // SAFETY: the header's contract.
    unsafe { set_up(decoder, output, options, layout) }
}

/// The same for YOLOv8 and YOLO11: `[1, 4 + classes, anchors]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_yolo_v8_decoder(
    decoder: *mut arenite_decoder,
    output: *const arenite_tensor,
    options: *const arenite_decoder_options,
) -> arenite_status {
    let layout = |shape: &[u32], scratch| match *shape {
        [1, values, anchors] => Some(
            YoloV8::new(anchors as usize, values.checked_sub(4)? as usize).with_scratch(scratch),
        ),
        _ => None,
    };
    // SAFETY: the header's contract.
    unsafe { set_up(decoder, output, options, layout) }
}

/// The same for those two, transposed: `[1, anchors, 4 + classes]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_yolo_v8_transposed_decoder(
    decoder: *mut arenite_decoder,
    output: *const arenite_tensor,
    options: *const arenite_decoder_options,
) -> arenite_status {
    let layout = |shape: &[u32], _| match *shape {
        [1, anchors, values] => {
            Some(YoloV8Transposed::new(anchors as usize, values.checked_sub(4)? as usize))
        }
        _ => None,
    };
    // SAFETY: the header's contract.
    unsafe { set_up(decoder, output, options, layout) }
}

/// The same for FOMO: `[1, height, width, 1 + classes]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_fomo_decoder(
    decoder: *mut arenite_decoder,
    output: *const arenite_tensor,
    options: *const arenite_decoder_options,
) -> arenite_status {
    let layout = |shape: &[u32], _| match *shape {
        [1, height, width, values] => {
            let grid = Size::new(width.try_into().ok()?, height.try_into().ok()?);
            Some(Fomo::new(grid, values.checked_sub(1)? as usize))
        }
        _ => None,
    };
    // SAFETY: the header's contract.
    unsafe { set_up(decoder, output, options, layout) }
}

/// Takes the bytes that start at `offset` in the output: all of it, or whole anchors or cells in any
/// order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_decoder_push(
    decoder: *mut arenite_decoder,
    offset: usize,
    piece: *const c_void,
    bytes: usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        with(decoder, |decoder, own| {
            require_apart(&extent(piece.cast::<u8>(), bytes)?, own)?;
            Ok(decoder.push(offset, slice(piece.cast(), bytes)?)?)
        })
    }
}

/// Stores the best `capacity` objects of this output, highest score first, and their `count`.
/// `dropped` is the number of objects and candidates for which there was no room.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_decoder_finish(
    decoder: *mut arenite_decoder,
    found: *mut arenite_detection,
    capacity: usize,
    count: *mut usize,
    dropped: *mut usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        with(decoder, |decoder, own| {
            for result in [extent(found, capacity)?, extent(count, 1)?, extent(dropped, 1)?] {
                require_apart(&result, own)?;
            }
            let all = decoder.finish()?;
            for (index, object) in all.iter().take(capacity).enumerate() {
                let &Detection { rect, score, class, anchor, .. } = object;
                let (left, top, right, bottom) = (rect.left, rect.top, rect.right, rect.bottom);
                let label = class.into();
                let object = arenite_detection { left, top, right, bottom, score, label, anchor };
                store(found.add(index), object)?;
            }
            store(count, all.len().min(capacity))?;
            Ok(store(dropped, all.dropped() + all.len().saturating_sub(capacity))?)
        })
    }
}

/// Gives up on this output, as after an inference that was cancelled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_decoder_restart(decoder: *mut arenite_decoder) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        with(decoder, |decoder, _| {
            decoder.restart();
            Ok(())
        })
    }
}

/// As `arenite_error_text`, for a decoder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_decoder_error_text(
    decoder: *mut arenite_decoder,
    text: *mut c_char,
    bytes: usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        let refusal =
            opaque::head(decoder).map_or_else(|unset| Some(unset.into()), |state| state.refusal);
        text::write(refusal.as_ref().map(|refusal| refusal as &dyn Display), text, bytes)
    }
}
