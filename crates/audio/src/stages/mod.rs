//! The arithmetic that the front end shares with arenite's signal operators. Every result is that
//! of TensorFlow Lite Micro (TFLM), where it overflows too, and no argument causes a panic.

mod butterflies;
mod complex;
mod fft;
mod gain;
mod logarithm;
mod noise;
mod spectrum;

pub use complex::{Complex, Sample};
pub use fft::{Direction, Fft};
pub(crate) use gain::RATIO_BITS;
pub use gain::{GAIN_TABLE_LEN, normalize};
pub use logarithm::logarithm;
pub use noise::NoiseFilter;
pub use spectrum::{amplitude, energy, headroom, taper};
