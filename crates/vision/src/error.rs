//! Why a call was refused.

/// A refusal. The call that returns it has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("a width or a height is 0; give the sizes in pixels")]
    EmptySize,
    #[error("the scratch has {given} bytes, and {needed} are needed; enlarge it")]
    #[non_exhaustive]
    ScratchTooSmall { given: usize, needed: usize },

    #[error(
        "the row has {given} bytes, not {expected}; check the picture's width and pixel format"
    )]
    #[non_exhaustive]
    RowLength { given: usize, expected: usize },
    #[error("YUYV pixels come in pairs, and the picture's width is odd; give an even one")]
    OddWidth,
    #[error("this row would replace one that is still needed; pop the finished rows first")]
    RowsPending,
    #[error("the picture has no more rows; restart the scaler for the next one")]
    TooManyRows,

    #[error(
        "an output has 1 to 65,535 classes, an anchor or a cell, and under 2 GiB; check its shape"
    )]
    Shape,
    #[error("a scale or a unit is not a positive number; take them from the model")]
    Scale,
    #[error("there is no room for a detection; give a longer slice")]
    NoRoom,
    #[error(
        "{bytes} bytes at {offset} pass the end of the output's {total}; check its shape and type"
    )]
    #[non_exhaustive]
    PieceOutside { offset: usize, bytes: usize, total: usize },
    #[error(
        "{bytes} bytes at {offset} are not whole units of {unit}; cut the output between those"
    )]
    #[non_exhaustive]
    PieceSplits { offset: usize, bytes: usize, unit: usize },
    #[error(
        "the pieces have {received} bytes, and the output {total}; push each once, then finish"
    )]
    #[non_exhaustive]
    PieceCount { received: usize, total: usize },
}
