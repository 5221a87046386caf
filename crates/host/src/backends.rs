//! Backends by name.

use std::sync::LazyLock;

use arenite::Backend;
use arenite::kernels::AnyBackend;

use crate::error::{Error, Result};

/// The name of every backend, and `auto` for the fastest that this processor runs.
pub const NAMES: [&str; 9] = [
    "auto",
    "reference",
    "portable",
    "avx2",
    "avx512",
    "neon",
    "cortex-m-dsp",
    "cortex-m-mve",
    "esp32s3",
];

/// A backend that threads can share.
pub type SharedBackend = &'static (dyn Backend + Sync);

/// The backend with this name. One for another processor has its own sizes, and emulated kernels.
pub(crate) fn named(name: &str) -> Result<&'static AnyBackend> {
    static ALL: LazyLock<Vec<AnyBackend>> = LazyLock::new(|| AnyBackend::all().collect());
    let name = if name == "auto" { AnyBackend::fastest().name() } else { name };
    let backend = ALL.iter().find(|backend| backend.name() == name);
    backend.ok_or_else(|| Error::UnknownBackend { name: name.into() })
}

/// The backend with this name, if this processor runs it at its own speed.
///
/// # Errors
/// If there is none, or it is for another processor.
pub fn native(name: &str) -> Result<SharedBackend> {
    let backend = named(name)?;
    if backend.is_native() {
        Ok(backend)
    } else {
        Err(Error::ForeignBackend { name: backend.name() })
    }
}
