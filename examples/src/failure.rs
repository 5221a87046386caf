//! The errors of two crates as one, with no heap.

/// Why a picture gave no boxes.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The file is no model.
    #[error(transparent)]
    File(#[from] arenite::model::Error),
    /// The model did not load or run.
    #[error(transparent)]
    Model(#[from] arenite::Error),
    /// Its input or its output does not fit the scaler or the decoder.
    #[error(transparent)]
    Vision(#[from] arenite_vision::Error),
}
