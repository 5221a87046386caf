//! The kernels that a processor or an accelerator can replace.

use crate::cycles::{Cycles, Rates};
use crate::number::{Float, Int8, Int16};
use crate::ops::binary::Pairing;
use crate::ops::pool;
use crate::{AddJob, Budget, Constants, ConvJob, DenseJob, DensePart, Fault, Gemm, Layer, Needs};
use crate::{Packing, PoolJob, Shortcut, add, portable};

/// A set of kernels. Every method but [`name`](Self::name) falls back to a portable one, and the
/// portable convolutions and dense layers multiply with the backend's own [`Gemm`].
///
/// ```
/// use arenite_kernels::{Backend, Fault, Gemm, PoolJob, Portable, Shortcut};
///
/// struct Board;
///
/// impl Gemm for Board {}
///
/// impl Backend for Board {
///     fn name(&self) -> &'static str {
///         "board"
///     }
///
///     fn allows(&self, shortcut: Shortcut) -> bool {
///         matches!(shortcut, Shortcut::DenseInParts | Shortcut::AddByTable)
///     }
///
///     fn max_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
///         // Hand the job to the board's pooling unit here.
///         Portable.max_pool_int8(job)
///     }
/// }
/// ```
///
/// # Contract
/// - Integer results are those of [`Reference`](crate::Reference), bit for bit.
/// - [`needs`](Self::needs), [`cycles`](Self::cycles), [`derive`](Self::derive) and
///   [`allows`](Self::allows) are pure, and answer alike on every host.
/// - The *length* of the derived bytes tells `derive` and the kernel which layout `needs` chose, so
///   callers give both the same length. The length of the scratch only sets how much is done at once.
/// - A backend that changes the derived layout of a layer also overrides that layer's kernel.
///
/// Each operator and type has a method of its own so that firmware links only those it calls.
///
/// # Errors
/// Every kernel returns [`Fault::Shape`] if its operands do not match the layer, and
/// [`Fault::Backend`] if the hardware fails or is absent.
#[expect(clippy::missing_errors_doc, reason = "stated once, on the trait")]
pub trait Backend: Gemm {
    /// A short name, which prepared programs record.
    fn name(&self) -> &'static str;

    /// A number that changes whenever `needs` or `derive` does, to mark prepared programs as stale.
    fn revision(&self) -> u16 {
        portable::REVISION
    }

    /// The memory that `layer` needs within `budget`.
    fn needs(&self, layer: Layer<'_>, budget: Budget) -> Needs {
        portable::needs(layer, budget, self.preferred_scratch())
    }

    /// About how long `layer` takes within `budget`, on the core that the backend is for. The compiler
    /// weighs schedules by it, and the audit adds it up. The default is for the portable kernels on RV32.
    fn cycles(&self, layer: Layer<'_>, budget: Budget) -> Cycles {
        Rates::PORTABLE.of(layer, budget)
    }

    /// Fills `derived`, which is as long as [`needs`](Self::needs) said, from the constants.
    fn derive(
        &self,
        layer: Layer<'_>,
        constants: Constants<'_>,
        derived: &mut [u8],
    ) -> Result<(), Fault> {
        portable::derived::derive(layer, constants, derived)
    }

    /// Whether layers may take `shortcut`. By default none may, so every layer reaches its own method.
    ///
    /// Allow those whose layers you leave to the portable kernels, or whose methods you override too.
    fn allows(&self, shortcut: Shortcut) -> bool {
        let _ = shortcut;
        false
    }

    /// The order in which a slim file should hold weights for this backend, if not in the model's.
    /// A backend that names one also overrides [`conv_packed`](Self::conv_packed) and
    /// [`dense_packed`](Self::dense_packed).
    fn packing(&self) -> Option<Packing> {
        None
    }

    /// A band of a convolution that its [`packing`](Self::packing) suits, with packed weights.
    fn conv_packed(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        let _ = job;
        Err(Fault::Backend)
    }

    /// The same for a dense layer. The job's units split no [`Packing::filters`].
    fn dense_packed(&self, job: DenseJob<'_>) -> Result<(), Fault> {
        let _ = job;
        Err(Fault::Backend)
    }

    /// A band of a convolution of `i8` values.
    fn conv_int8(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::conv::conv::<Int8, _, false>(self, job)
    }

    /// A band of a depthwise convolution of `i8` values.
    fn depthwise_int8(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::depthwise::depthwise::<Int8>(job)
    }

    /// A band of a transposed convolution of `i8` values.
    fn transposed_conv_int8(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::transposed::transposed_conv::<Int8, _>(self, job)
    }

    /// A dense layer of `i8` values.
    fn dense_int8(&self, job: DenseJob<'_>) -> Result<(), Fault> {
        portable::dense::dense::<Int8, _, false>(self, job)
    }

    /// A band of a convolution of floats.
    fn conv_float(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::conv::conv::<Float, _, false>(self, job)
    }

    /// A band of a depthwise convolution of floats.
    fn depthwise_float(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::depthwise::depthwise::<Float>(job)
    }

    /// A band of a transposed convolution of floats.
    fn transposed_conv_float(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::transposed::transposed_conv::<Float, _>(self, job)
    }

