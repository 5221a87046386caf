//! From samples to frames of features.

mod tables;

use self::tables::{
    CHANNELS, FFT, FIRST_BIN, GAIN_SHIFT, GAINS, LOG_SCALE, LOST_BITS, MEL_FILTERS, NOISE_FILTER,
    POSITIONS, TWIDDLES, WEIGHT_BITS, WINDOW, WINDOW_LEN,
};
use crate::{Error, stages};

type Spectrum = [[i16; 2]; FFT.bins()];

/// TensorFlow's "micro" front end, with the settings of ESPHome's wake words and `micro_speech`.
///
/// Each *frame* describes 30 ms of sound by 40 *features*: the logarithms of its loudness in
/// channels from 125 to 7,500 Hz, after steady noise is taken away and the gain is levelled. The
/// tables are constants, so this value and about a kilobyte of stack are all the RAM that it takes.
///
/// ```
/// use arenite_audio::FrontEnd;
///
/// let mut front_end = FrontEnd::new();
/// let mut silence = &[0; 700][..];
/// // The first frame takes 480 samples, and each further one 160.
/// assert_eq!(front_end.next_frame(&mut silence), Some([0; 40]));
/// assert_eq!(front_end.next_frame(&mut silence), Some([0; 40]));
/// assert_eq!(front_end.next_frame(&mut silence), None);
/// assert!(silence.is_empty());
/// ```
#[derive(Clone, Debug)]
pub struct FrontEnd {
    /// The next frame's samples, of which `held` have come.
    samples: [i16; WINDOW_LEN],
    held: u16,
    step: u16,
    noise: [u32; CHANNELS],
}

impl FrontEnd {
    /// The samples in a second.
    pub const SAMPLE_RATE: u32 = tables::SAMPLE_RATE;
    /// The samples that a frame describes.
    pub const WINDOW: usize = WINDOW_LEN;
    /// The features in a frame.
    pub const CHANNELS: usize = CHANNELS;
    /// The real value of a feature of 1, as models are trained on it.
    pub const FEATURE_UNIT: f32 = 1.0 / 25.6;

    /// A front end that makes a frame every 10 ms.
    pub const fn new() -> Self {
        Self { samples: [0; WINDOW_LEN], held: 0, step: 160, noise: [0; CHANNELS] }
    }

    /// A front end whose frames start `samples` apart. `micro_speech` takes 320.
    ///
    /// # Errors
    /// If that is 0 or more than [`WINDOW`](Self::WINDOW).
    pub const fn with_step(samples: usize) -> Result<Self, Error> {
        if samples == 0 || samples > WINDOW_LEN {
            return Err(Error::Step { samples });
        }
        Ok(Self { step: samples as u16, ..Self::new() })
    }

    /// Takes samples off the front of `samples` until a frame is complete, and gives its features.
    /// `None` means that all were taken, and are kept for the next call.
    pub fn next_frame(&mut self, samples: &mut &[i16]) -> Option<[u16; CHANNELS]> {
        let room = self.samples.get_mut(self.held.into()..)?;
        let taken = samples.split_off(..room.len().min(samples.len()))?;
        room.get_mut(..taken.len())?.copy_from_slice(taken);
        self.held += taken.len() as u16;
        if usize::from(self.held) < WINDOW_LEN {
            return None;
        }
        let features = self.features();
        self.samples.copy_within(usize::from(self.step).min(WINDOW_LEN).., 0);
        self.held -= self.step;
        features
    }

    /// Forgets the samples and the noise, for a new stream.
    pub fn reset(&mut self) {
        (self.held, self.noise) = (0, [0; CHANNELS]);
    }

    // Inlined, the spectrum would stay on the caller's stack while the model runs.
    #[inline(never)]
    fn features(&mut self) -> Option<[u16; CHANNELS]> {
        let mut spectrum = [[0; 2]; FFT.bins()];
        let shift = apply_window(&self.samples, &mut spectrum);
        stages::Fft::forward_512(&mut spectrum, &TWIDDLES)?;

        let mut features = [0; CHANNELS];
        let channels = features.iter_mut().zip(&mut self.noise).zip(mel_energies(&spectrum));
        for (channel, ((feature, noise), energy)) in channels.enumerate() {
            let level = stages::amplitude(energy) >> shift;
            *noise = NOISE_FILTER.follow(channel, level, *noise);
            let level = NOISE_FILTER.subtract(level, *noise);
            let level = stages::normalize(level, *noise, GAIN_SHIFT, |index| GAINS[index]);
            *feature = stages::logarithm(level << LOST_BITS, LOG_SCALE) as u16;
        }
        Some(features)
    }
}

impl Default for FrontEnd {
    fn default() -> Self {
        Self::new()
    }
}

/// Lays the tapered samples out for the transform, as loud as they can be, since it drops low bits.
/// Returns the bits by which they were shifted.
fn apply_window(samples: &[i16; WINDOW_LEN], buffer: &mut Spectrum) -> u32 {
    let pairs = samples.as_chunks::<2>().0.iter().zip(WINDOW.as_chunks::<2>().0);
    // All the magnitudes' bits, of which only the highest matters.
    let mut bits = 0;
    for ((samples, weights), &position) in pairs.zip(&POSITIONS) {
        let first = stages::taper(samples[0], weights[0], WEIGHT_BITS);
        let second = stages::taper(samples[1], weights[1], WEIGHT_BITS);
        bits |= first.wrapping_abs() | second.wrapping_abs();
        buffer[usize::from(position)] = [first, second];
    }
    // The original overlooks a sample of -32,768.
    let shift = stages::headroom(bits & i16::MAX);
    for [first, second] in buffer {
        (*first, *second) = (*first << shift, *second << shift);
    }
    shift
}

/// The energy in each channel.
fn mel_energies(spectrum: &Spectrum) -> impl Iterator<Item = u64> {
    let mut bins = spectrum[FIRST_BIN..].iter().zip(&MEL_FILTERS.weights);
    let mut risen = 0;
    let bands = MEL_FILTERS.widths.iter().map(move |&width| {
        let mut ending = core::mem::take(&mut risen);
        for (&bin, &[falling, rising]) in bins.by_ref().take(width.into()) {
            let energy = u64::from(stages::energy(bin));
            ending += energy * u64::from(falling);
            risen += energy * u64::from(rising);
        }
        ending
    });
    // No filter ends in the first band.
    bands.skip(1)
}
