//! From a stream of scores to single detections.

use crate::Error;

/// Reports a hit when the mean of the latest scores passes a cutoff, and then holds off.
///
/// A score is a probability in 255ths, as a wake word model's `uint8` output has it. For an `int8`
/// output, add 128. A model with several words takes one detector for each.
///
/// ```
/// let mut detector = arenite_audio::Detector::new(200, 2, 3)?;
/// let hits = [255, 0, 250, 240, 255, 255, 255].map(|score| detector.push(score));
/// assert_eq!(hits, [None, None, None, Some(245), None, None, None]);
/// # Ok::<(), arenite_audio::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Detector {
    /// A ring of `window` scores, of which `next` is the oldest.
    scores: [u8; Self::MAX_WINDOW],
    window: u8,
    next: u8,
    cutoff: u8,
    hold_off: u32,
    /// How many more scores to ignore.
    holding: u32,
}

impl Detector {
    /// The most scores that can be averaged.
    pub const MAX_WINDOW: usize = 64;

    /// A hit is a mean of `window` scores that is above `cutoff`. After one, those scores are
    /// forgotten and the next `hold_off` are ignored. Scores before the first count as 0.
    ///
    /// # Errors
    /// If `window` is 0 or above [`MAX_WINDOW`](Self::MAX_WINDOW).
    pub const fn new(cutoff: u8, window: usize, hold_off: u32) -> Result<Self, Error> {
        if window == 0 || window > Self::MAX_WINDOW {
            return Err(Error::Window { scores: window });
        }
        let scores = [0; Self::MAX_WINDOW];
        Ok(Self { scores, window: window as u8, next: 0, cutoff, hold_off, holding: 0 })
    }

    /// Takes one inference's score. If it completes a hit, the answer is the mean, rounded.
    pub fn push(&mut self, score: u8) -> Option<u8> {
        if self.holding > 0 {
            self.holding -= 1;
            return None;
        }
        let scores = self.scores.get_mut(..self.window.into())?;
        *scores.get_mut(usize::from(self.next))? = score;
        self.next = if self.next + 1 == self.window { 0 } else { self.next + 1 };

        let sum: u32 = scores.iter().copied().map(u32::from).sum();
        let window = u32::from(self.window);
        if sum <= u32::from(self.cutoff) * window {
            return None;
        }
        self.hold();
        (sum + window / 2).checked_div(window).map(|mean| mean as u8)
    }

    /// Holds off as after a hit, such as while a microphone settles or a speaker plays.
    pub fn hold(&mut self) {
        self.reset();
        self.holding = self.hold_off;
    }

    /// Forgets all scores and ends any hold-off, for a new stream.
    pub fn reset(&mut self) {
        (self.scores, self.holding) = ([0; Self::MAX_WINDOW], 0);
    }
}
