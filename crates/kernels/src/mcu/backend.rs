//! The drivers as the methods of a backend.

/// Implements `Gemm` and `Backend` for `$type`, with the drivers over the loops of `$core`.
macro_rules! backend {
    ($type:ty, $name:literal, $revision:expr, $core:ty, $rates:ident) => {
        const _: () = {
            use $crate::mcu::{Core, add, conv, dense, depthwise, float, pool, wide};
            use $crate::{AddJob, Backend, Budget, Constants, ConvJob, DenseJob, Fault, Gemm};
            use $crate::{FloatProduct, Layer, Needs, PoolJob, Product, DensePart, Shortcut};

            impl Gemm for $type {
                #[inline]
                fn multiply_int8(
                    &self,
                    product: Product<'_, i8, i32>,
                    input_offset: i16,
                ) -> Result<(), Fault> {
                    dense::multiply::<$core>(product, input_offset)
                }

                #[inline]
                fn multiply_float(&self, product: FloatProduct<'_>) -> Result<(), Fault> {
                    <$core>::multiply_floats(product);
                    Ok(())
                }
            }

            impl Backend for $type {
                fn name(&self) -> &'static str {
                    $name
                }

                fn revision(&self) -> u16 {
                    $revision
                }

                fn allows(&self, _: Shortcut) -> bool {
                    true
                }

                fn packing(&self) -> Option<$crate::Packing> {
                    <$core>::PACKING
                }

                #[inline]
                fn needs(&self, layer: Layer<'_>, budget: Budget) -> Needs {
                    <$core>::PROFILE.needs(layer, budget)
                }

                fn cycles(&self, layer: Layer<'_>, budget: Budget) -> $crate::Cycles {
                    $crate::cycles::Rates::$rates.of(layer, budget)
                }

                #[inline]
                fn derive(
                    &self,
                    layer: Layer<'_>,
                    constants: Constants<'_>,
                    derived: &mut [u8],
                ) -> Result<(), Fault> {
                    <$core>::PROFILE.derive(layer, constants, derived, <$core>::total)
                }

                #[inline]
                fn conv_float(&self, job: ConvJob<'_>) -> Result<(), Fault> {
                    float::conv::<$core>(self, job)
                }

                $crate::mcu::backend! { @methods
                    conv_int8(job: ConvJob<'_>) = conv::int8::<$core>;
                    conv_packed(job: ConvJob<'_>) = conv::packed::<$core>;
                    conv_int16(job: ConvJob<'_>) = wide::conv::<$core>;
                    depthwise_int8(job: ConvJob<'_>) = depthwise::int8::<$core>;
                    depthwise_int16(job: ConvJob<'_>) = depthwise::int16::<$core>;
                    depthwise_float(job: ConvJob<'_>) = depthwise::float::<$core>;
                    dense_int8(job: DenseJob<'_>) = dense::int8::<$core, false>;
                    dense_packed(job: DenseJob<'_>) = dense::int8::<$core, true>;
                    dense_int16(job: DenseJob<'_>) = wide::dense::<$core>;
                    dense_part_int8(part: DensePart<'_>) = dense::part::<$core>;
                    max_pool_int8(job: PoolJob<'_>) = pool::max::<$core, i8>;
                    max_pool_int16(job: PoolJob<'_>) = pool::max::<$core, i16>;
                    average_pool_int8(job: PoolJob<'_>) = pool::average::<$core, i8>;
                    average_pool_int16(job: PoolJob<'_>) = pool::average::<$core, i16>;
                    sum_pixels_int8(sums: &mut [i32], pixels: &[u8]) = pool::sum::<$core, i8>;
                    sum_pixels_int16(sums: &mut [i32], pixels: &[u8]) = pool::sum::<$core, i16>;
                    add_int8(job: AddJob<'_>) = add::add::<$core, i8>;
                    add_int16(job: AddJob<'_>) = add::add::<$core, i16>;
                }
            }
        };
    };
    (@methods $($method:ident($($name:ident: $type:ty),*) = $driver:expr;)*) => {$(
        #[inline]
        fn $method(&self, $($name: $type),*) -> Result<(), Fault> {
            $driver($($name),*)
        }
    )*};
}
pub(crate) use backend;
