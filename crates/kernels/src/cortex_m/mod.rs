//! Backends for Cortex-M. Their sizes are known everywhere; their kernels exist only on the chip.
//!
//! The drivers in [`native`] walk a band and call a few loops, which each instruction set has in
//! assembly. Weights are always read where the model has them.

#[cfg(target_os = "none")]
mod native;
mod plan;

use crate::{Backend, Budget, Constants, ConvJob, DenseJob, Fault, Gemm, Layer, Needs, portable};
#[cfg(not(target_os = "none"))]
use crate::{Reference, forward::forward};
use plan::Traits;

const REVISION: u16 = 1 << 8 | portable::REVISION;

macro_rules! backend {
    ($(#[$doc:meta])* $type:ident, $name:literal, $traits:expr, $core:ident) => {
        $(#[$doc])*
        ///
        /// On a host it has the same sizes, for preparing models, and computes as `Reference` does.
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $type;

        impl $type {
            const TRAITS: Traits = $traits;
        }

        impl Gemm for $type {
            #[cfg(target_os = "none")]
            #[inline]
            fn multiply_int8(
                &self,
                product: crate::Product<'_, i8, i32>,
                input_offset: i16,
            ) -> Result<(), Fault> {
                dense::multiply::<native::$core>(product, input_offset)
            }
        }

        impl Backend for $type {
            fn name(&self) -> &'static str {
                $name
            }

            fn revision(&self) -> u16 {
                REVISION
            }

            #[inline]
            fn needs(&self, layer: Layer<'_>, budget: Budget) -> Needs {
                Self::TRAITS.needs(layer, budget)
            }

            #[inline]
            fn derive(
                &self,
                layer: Layer<'_>,
                constants: Constants<'_>,
                derived: &mut [u8],
            ) -> Result<(), Fault> {
                #[cfg(target_os = "none")]
                let sum = <native::$core as native::Core>::total;
                #[cfg(not(target_os = "none"))]
                let sum = plan::sum;
                Self::TRAITS.derive(layer, constants, derived, sum)
            }

            #[cfg(not(target_os = "none"))]
            forward! { |_this| Reference; ConvJob: conv_int8, depthwise_int8, conv_int16 }
            #[cfg(not(target_os = "none"))]
            forward! { |_this| Reference; DenseJob: dense_int8, dense_int16 }

            #[cfg(target_os = "none")]
            backend! {
                conv_int8(job: ConvJob<'_>) = conv::int8::<native::$core>;
                conv_int16(job: ConvJob<'_>) = wide::conv::<native::$core>;
                depthwise_int8(job: ConvJob<'_>) = depthwise::int8::<native::$core>;
                depthwise_int16(job: ConvJob<'_>) = depthwise::int16::<native::$core>;
                dense_int8(job: DenseJob<'_>) = dense::int8::<native::$core>;
                dense_int16(job: DenseJob<'_>) = wide::dense::<native::$core>;
                dense_part_int8(part: Part<'_>) = dense::part::<native::$core>;
                max_pool_int8(job: PoolJob<'_>) = pool::max::<native::$core, i8>;
                max_pool_int16(job: PoolJob<'_>) = pool::max::<native::$core, i16>;
                average_pool_int8(job: PoolJob<'_>) = pool::average::<native::$core, i8>;
                average_pool_int16(job: PoolJob<'_>) = pool::average::<native::$core, i16>;
                sum_pixels_int8(carry: &mut [u8], pixels: &[u8]) = pool::sum::<native::$core, i8>;
                sum_pixels_int16(carry: &mut [u8], pixels: &[u8]) = pool::sum::<native::$core, i16>;
                add_int8(job: AddJob<'_>) = add::add::<native::$core, i8>;
                add_int16(job: AddJob<'_>) = add::add::<native::$core, i16>;
            }
        }
    };
    ($($method:ident($($name:ident: $type:ty),*) = $kernel:expr;)*) => {$(
        #[inline]
        fn $method(&self, $($name: $type),*) -> Result<(), Fault> {
            $kernel($($name),*)
        }
    )*};
}

#[cfg(target_os = "none")]
use {
    crate::{AddJob, PoolJob, accumulate::Part},
    native::{add, conv, dense, depthwise, pool, wide},
};

#[cfg(any(feature = "cortex-m-dsp", not(target_os = "none")))]
backend! {
    /// Kernels for the DSP extension of the Cortex-M4, M7 and M33.
    ///
    /// Firmware needs the feature `cortex-m-dsp`, and on Armv8-M also `-C target-cpu`.
    CortexMDsp, "cortex-m-dsp", Traits { widens: true, folds: false, lanes: 4 }, Dsp
}

#[cfg(any(feature = "cortex-m-mve", not(target_os = "none")))]
backend! {
    /// Kernels for Helium, the vector extension of the Cortex-M52, M55 and M85.
    ///
    /// Firmware needs the feature `cortex-m-mve`, and a `-C target-cpu` that has the extension.
    CortexMMve, "cortex-m-mve", Traits { widens: false, folds: true, lanes: 8 }, Mve
}
