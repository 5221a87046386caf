//! Changing the sample rate of a stream.

use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler as _};

use crate::error::FileError;

/// Its output is in time with its input, and lasts as long.
pub(super) struct Resampler {
    filter: Fft<f32>,
    pending: Vec<f32>,
    /// The outputs that the filter has yet to give before the first true one.
    delay: usize,
    taken: u64,
    given: u64,
}

impl Resampler {
    pub(super) fn new(from: u32, to: u32) -> Result<Self, FileError> {
        const CHUNK: usize = 1024;
        let filter = Fft::new(from as usize, to as usize, CHUNK, 1, FixedSync::Both)
            .map_err(FileError::contents)?;
        Ok(Self { delay: filter.output_delay(), filter, pending: Vec::new(), taken: 0, given: 0 })
    }

    /// Takes samples, and gives those that they complete.
    pub(super) fn push(&mut self, samples: &[f32]) -> Result<Vec<f32>, FileError> {
        self.taken += samples.len() as u64;
        self.pending.extend(samples);
        self.drain()
    }

    /// Gives what the filter still holds at the end of the stream.
    pub(super) fn finish(mut self) -> Result<Vec<f32>, FileError> {
        let total = (self.taken as f64 * self.filter.resample_ratio()).round() as u64;
        let (missing, mut rest) = (total.saturating_sub(self.given) as usize, Vec::new());
        while rest.len() < missing {
            self.pending.resize(self.filter.input_frames_next(), 0.0);
            rest.extend(self.drain()?);
        }
        rest.truncate(missing);
        Ok(rest)
    }

    fn drain(&mut self) -> Result<Vec<f32>, FileError> {
        let (input_len, output_len) =
            (self.filter.input_frames_next(), self.filter.output_frames_next());
        let chunks = self.pending.len() / input_len;
        let mut samples = vec![0.0; chunks * output_len];
        for (input, output) in self.pending.chunks(input_len).zip(samples.chunks_mut(output_len)) {
            let input = InterleavedSlice::new(input, 1, input_len).map_err(FileError::contents)?;
            let mut output =
                InterleavedSlice::new_mut(output, 1, output_len).map_err(FileError::contents)?;
            self.filter
                .process_into_buffer(&input, &mut output, None)
                .map_err(FileError::contents)?;
        }
        self.pending.drain(..chunks * input_len);
        self.delay -= samples.drain(..self.delay.min(samples.len())).len();
        self.given += samples.len() as u64;
        Ok(samples)
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use super::*;

    /// A quarter of a second of a tone, brought to 16 kHz in uneven pieces.
    fn converted(rate: u32, hz: f32) -> Vec<f32> {
        let tone: Vec<_> =
            (0..rate / 4).map(|at| (TAU * hz * at as f32 / rate as f32).sin()).collect();
        let mut resampler = Resampler::new(rate, 16_000).unwrap();
        let mut samples: Vec<_> =
            tone.chunks(777).flat_map(|piece| resampler.push(piece).unwrap()).collect();
        samples.extend(resampler.finish().unwrap());
        samples
    }

    #[test]
    fn a_tone_keeps_its_pitch_its_loudness_and_its_time() {
        for rate in [8000, 11_025, 22_050, 44_100, 48_000, 96_000] {
            let samples = converted(rate, 100.0);
            assert_eq!(samples.len(), 4000, "{rate}");
            for (at, sample) in samples.iter().enumerate().take(3700).skip(300) {
                // The delay is known to within a sample.
                assert!((sample - (TAU * at as f32 / 160.0).sin()).abs() < 0.04, "{rate}");
            }
        }
    }

    #[test]
    fn a_tone_above_the_new_range_does_not_fold_back() {
        assert!(converted(48_000, 11_000.0)[300..3700].iter().all(|sample| sample.abs() < 1e-3));
    }
}
