//! Backends by name.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use arenite::Backend;
use arenite::kernels::AnyBackend as Builtin;

/// What `--backend` accepts.
pub const NAMES: [&str; 8] =
    ["auto", "reference", "portable", "avx2", "avx512", "neon", "cortex-m-dsp", "cortex-m-mve"];

/// A backend that threads can share.
pub type AnyBackend = &'static (dyn Backend + Sync);

/// The backend with this name. Unless it `must_run`, it may be one for another processor.
///
/// # Errors
/// If there is none, or it must run and this processor cannot run it.
pub fn named(name: &str, must_run: bool) -> Result<AnyBackend> {
    static ALL: LazyLock<Vec<Builtin>> = LazyLock::new(|| Builtin::all().collect());
    let name = if name == "auto" { Builtin::fastest().name() } else { name };
    let backend = ALL.iter().find(|backend| backend.name() == name);
    let backend = backend
        .with_context(|| format!("there is no backend {name:?}; choose one with --backend"))?;
    ensure!(
        backend.is_native() || !must_run,
        "this processor lacks the instructions of the backend {name}; use --backend auto"
    );
    Ok(backend)
}