    /// A dense layer of floats.
    fn dense_float(&self, job: DenseJob<'_>) -> Result<(), Fault> {
        portable::dense::dense::<Float, _, false>(self, job)
    }

    /// A band of a convolution of `i16` values.
    fn conv_int16(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::conv::conv::<Int16, _, false>(self, job)
    }

    /// A band of a depthwise convolution of `i16` values.
    fn depthwise_int16(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::depthwise::depthwise::<Int16>(job)
    }

    /// A band of a transposed convolution of `i16` values.
    fn transposed_conv_int16(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::transposed::transposed_conv::<Int16, _>(self, job)
    }

    /// A dense layer of `i16` values.
    fn dense_int16(&self, job: DenseJob<'_>) -> Result<(), Fault> {
        portable::dense::dense::<Int16, _, false>(self, job)
    }

    /// A band of the greatest `i8` values of each window.
    fn max_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::pool::<i8, pool::Max>(job)
    }

    /// A band of the mean `i8` values of each window.
    fn average_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::pool::<i8, pool::Average>(job)
    }

    /// A band of the greatest `i16` values of each window.
    fn max_pool_int16(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::pool::<i16, pool::Max>(job)
    }

    /// A band of the mean `i16` values of each window.
    fn average_pool_int16(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::pool::<i16, pool::Average>(job)
    }

    /// The sum or difference of `i8` values.
    fn add_int8(&self, job: AddJob<'_>) -> Result<(), Fault> {
        add::int8(job)
    }

    /// The sum or difference of `i16` values.
    fn add_int16(&self, job: AddJob<'_>) -> Result<(), Fault> {
        add::add::<i16>(job)
    }

    /// A part of a dense layer of `i8` values, under [`Shortcut::DenseInParts`].
    fn dense_part_int8(&self, part: DensePart<'_>) -> Result<(), Fault> {
        portable::parts::dense::<Int8, _>(self, part)
    }

    /// A part of a dense layer of `i16` values, under [`Shortcut::DenseInParts`].
    fn dense_part_int16(&self, part: DensePart<'_>) -> Result<(), Fault> {
        portable::parts::dense::<Int16, _>(self, part)
    }

    /// A part of a dense layer of floats, under [`Shortcut::DenseInParts`].
    fn dense_part_float(&self, part: DensePart<'_>) -> Result<(), Fault> {
        portable::parts::dense::<Float, _>(self, part)
    }

    /// Adds whole pixels of `i8` values to the sum of each channel, under
    /// [`Shortcut::PoolInParts`].
    fn sum_pixels_int8(&self, sums: &mut [i32], pixels: &[u8]) -> Result<(), Fault> {
        pool::accumulate::<i8, pool::Average>(sums, pixels)
    }

    /// Adds whole pixels of `i16` values to the sum of each channel, under
    /// [`Shortcut::PoolInParts`].
    fn sum_pixels_int16(&self, sums: &mut [i32], pixels: &[u8]) -> Result<(), Fault> {
        pool::accumulate::<i16, pool::Average>(sums, pixels)
    }

    /// Raises the maximum of each channel by whole pixels of `i8` values, under
    /// [`Shortcut::PoolInParts`].
    fn max_pixels_int8(&self, maxima: &mut [i8], pixels: &[u8]) -> Result<(), Fault> {
        pool::accumulate::<i8, pool::Max>(maxima, pixels)
    }

    /// Raises the maximum of each channel by whole pixels of `i16` values, under
    /// [`Shortcut::PoolInParts`].
    fn max_pixels_int16(&self, maxima: &mut [i16], pixels: &[u8]) -> Result<(), Fault> {
        pool::accumulate::<i16, pool::Max>(maxima, pixels)
    }

    /// Replaces each byte `b` of `values` with `table[b]`.
    fn lookup(&self, table: &[u8; 256], values: &mut [u8]) {
        portable::lookup(table, values);
    }

    /// Products and squared differences of `i8` values. Not a promised interface.
    #[doc(hidden)]
    #[inline(always)]
    fn combine_int8(
        &self,
        function: Pairing,
        inputs: [&[u8]; 2],
        output: &mut [u8],
    ) -> Result<(), Fault> {
        function.apply(inputs, output)
    }
}

/// The kernels that run on every processor: the provided methods of [`Backend`], with every
/// [`Shortcut`] allowed. On RV32 the inner loops of its `i8` layers are assembly.
#[derive(Clone, Copy, Debug, Default)]
pub struct Portable;

impl Gemm for Portable {}

impl Backend for Portable {
    fn name(&self) -> &'static str {
        "portable"
    }

    fn allows(&self, _: Shortcut) -> bool {
        true
    }

    // With no other `Gemm` to call, the sums can be rescaled while they are in registers.
    #[cfg(all(target_arch = "riscv32", target_feature = "m", not(target_abi = "ilp32e")))]
    fn conv_int8(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        portable::conv::conv::<Int8, _, true>(self, job)
    }

    #[cfg(all(target_arch = "riscv32", target_feature = "m", not(target_abi = "ilp32e")))]
    fn dense_int8(&self, job: DenseJob<'_>) -> Result<(), Fault> {
        portable::dense::dense::<Int8, _, true>(self, job)
    }
}
