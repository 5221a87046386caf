//! Every backend that runs here against `Reference`: random shapes, extreme values, bands of every
//! height, rings that wrap, every budget, and constants at odd addresses.

mod draw;
mod elementwise;
mod known;
mod layers;

use arenite_kernels::{AnyBackend, Avx2, Backend, Fault, Gemm, Product, Reference, WithGemm};

/// A `Gemm` that asks for scratch, so that the sums move there.
struct Roomy;

impl Gemm for Roomy {
    fn multiply_int8(&self, product: Product<'_, i8, i32>, offset: i16) -> Result<(), Fault> {
        Reference.multiply_int8(product, offset)
    }

    fn preferred_scratch(&self) -> usize {
        3000
    }
}

fn backends() -> Vec<Box<dyn Backend>> {
    let mut all: Vec<Box<dyn Backend>> = vec![
        Box::new(WithGemm::new("roomy", AnyBackend::fastest(), Roomy)),
        Box::new(Avx2::emulated()),
    ];
    all.extend(AnyBackend::all().skip(1).map(|backend| Box::new(backend) as _));
    all
}
