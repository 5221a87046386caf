//! Backends by name.

use anyhow::{Context, Result};
use arenite::Backend;
use arenite::kernels::{Portable, Reference};

/// What `--backend` accepts.
pub const NAMES: [&str; 3] = ["auto", "reference", "portable"];

/// A backend that threads can share.
pub type AnyBackend = &'static (dyn Backend + Sync);

/// The backend with this name. Unless it `must_run`, it may be one for another processor.
///
/// # Errors
/// If there is none, or it must run and this processor cannot run it.
pub fn named(name: &str, must_run: bool) -> Result<AnyBackend> {
    let _ = must_run;
    let all: [AnyBackend; 2] = [&Portable, &Reference];
    all.into_iter()
        .find(|backend| backend.name() == name || name == "auto")
        .with_context(|| format!("there is no backend {name:?}; choose one with --backend"))
}
