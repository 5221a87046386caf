//! Choosing a backend at run time.

use crate::forward::forward;
use crate::{AddJob, Avx2, Avx512, Backend, Budget, Constants, ConvJob, DenseJob, Fault};
use crate::{DensePart, FloatProduct, Gemm, Layer, Needs, Neon, PoolJob, Portable, Product};
use crate::{Reference, Shortcut};

/// One of this crate's backends for desktops and Linux boards, chosen at run time.
///
/// ```
/// use arenite_kernels::{AnyBackend, Backend};
///
/// assert_ne!(AnyBackend::fastest().name(), "reference");
/// assert!(AnyBackend::named("portable").is_some_and(|backend| backend.is_native()));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct AnyBackend {
    choice: Choice,
    native: bool,
}

#[derive(Clone, Copy, Debug)]
enum Choice {
    Reference,
    Portable,
    Avx2(Avx2),
    Avx512(Avx512),
    Neon(Neon),
    CortexMDsp,
    CortexMMve,
    Esp32S3,
}

impl AnyBackend {
    /// The fastest backend that this processor runs.
    pub fn fastest() -> Self {
        let found = (Avx512::new().map(Choice::Avx512))
            .or_else(|| Avx2::new().map(Choice::Avx2))
            .or_else(|| Neon::new().map(Choice::Neon));
        Self { choice: found.unwrap_or(Choice::Portable), native: true }
    }

    /// Every backend. Those whose instructions this processor lacks are emulated.
    pub fn all() -> impl Iterator<Item = Self> {
        let or_emulated = |found: Option<Choice>, emulated| Self {
            choice: found.unwrap_or(emulated),
            native: found.is_some(),
        };
        [
            Self { choice: Choice::Reference, native: true },
            Self { choice: Choice::Portable, native: true },
            or_emulated(Avx2::new().map(Choice::Avx2), Choice::Avx2(Avx2::emulated())),
            or_emulated(Avx512::new().map(Choice::Avx512), Choice::Avx512(Avx512::emulated())),
            or_emulated(Neon::new().map(Choice::Neon), Choice::Neon(Neon::emulated())),
            or_emulated(None, Choice::CortexMDsp),
            or_emulated(None, Choice::CortexMMve),
            or_emulated(None, Choice::Esp32S3),
        ]
        .into_iter()
    }

    /// The one of [`all`](Self::all) that has this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|backend| backend.name() == name)
    }

    /// Whether this processor runs it without emulation.
    pub fn is_native(&self) -> bool {
        self.native
    }

    #[inline]
    fn chosen(&self) -> &dyn Backend {
        match &self.choice {
            Choice::Reference => &Reference,
            Choice::Portable => &Portable,
            Choice::Avx2(backend) => backend,
            Choice::Avx512(backend) => backend,
            Choice::Neon(backend) => backend,
            Choice::CortexMDsp => &crate::CortexMDsp,
            Choice::CortexMMve => &crate::CortexMMve,
            Choice::Esp32S3 => &crate::Esp32S3,
        }
    }
}

impl Default for AnyBackend {
    fn default() -> Self {
        Self::fastest()
    }
}

impl Gemm for AnyBackend {
    forward! { |this| this.chosen(); Gemm }
}

impl Backend for AnyBackend {
    forward! { |this| this.chosen(); Backend }
}
