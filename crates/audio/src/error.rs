//! Why a setting was refused.

/// A setting that is out of range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("frames cannot be {samples} samples apart; choose a step of 1 to 480")]
    #[non_exhaustive]
    Step { samples: usize },
    #[error("a detector cannot average {scores} scores; choose a window of 1 to 64")]
    #[non_exhaustive]
    Window { scores: usize },
    #[error("the scale is not a positive number; take it from the model's input")]
    Scale,
}
