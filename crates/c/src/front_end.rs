//! Turning samples into a wake word model's input.

use arenite_audio::{FrontEnd, Quantizer};

use crate::opaque::{self, Opaque};
use crate::pointers::{extent, optional, require_apart, slice, store};
use crate::status::{Misuse, arenite_status, status_of};

/// The features in a frame.
pub const ARENITE_FEATURES: usize = 40;

/// The "micro" front end of ESPHome's wake words: 16 kHz samples in, and a frame of features for each
/// 30 ms out. Do not copy or move it once it is set up.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_front_end {
    opaque: [u64; 144],
}

/// Zero is the default of each field, and suits ESPHome's wake words.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct arenite_front_end_options {
    /// The samples from one frame to the next, up to 480. The default is 160.
    pub step: usize,
    /// The scale of the model's input. The default is 26/255, with a zero point of -128.
    pub scale: f32,
    /// The zero point that goes with `scale`.
    pub zero_point: i8,
}

/// What a front end made of some samples.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_frame {
    /// How many of the samples it took. Pass the rest to the next call.
    pub taken: usize,
    /// Whether they completed a frame. If not, the arrays are zeros.
    pub is_complete: bool,
    /// Each stands for a real value of 1/25.6 times as much.
    pub features: [u16; ARENITE_FEATURES],
    /// The same, as the model's input stores them.
    pub quantized: [i8; ARENITE_FEATURES],
}

impl Opaque for arenite_front_end {
    type Head = (FrontEnd, Quantizer);
    const UNSET: Misuse = Misuse::NotSetUp;
}

/// Sets up a front end, or starts it on a new stream. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_front_end_init(
    front_end: *mut arenite_front_end,
    options: *const arenite_front_end_options,
) -> arenite_status {
    status_of(|| {
        // SAFETY: the header's contract.
        let options = unsafe { optional(options) }?.copied().unwrap_or_default();
        let state = match options.step {
            0 => Ok(FrontEnd::new()),
            step => FrontEnd::with_step(step),
        };
        let quantizer = match options.scale {
            0.0 => Quantizer::new(26.0 / 255.0, i8::MIN),
            scale => Quantizer::new(scale, options.zero_point),
        };
        let head = state.ok().zip(quantizer.ok()).ok_or(Misuse::SoundOption)?;
        // SAFETY: as above.
        unsafe { opaque::set_head(front_end, head) }?;
        Ok(())
    })
}

/// Takes samples until a frame is complete or all `count` are taken. Chunks may have any size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_front_end_push(
    front_end: *mut arenite_front_end,
    samples: *const i16,
    count: usize,
    frame: *mut arenite_frame,
) -> arenite_status {
    status_of(|| {
        require_apart(&extent(front_end, 1)?, &[extent(samples, count)?, extent(frame, 1)?])?;
        // SAFETY: the header's contract, and they are apart.
        let ((state, quantizer), mut rest) =
            unsafe { (opaque::head(front_end)?, slice(samples, count)?) };
        let features = state.next_frame(&mut rest);
        let quantize = |features: [u16; _]| features.map(|feature| quantizer.quantize(feature));
        let result = arenite_frame {
            taken: count - rest.len(),
            is_complete: features.is_some(),
            features: features.unwrap_or([0; _]),
            quantized: features.map_or([0; _], quantize),
        };
        // SAFETY: the header's contract, and the samples are no longer read.
        Ok(unsafe { store(frame, result) }?)
    })
}
