//! Backends for the vector units of desktops and Linux boards.

#![expect(
    unsafe_code,
    reason = "vector instructions, and inner loops whose bounds are checked once"
)]

mod arch;
mod elementwise;
mod gemm;
mod packed;
mod pairs;
mod vector;

use self::packed::Plan;
use self::vector::Isa;
use crate::forward::forward;
use crate::ops::binary::Pairing;
use crate::ops::pool::{Average, Max};
use crate::{AddJob, Backend, Budget, Constants, ConvJob, DenseJob, Fault, FloatProduct, Gemm};
use crate::{Layer, Needs, PoolJob, Product, Shortcut, portable};

const REVISION: u16 = 1;

/// The portable layers over a unit's `Gemm`. All units share one copy of them.
struct Unpacked<'a>(&'a dyn Gemm);

impl Gemm for Unpacked<'_> {
    forward! { |this| this.0; Gemm }
}

impl Backend for Unpacked<'_> {
    fn name(&self) -> &'static str {
        "unpacked"
    }
}

/// The backend for a depthwise layer whose channels fill a register of AVX2, but none of `isa`.
#[inline(always)]
fn narrower(layer: Layer<'_>, isa: Isa) -> Option<Avx2> {
    let Layer::Depthwise(spec) = layer else { return None };
    (Isa::AVX2.lanes..isa.lanes)
        .contains(&spec.input_channels())
        .then(|| Avx2::new().unwrap_or(Avx2::emulated()))
}

/// Evaluates `$body` with `$v` as the processor's unit, or as its emulation.
macro_rules! on_unit {
    ($backend:ident, $plain:ty, |$v:ident| $body:expr) => {
        match $backend.unit {
            Some($v) => $body,
            None => {
                let $v = <$plain>::default();
                $body
            }
        }
    };
}

/// Writes kernels that run packed if their derived bytes are, and otherwise as the portable ones.
macro_rules! layers {
    ($isa:expr, $plain:ty; $($method:ident($job:ident, $layer:path) => $packed:ident::<$float:literal>;)*) => {$(
        fn $method(&self, job: $job<'_>) -> Result<(), Fault> {
            if let Some(narrower) = narrower($layer(job.spec), $isa) {
                return narrower.$method(job);
            }
            match Plan::of($layer(job.spec), $isa, job.derived) {
                Some(plan) => on_unit!(self, $plain, |v| packed::$packed::<_, $float>(v, &plan, job)),
                None => Unpacked(self).$method(job),
            }
        }
    )*};
}

macro_rules! backend {
    ($(#[$doc:meta])* $name:ident, $label:literal, $isa:expr, $unit:ty, $plain:ty) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            unit: Option<$unit>,
        }

        impl $name {
            /// The backend, if this processor has its instructions.
            pub fn new() -> Option<Self> {
                <$unit>::detect().map(|unit| Self { unit: Some(unit) })
            }

            /// The backend with its instructions emulated, slowly, in plain Rust. It needs the same
            /// memory and derives the same bytes, so any host can audit or prepare a model for it.
            pub const fn emulated() -> Self {
                Self { unit: None }
            }
        }

        impl Gemm for $name {
            fn multiply_int8(&self, product: Product<'_, i8, i32>, offset: i16) -> Result<(), Fault> {
                on_unit!(self, $plain, |v| gemm::int8(v, product, offset));
                Ok(())
            }

            fn multiply_float(&self, product: FloatProduct<'_>) -> Result<(), Fault> {
                on_unit!(self, $plain, |v| gemm::float(v, product));
                Ok(())
            }

            fn preferred_scratch(&self) -> usize {
                16 << 10
            }
        }

        impl Backend for $name {
            fn name(&self) -> &'static str {
                $label
            }

            fn allows(&self, _: Shortcut) -> bool {
                true
            }

            fn revision(&self) -> u16 {
                REVISION << 8 | portable::REVISION
            }

            fn needs(&self, layer: Layer<'_>, budget: Budget) -> Needs {
                if let Some(narrower) = narrower(layer, $isa) {
                    return narrower.needs(layer, budget);
                }
                let packed = Plan::new(layer, $isa).and_then(|plan| plan.needs(budget));
                packed.unwrap_or_else(|| portable::needs(layer, budget, self.preferred_scratch()))
            }

            fn derive(&self, layer: Layer<'_>, constants: Constants<'_>, derived: &mut [u8]) -> Result<(), Fault> {
                if let Some(narrower) = narrower(layer, $isa) {
                    return narrower.derive(layer, constants, derived);
                }
                match Plan::of(layer, $isa, derived) {
                    Some(plan) => plan.pack(&constants, derived),
                    None => portable::derived::derive(layer, constants, derived),
                }
            }

            layers! { $isa, $plain;
                conv_int8(ConvJob, Layer::Conv) => convolve::<false>;
                conv_float(ConvJob, Layer::Conv) => convolve::<true>;
                depthwise_int8(ConvJob, Layer::Depthwise) => convolve::<false>;
                depthwise_float(ConvJob, Layer::Depthwise) => convolve::<true>;
                transposed_conv_int8(ConvJob, Layer::TransposedConv) => convolve::<false>;
                transposed_conv_float(ConvJob, Layer::TransposedConv) => convolve::<true>;
                dense_int8(DenseJob, Layer::Dense) => dense::<false>;
                dense_float(DenseJob, Layer::Dense) => dense::<true>;
            }

            fn max_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
                on_unit!(self, $plain, |v| elementwise::pool::<_, Max>(v, job))
            }

            fn average_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
                on_unit!(self, $plain, |v| elementwise::pool::<_, Average>(v, job))
            }

            fn add_int8(&self, job: AddJob<'_>) -> Result<(), Fault> {
                on_unit!(self, $plain, |v| pairs::add(v, job))
            }

            fn combine_int8(&self, function: Pairing, inputs: [&[u8]; 2], output: &mut [u8]) -> Result<(), Fault> {
                on_unit!(self, $plain, |v| pairs::combine(v, function, inputs, output))
            }

            fn lookup(&self, table: &[u8; 256], values: &mut [u8]) {
                on_unit!(self, $plain, |v| elementwise::lookup(v, table, values));
            }
        }
    };
}

backend! {
    /// Kernels for x86-64 with AVX2 and FMA.
    Avx2, "avx2", Isa::AVX2, arch::Avx2Unit, arch::PlainAvx2
}
backend! {
    /// Kernels for x86-64 with AVX-512 F, BW and VNNI.
    Avx512, "avx512", Isa::AVX512, arch::Avx512Unit, arch::PlainAvx512
}
backend! {
    /// Kernels for 64-bit Arm with dot products. Finding those at run time takes the feature `std`.
    Neon, "neon", Isa::NEON, arch::NeonUnit, arch::PlainNeon
}
