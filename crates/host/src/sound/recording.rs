//! Reading a WAV file as a model's microphone would deliver it.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::{fmt, mem};

use symphonia::core::codecs::audio::{AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as DecodeError;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, TrackType};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};

use super::resampler::Resampler;
use crate::error::{Error, FileError, Result, refuse, require};

/// The sample rates that a recording or a model may have, in hertz.
pub const SAMPLE_RATES: RangeInclusive<u32> = 1_000..=384_000;

/// A WAV file as 16-bit mono samples at a chosen rate. It is read as it is needed.
pub struct Recording {
    path: PathBuf,
    reader: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    resampler: Option<Resampler>,
    /// The samples of each channel that the header promises and that have not come.
    outstanding: u64,
    has_ended: bool,
    is_clipped: bool,
    notify: fn(&str),
}

impl Recording {
    /// Whether a file's name says that it is one.
    pub fn is_named(path: &Path) -> bool {
        path.extension()
            .is_some_and(|ending| ["wav", "wave"].iter().any(|w| ending.eq_ignore_ascii_case(w)))
    }

    /// Reads the header. The path `-` is standard input. `notify` is told how the sound is
    /// converted, and of any doubt about it.
    ///
    /// # Errors
    /// If it is no WAV file, or its encoding or rate is unsupported.
    pub fn open(path: &Path, rate: u32, notify: fn(&str)) -> Result<Self> {
        Self::start(path, rate, notify).map_err(|cause| Error::read(path, cause))
    }

    fn start(path: &Path, rate: u32, notify: fn(&str)) -> Result<Self, FileError> {
        let source: Box<dyn MediaSource> = match path == Path::new("-") {
            true => Box::new(ReadOnlySource::new(io::stdin())),
            false => Box::new(File::open(path)?),
        };
        let stream = MediaSourceStream::new(source, Default::default());
        let reader = symphonia::default::get_probe()
            .probe(&Hint::new(), stream, Default::default(), Default::default())
            .map_err(explain)?;
        let track = reader.default_track(TrackType::Audio);
        let Some((track, sound)) = track.and_then(|t| Some((t, t.codec_params.as_ref()?.audio()?)))
        else {
            refuse!("it holds no sound; save it again as PCM WAV");
        };
        let own_rate = sound.sample_rate.unwrap_or(0);
        for rate in [own_rate, rate] {
            require!(
                SAMPLE_RATES.contains(&rate),
                "a sample rate of {rate} Hz is outside 1,000 to 384,000; resample it"
            );
        }
        let decoder = symphonia::default::get_codecs()
            .make_audio_decoder(sound, &AudioDecoderOptions::default())
            .map_err(explain)?;
        let channels = sound.channels.as_ref().map_or(1, |channels| channels.count());
        let recording = Self {
            path: path.into(),
            outstanding: track.num_frames.unwrap_or(0),
            resampler: (own_rate != rate).then(|| Resampler::new(own_rate, rate)).transpose()?,
            reader,
            decoder,
            has_ended: false,
            is_clipped: false,
            notify,
        };
        if channels > 1 {
            recording.tell(format_args!("its {channels} channels are averaged"));
        }
        if own_rate != rate {
            recording.tell(format_args!("it is resampled from {own_rate} Hz to {rate} Hz"));
        }
        if own_rate < rate {
            let highest = own_rate / 2;
            recording.tell(format_args!(
                "warning: it has no sound above {highest} Hz, so the model may miss words"
            ));
        }
        Ok(recording)
    }

    /// The next samples, which may be none, or `None` at the end.
    ///
    /// # Errors
    /// If the file cannot be read or is damaged.
    pub fn read(&mut self) -> Result<Option<Vec<i16>>> {
        if self.has_ended {
            return Ok(None);
        }
        let reals = self.resampled().map_err(|cause| Error::read(&self.path, cause))?;
        Ok(Some(reals.iter().map(|real| (real * 32768.0).round() as i16).collect()))
    }

    fn resampled(&mut self) -> Result<Vec<f32>, FileError> {
        match (self.decode()?, &mut self.resampler) {
            (Some(samples), Some(resampler)) => resampler.push(&samples),
            (Some(samples), None) => Ok(samples),
            (None, _) => {
                self.has_ended = true;
                if self.outstanding > 0 {
                    self.tell("warning: it ends before its header says, so it may be cut short");
                }
                self.resampler.take().map_or(Ok(Vec::new()), Resampler::finish)
            }
        }
    }

    /// The next packet, as the mean of its channels.
    fn decode(&mut self) -> Result<Option<Vec<f32>>, FileError> {
        let packet = match self.reader.next_packet() {
            Ok(Some(packet)) => packet,
            Ok(None) => return Ok(None),
            Err(DecodeError::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                return Ok(None);
            }
            Err(error) => return Err(explain(error)),
        };
        let sound = self.decoder.decode(&packet).map_err(explain)?;
        let channels = sound.spec().channels().count().max(1);
        let mut samples = vec![0f32; sound.samples_interleaved()];
        sound.copy_to_slice_interleaved(&mut samples);
        self.outstanding = self.outstanding.saturating_sub(sound.frames() as u64);

        require!(
            samples.iter().all(|sample| sample.is_finite()),
            "it has samples that are NaN or infinite; replace them"
        );
        let loudest = samples.iter().fold(0f32, |loudest, sample| loudest.max(sample.abs()));
        if loudest > 1.0 && !mem::replace(&mut self.is_clipped, true) {
            self.tell(format_args!(
                "warning: samples such as {loudest} are clipped; scale them to 1"
            ));
        }
        let mean = |frame: &[f32]| {
            frame.iter().map(|sample| sample.clamp(-1.0, 1.0)).sum::<f32>() / channels as f32
        };
        Ok(Some(samples.chunks(channels).map(mean).collect()))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn tell(&self, note: impl fmt::Display) {
        (self.notify)(&format!("{}: {note}", self.path.display()));
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").field("path", &self.path).finish_non_exhaustive()
    }
}

fn explain(error: DecodeError) -> FileError {
    match error {
        DecodeError::IoError(error) if error.kind() != ErrorKind::UnexpectedEof => error.into(),
        error => FileError::contents(format_args!(
            "it is not a WAV file that can be decoded ({error}); convert it to PCM WAV"
        )),
    }
}
