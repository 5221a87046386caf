//! The backend for the ESP32-S3: drivers in Rust, over loops in Espressif's assembly.
//!
//! Its vector loads drop the low four bits of an address. So the drivers hand the loops only whole
//! vectors of the caller's buffers, and copy into scratch whatever is not. Weights are read where the
//! model has them. A layer for which there is too little scratch runs on the portable drivers.

#![allow(unsafe_code, reason = "the loops are assembly")]

#[cfg(all(target_os = "none", not(target_arch = "xtensa")))]
compile_error!(
    "the feature `esp32s3` is for an Xtensa target; other ESP32s use the portable backend"
);

mod add;
mod conv;
mod depthwise;
mod dots;
mod lines;
#[cfg_attr(all(target_arch = "xtensa", feature = "esp32s3"), path = "assembly.rs")]
#[cfg_attr(not(all(target_arch = "xtensa", feature = "esp32s3")), path = "plain.rs")]
mod loops;
mod operands;
mod padded;
mod project;

use self::lines::Pie;
use crate::cycles::{Cycles, Rates};
use crate::fault::require;
use crate::mcu::pool;
use crate::number::Int8;
use crate::{AddJob, Backend, Budget, ConvJob, DenseJob, Fault, Gemm, Layer, Needs, PoolJob};
use crate::{Packing, Product, Shortcut, portable};

/// Kernels for the vector instructions of the ESP32-S3.
///
/// Firmware needs the feature `esp32s3`, and Espressif's GCC to assemble the loops. They keep nothing
/// in vector registers from one call to the next, and must not run in an interrupt handler.
///
/// On a host it needs the same memory and gives the same integers, with plain Rust for its assembly.
#[derive(Clone, Copy, Debug, Default)]
pub struct Esp32S3;

impl Gemm for Esp32S3 {
    fn multiply_int8(&self, product: Product<'_, i8, i32>, offset: i16) -> Result<(), Fault> {
        dots::multiply(product, offset);
        Ok(())
    }
}

impl Backend for Esp32S3 {
    fn name(&self) -> &'static str {
        "esp32s3"
    }

    fn revision(&self) -> u16 {
        1 << 8 | portable::REVISION
    }

    fn cycles(&self, layer: Layer<'_>, budget: Budget) -> Cycles {
        Rates::ESP32S3.of(layer, budget)
    }

    fn allows(&self, _: Shortcut) -> bool {
        true
    }

    #[inline]
    fn needs(&self, layer: Layer<'_>, budget: Budget) -> Needs {
        let mut needs = portable::needs(layer, budget, 0);
        let tuned = match layer {
            _ if layer.arithmetic().precision().value_bytes() != 1 => None,
            Layer::Depthwise(spec) if spec.input_channels == spec.output_channels => {
                depthwise::scratch(spec, budget)
            }
            Layer::Conv(spec) | Layer::Depthwise(spec) => conv::scratch(spec, budget),
            Layer::Dense(spec) => conv::dense_scratch(spec, budget),
            Layer::TransposedConv(_) => None,
        };
        needs.scratch = tuned.unwrap_or(needs.scratch);
        needs
    }

    #[inline]
    fn conv_int8(&self, mut job: ConvJob<'_>) -> Result<(), Fault> {
        job.check(1)?;
        let layer = Layer::Conv(job.spec);
        if conv::conv(&mut job, layer, false)? { Ok(()) } else { portable_conv(job) }
    }

    #[inline]
    fn depthwise_int8(&self, mut job: ConvJob<'_>) -> Result<(), Fault> {
        job.check(1)?;
        let spec = job.spec;
        require(spec.groups == spec.input_channels)?;
        let is_done = match spec.input_channels == spec.output_channels {
            true => depthwise::depthwise(&mut job)?,
            false => conv::conv(&mut job, Layer::Depthwise(spec), false)?,
        };
        if is_done { Ok(()) } else { portable_depthwise(job) }
    }

    #[inline]
    fn dense_int8(&self, mut job: DenseJob<'_>) -> Result<(), Fault> {
        let rows = job.check(1)?;
        if conv::dense(&mut job, rows, false)? { Ok(()) } else { portable_dense(job) }
    }

    fn packing(&self) -> Option<Packing> {
        Some(Packing::Padded)
    }

    fn conv_packed(&self, job: ConvJob<'_>) -> Result<(), Fault> {
        padded::conv(job)
    }

    fn dense_packed(&self, job: DenseJob<'_>) -> Result<(), Fault> {
        padded::dense(job)
    }

    fn max_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::max::<Pie, i8>(job)
    }

    fn average_pool_int8(&self, job: PoolJob<'_>) -> Result<(), Fault> {
        pool::average::<Pie, i8>(job)
    }

    fn sum_pixels_int8(&self, sums: &mut [i32], pixels: &[u8]) -> Result<(), Fault> {
        pool::sum::<Pie, i8>(sums, pixels)
    }

    fn add_int8(&self, job: AddJob<'_>) -> Result<(), Fault> {
        add::add(job)
    }

    fn lookup(&self, table: &[u8; 256], values: &mut [u8]) {
        let (groups, rest) = values.as_chunks_mut();
        // SAFETY: it reads and writes the slice.
        unsafe { loops::look_up(table, groups.as_mut_ptr(), groups.len()) };
        rest.iter_mut().for_each(|value| *value = table[usize::from(*value)]);
    }
}

// The frames of these three stay off the stack of the usual way.

#[inline(never)]
fn portable_conv(job: ConvJob<'_>) -> Result<(), Fault> {
    portable::conv::conv::<Int8, _, false>(&Esp32S3, job)
}

#[inline(never)]
fn portable_depthwise(job: ConvJob<'_>) -> Result<(), Fault> {
    portable::depthwise::depthwise::<Int8>(job)
}

#[inline(never)]
fn portable_dense(job: DenseJob<'_>) -> Result<(), Fault> {
    portable::dense::dense::<Int8, _, false>(&Esp32S3, job)
}
