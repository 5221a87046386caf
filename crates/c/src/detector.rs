//! Turning a wake word model's scores into detections.

use arenite_audio::Detector;

use crate::opaque::{self, Opaque};
use crate::pointers::{extent, require_apart, store};
use crate::status::{Misuse, arenite_status, status_of};

/// Averages a model's scores, which are probabilities in 255ths. Do not copy or move it once it is
/// set up.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_detector {
    opaque: [u64; 12],
}

/// What a detector made of a score.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_hit {
    /// Whether the word was heard.
    pub is_heard: bool,
    /// The mean score if so, and otherwise 0.
    pub mean: u8,
}

impl Opaque for arenite_detector {
    type Head = Detector;
    const UNSET: Misuse = Misuse::NotSetUp;
}

/// Sets up a detector, or starts it on a new stream. A hit is a mean of `window` scores, from 1 to 64,
/// that is above `cutoff`. After one, the next `hold_off` scores are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_detector_init(
    detector: *mut arenite_detector,
    cutoff: u8,
    window: usize,
    hold_off: u32,
) -> arenite_status {
    status_of(|| {
        let state = Detector::new(cutoff, window, hold_off).or(Err(Misuse::SoundOption))?;
        // SAFETY: the header's contract.
        unsafe { opaque::set_head(detector, state) }?;
        Ok(())
    })
}

/// Takes one inference's score. For an `int8_t` output, add 128.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_detector_push(
    detector: *mut arenite_detector,
    score: u8,
    hit: *mut arenite_hit,
) -> arenite_status {
    status_of(|| {
        require_apart(&extent(detector, 1)?, &[extent(hit, 1)?])?;
        // SAFETY: the header's contract.
        let mean = unsafe { opaque::head(detector) }?.push(score);
        // SAFETY: as above.
        Ok(unsafe {
            store(hit, arenite_hit { is_heard: mean.is_some(), mean: mean.unwrap_or(0) })
        }?)
    })
}

/// Holds off as after a hit, such as while a microphone settles or a speaker plays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_detector_hold(detector: *mut arenite_detector) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| Ok(unsafe { opaque::head(detector) }.map(Detector::hold)?))
}
