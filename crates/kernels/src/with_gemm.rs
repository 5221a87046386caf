use crate::forward::forward;
use crate::{AddJob, Backend, Budget, Constants, ConvJob, Fault, FloatProduct, Gemm, Layer};
use crate::{Needs, PoolJob, Product, Shortcut, portable};

/// A backend whose convolutions and dense layers multiply with `G`, and that leaves the rest to `B`.
///
/// ```
/// use arenite_kernels::{Backend, Portable, Reference, WithGemm};
///
/// let backend = WithGemm::new("mixed", Portable, Reference);
/// assert_eq!(backend.name(), "mixed");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct WithGemm<B, G> {
    name: &'static str,
    backend: B,
    gemm: G,
}

impl<B: Backend, G: Gemm> WithGemm<B, G> {
    /// Joins the two, under the name that prepared programs record.
    pub const fn new(name: &'static str, backend: B, gemm: G) -> Self {
        Self { name, backend, gemm }
    }

    /// The `Gemm`.
    pub const fn gemm(&self) -> &G {
        &self.gemm
    }
}

impl<B, G: Gemm> Gemm for WithGemm<B, G> {
    forward! { |this| this.gemm; Gemm }
}

impl<B: Backend, G: Gemm> Backend for WithGemm<B, G> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn revision(&self) -> u16 {
        self.backend.revision() ^ portable::REVISION.swap_bytes()
    }

    fn needs(&self, layer: Layer<'_>, budget: Budget) -> Needs {
        match layer {
            Layer::Depthwise(_) => self.backend.needs(layer, budget),
            _ => portable::needs(layer, budget, self.preferred_scratch()),
        }
    }

    fn derive(
        &self,
        layer: Layer<'_>,
        constants: Constants<'_>,
        derived: &mut [u8],
    ) -> Result<(), Fault> {
        match layer {
            Layer::Depthwise(_) => self.backend.derive(layer, constants, derived),
            _ => portable::derived::derive(layer, constants, derived),
        }
    }

    fn allows(&self, shortcut: Shortcut) -> bool {
        // Dense layers multiply with `G` either way, and never reach `B`.
        shortcut == Shortcut::DenseInParts || self.backend.allows(shortcut)
    }

    forward! { |this| this.backend; all that needs no Gemm }
}
