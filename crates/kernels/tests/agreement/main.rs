//! Every backend that runs here against `Reference`: random shapes, extreme values, bands of every
//! height, rings that wrap, every budget, and constants at odd addresses.

mod blocks;
mod draw;
mod elementwise;
mod known;
mod layers;
mod padded;
mod self_test;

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

/// Emulation is plain Rust, which behaves alike everywhere. It runs on x86 only, since the other
/// architectures may themselves be emulated.
fn backends() -> Vec<Box<dyn Backend>> {
    let emulating = cfg!(target_arch = "x86_64");
    let mut all: Vec<Box<dyn Backend>> =
        vec![Box::new(WithGemm::new("roomy", AnyBackend::fastest(), Roomy))];
    all.extend(emulating.then(|| Box::new(Avx2::emulated()) as _));
    // Here the microcontrollers' backends run their drivers over plain loops; firmware/agreement tests
    // the assembly.
    let others = AnyBackend::all().filter(|backend| backend.name() != "reference");
    all.extend(
        others
            .filter(|backend| emulating || backend.is_native())
            .map(|backend| Box::new(backend) as _),
    );
    all
}

/// Without this, a failure to detect would leave a backend untested and the tests green.
#[test]
fn the_fastest_backend_follows_the_processor() {
    #[cfg(target_arch = "x86_64")]
    let found = if is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni") {
        Some("avx512")
    } else {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some("avx2")
    };
    #[cfg(target_arch = "aarch64")]
    let found = (std::arch::is_aarch64_feature_detected!("dotprod")
        && cfg!(any(feature = "std", target_feature = "dotprod")))
    .then_some("neon");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let found = None;
    assert_eq!(AnyBackend::fastest().name(), found.unwrap_or("portable"));
    println!("the fastest backend here is {}", AnyBackend::fastest().name());
}
