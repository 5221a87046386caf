//! The kernels, written once over the loops of a [`Core`].

#![allow(unsafe_code, reason = "the loops are assembly")]

pub(super) mod add;
pub(super) mod conv;
pub(super) mod dense;
pub(super) mod depthwise;
#[cfg(feature = "cortex-m-dsp")]
mod dsp;
#[cfg(feature = "cortex-m-mve")]
mod mve;
mod operands;
pub(super) mod pool;
mod project;
mod window;

#[cfg(feature = "cortex-m-dsp")]
pub(super) use dsp::Dsp;
#[cfg(feature = "cortex-m-mve")]
pub(super) use mve::Mve;

use super::plan::Traits;
use crate::Clamp;
use add::Addition;
use operands::{Dots, Lines, Scaling, Strip, Tile};

/// The loops of one instruction set. No operand need be aligned, unless its type says so.
pub(super) trait Core {
    const TRAITS: Traits;
    /// Whether [`project`](Self::project) is also the fastest way through a single row.
    const PROJECTS_ROWS: bool;
    /// Whether the loops clamp. Otherwise they saturate, and [`limit`] follows.
    const CLAMPS: bool;

    /// Whether sums can be scaled with `shifts` by a shorter loop, if the outputs are not negative.
    fn has_plain_loops_for(shifts: &[u8]) -> bool;

    /// The sum of `i8` values.
    fn total(bytes: &[u8]) -> i32 {
        super::plan::sum(bytes)
    }

    fn fill(bytes: &mut [u8], value: u8);

    /// Copies every sheet of lines. The other loops take only the first.
    fn copy(lines: &Lines<'_>);

    /// Raises each target `i8` to its source.
    fn raise(lines: &Lines<'_>);

    /// Adds each source `i8` to an `i32`.
    ///
    /// # Safety
    /// The lines are [`Lines::summed`].
    unsafe fn sum(lines: &Lines<'_>);

    /// Adds the product of `i8` inputs and each row of weights to its sum.
    fn dots(dots: &Dots<'_>);

    /// The same for `i16` inputs, which have no offset.
    ///
    /// # Safety
    /// The inputs were counted as two bytes each.
    unsafe fn wide_dots(dots: &Dots<'_>);

    /// Turns sums into outputs, with no bias.
    ///
    /// # Safety
    /// `scaling` and `output` have a channel for each sum, of which there is at least one.
    unsafe fn rescale(scaling: &Scaling<'_>, sums: &[i32], output: *mut u8);

    /// Computes a tile. Where patches are widened, `wide` has room for at least one.
    ///
    /// # Safety
    /// The tile is as its type says.
    unsafe fn project(tile: &mut Tile<'_>, wide: &mut [u32]);

    /// Computes a strip of a depthwise convolution.
    ///
    /// # Safety
    /// The strip is as its type says.
    unsafe fn depthwise(strip: &Strip<'_>);

    /// Adds two runs of values.
    ///
    /// # Safety
    /// The addition is as its type says.
    unsafe fn add(addition: &Addition);
}

/// Clamps `i8` values.
#[inline]
fn limit(values: &mut [u8], clamp: Clamp) {
    if clamp != Clamp::INT8 {
        values.iter_mut().for_each(|value| *value = clamp.integer((*value as i8).into(), 0) as u8);
    }
}

/// Declares functions in assembly. Arguments arrive in `r0` onward, and a body may use every core
/// register but the stack pointer. A call keeps the compiler from holding anything in vector flags.
macro_rules! routines {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $type:ty = $register:tt),*) {
        $($text:expr),* $(,)?
    })*) => {$(
        $(#[$doc])*
        #[inline(never)]
        unsafe fn $name($($argument: $type),*) {
            // SAFETY: the caller vouches for the operands, and the registers that a call must keep
            // are saved here or, for vectors, by the text.
            unsafe {
                core::arch::asm!(
                    "push {r4-r11}", $($text,)* "pop {r4-r11}",
                    $(in($register) $argument,)*
                    lateout("r0") _, lateout("r1") _, lateout("r2") _, lateout("r3") _,
                    lateout("r12") _, lateout("lr") _,
                    #[cfg(feature = "cortex-m-mve")] lateout("d0") _,
                    #[cfg(feature = "cortex-m-mve")] lateout("d1") _,
                    #[cfg(feature = "cortex-m-mve")] lateout("d2") _,
                    #[cfg(feature = "cortex-m-mve")] lateout("d3") _,
                    #[cfg(feature = "cortex-m-mve")] lateout("d4") _,
                    #[cfg(feature = "cortex-m-mve")] lateout("d5") _,
                    #[cfg(feature = "cortex-m-mve")] lateout("d6") _,
                    #[cfg(feature = "cortex-m-mve")] lateout("d7") _,
                    options(raw),
                );
            }
        }
    )*};
}
use routines;

/// Implements methods by the routines of the same names, for operands that were checked when made.
macro_rules! checked {
    ($($name:ident($type:ident)),*) => {$(
        #[inline(always)]
        fn $name(operands: &$type<'_>) {
            // SAFETY: the constructor has checked every bound.
            unsafe { $name(operands) }
        }
    )*};
}
use checked;

/// The same for operands that the caller vouches for.
macro_rules! unchecked {
    ($($name:ident($type:ty)),*) => {$(
        #[inline(always)]
        unsafe fn $name(operands: &$type) {
            // SAFETY: the caller's promise is the routine's need.
            unsafe { $name(operands) }
        }
    )*};
}
use unchecked;
