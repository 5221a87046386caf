//! The front end's settings, and the tables that the compiler computes from them.
//!
//! Models are trained on tables that were computed in `f32`, so these round where those did.

use core::f32::consts::TAU;

use crate::const_math::{exp, ln, round, sin_cos};
use crate::stages::{Direction, Fft, GAIN_TABLE_LEN, NoiseFilter, RATIO_BITS};

pub(super) const SAMPLE_RATE: u32 = 16_000;
pub(super) const WINDOW_LEN: usize = 480;
pub(super) const CHANNELS: usize = 40;
const FFT_LEN: usize = WINDOW_LEN.next_power_of_two();
const LOWEST_HZ: f32 = 125.0;
const HIGHEST_HZ: f32 = 7500.0;

/// The fractional bits of the window's and the mel filters' weights.
pub(super) const WEIGHT_BITS: u32 = 12;
/// The transform divides levels by its length, and the root of the filters' weights multiplies them.
pub(super) const LOST_BITS: u32 = FFT_LEN.ilog2() - WEIGHT_BITS / 2;
/// A feature is this many times a natural logarithm.
pub(super) const LOG_SCALE: u32 = 64;

const fn weight(real: f32) -> i16 {
    (real * (1 << WEIGHT_BITS) as f32 + 0.5) as i16
}

/// A Hann window, taken at the middle of each sample.
pub(super) static WINDOW: [i16; WINDOW_LEN] = {
    let (mut table, mut index) = ([0; WINDOW_LEN], 0);
    while index < table.len() {
        let angle = TAU / WINDOW_LEN as f32 * (index as f32 + 0.5);
        table[index] = weight(0.5 - 0.5 * sin_cos(angle as f64).1 as f32);
        index += 1;
    }
    table
};

pub(super) const FFT: Fft = Fft::new(FFT_LEN).unwrap();

pub(super) static TWIDDLES: [[i16; 2]; FFT.twiddle_count()] = {
    let (mut table, mut index) = ([[0; 2]; FFT.twiddle_count()], 0);
    while index < table.len() {
        let (sin, cos) = sin_cos(FFT.angle(index, Direction::Forward));
        table[index] = [round(i16::MAX as f64 * cos) as i16, round(i16::MAX as f64 * sin) as i16];
        index += 1;
    }
    table
};

/// [`Fft::positions`]: each index with its four digits of base 4 reversed.
pub(super) static POSITIONS: [u8; WINDOW_LEN / 2] = {
    let (mut table, mut index) = ([0; WINDOW_LEN / 2], 0);
    while index < table.len() {
        let bits = (index as u8).reverse_bits();
        table[index] = (bits & 0x55) << 1 | (bits & 0xaa) >> 1;
        index += 1;
    }
    table
};

const HZ_PER_BIN: f32 = SAMPLE_RATE as f32 / FFT_LEN as f32;
pub(super) const FIRST_BIN: usize = (LOWEST_HZ / HZ_PER_BIN + 1.5) as usize;
const BIN_COUNT: usize = (HIGHEST_HZ / HZ_PER_BIN) as usize + 1 - FIRST_BIN;

/// Triangular filters, evenly spaced in mels. Their peaks cut the spectrum into bands, in each of
/// which one filter falls and the next rises.
///
/// ```text
///            0     1           39      channel
///           /\    /\           /\
///          /  \  /  \         /  \
///         /    \/    \  ...  /    \
///        |  0 | 1  |           | 40 |  band
/// ```
pub(super) struct MelFilters {
    /// The bins in each band.
    pub widths: [u8; CHANNELS + 1],
    /// The falling and the rising filter's weight, for each bin from [`FIRST_BIN`].
    pub weights: [[u16; 2]; BIN_COUNT],
}

const MELS_PER_UNIT: f32 = 1127.0;

const fn log_pitch(hz: f32) -> f32 {
    ln(1.0 + (hz / 700.0) as f64) as f32
}

const fn mel(hz: f32) -> f32 {
    MELS_PER_UNIT * log_pitch(hz)
}

pub(super) static MEL_FILTERS: MelFilters = {
    let mut filters = MelFilters { widths: [0; CHANNELS + 1], weights: [[0; 2]; BIN_COUNT] };
    let lowest = mel(LOWEST_HZ);
    // The `log1pf` of glibc 2.36, which gave the reference features, rounds this one logarithm the
    // far way. Two weights depend on it.
    let highest = MELS_PER_UNIT * log_pitch(HIGHEST_HZ).next_up();
    let spacing = (highest - lowest) / (CHANNELS + 1) as f32;
    let (mut band, mut index) = (0, 0);
    while band <= CHANNELS {
        let (start, end) = (lowest + spacing * band as f32, lowest + spacing * (band + 1) as f32);
        let pitch = mel((FIRST_BIN + index) as f32 * HZ_PER_BIN);
        if pitch > end {
            band += 1;
            continue;
        }
        let falling = (end - pitch) / (end - start);
        filters.weights[index] = [weight(falling) as u16, weight(1.0 - falling) as u16];
        filters.widths[band] += 1;
        index += 1;
    }
    filters
};

pub(super) const NOISE_FILTER: NoiseFilter = {
    const BITS: u32 = 14;
    const ONE: u32 = 1 << BITS;
    const fn share(real: f32) -> u32 {
        (real * ONE as f32) as u32
    }
    NoiseFilter {
        weights: [[share(0.025), ONE - share(0.025)], [share(0.06), ONE - share(0.06)]],
        floor: share(0.05),
        weight_bits: BITS,
        estimate_bits: 10,
        clamps: false,
    }
};

const GAIN_BITS: u32 = 21;
pub(super) const GAIN_SHIFT: u32 = GAIN_BITS - LOST_BITS - RATIO_BITS;

/// `(noise + 80)^-0.95`
const fn gain(estimate: u32) -> i16 {
    let noise = estimate as f32 / (1 << (NOISE_FILTER.estimate_bits - LOST_BITS)) as f32;
    let gain = 1.0 / exp(0.95f32 as f64 * ln((noise + 80.0) as f64));
    (gain as f32 * (1 << GAIN_BITS) as f32 + 0.5) as i16
}

/// For each octave, the parabola through the gains at its start, its middle and its end.
pub(super) static GAINS: [i16; GAIN_TABLE_LEN] = {
    let mut table = [0; GAIN_TABLE_LEN];
    (table[0], table[1]) = (gain(0), gain(1));
    let mut octave = 1;
    while octave < 32 {
        let noise = 1u32 << octave;
        let start = gain(noise);
        let middle = gain(noise + noise / 2) - start;
        let end = gain(noise.saturating_mul(2)) - start;
        let at = 4 * octave - 2;
        (table[at], table[at + 1], table[at + 2]) = (start, 4 * middle - end, 2 * end - 4 * middle);
        octave += 1;
    }
    table
};
