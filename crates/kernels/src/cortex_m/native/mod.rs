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
mod patches;
pub(super) mod pool;
mod project;
mod scaling;
mod strips;
pub(super) mod wide;
mod window;

#[cfg(feature = "cortex-m-dsp")]
pub(super) use dsp::Dsp;
#[cfg(feature = "cortex-m-mve")]
pub(super) use mve::Mve;

use super::plan::Traits;
use crate::ops::number::Integer;
use crate::{Clamp, Unaligned};
use add::Addition;
use operands::{Dots, Lines, Strip, Tile};
use scaling::Scaling;

/// The loops of one instruction set. No operand need be aligned, unless its type says so.
///
/// `T` is the type of the values: `i8` or `i16`.
pub(super) trait Core {
    const TRAITS: Traits;
    /// Whether [`add`](Self::add) needs aligned values.
    const ADDS_ALIGNED: bool;
    /// Whether all loops clamp. Otherwise most saturate, and [`limit`] follows.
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

    /// Raises each target to its source.
    ///
    /// # Safety
    /// The lines are whole values.
    unsafe fn raise<T>(lines: &Lines<'_>);

    /// Adds each source to an `i32`.
    ///
    /// # Safety
    /// The lines are [`Lines::summed`] for `T`.
    unsafe fn sum<T>(lines: &Lines<'_>);

    /// Adds the product of the inputs and each row of weights to its sum. `i16` has no offset.
    fn dots<T>(dots: &Dots<'_, T>);

    /// Turns the sums of the channels from `first` on into `i8` outputs. It adds their biases.
    ///
    /// # Safety
    /// `scaling` has those channels, of which there is at least one, and `output` a byte for each.
    unsafe fn rescale(scaling: &Scaling<'_>, first: usize, sums: &[i32], output: *mut u8);

    /// Computes the pixels of a tile that can share their loads of weights, and leaves the tile with
    /// the others.
    ///
    /// # Safety
    /// The tile is as its type says.
    unsafe fn project(tile: &mut Tile<'_>, wide: &mut [u32]);

    /// The same for pixels that are left, if this instruction set has a loop for them.
    ///
    /// # Safety
    /// The tile is as its type says.
    #[inline(always)]
    unsafe fn project_singly(_tile: &mut Tile<'_>, _wide: &mut [u32]) {}

    /// Computes a strip of a depthwise convolution. For `i16` it always clamps.
    ///
    /// # Safety
    /// The strip is as its type says.
    unsafe fn depthwise<T>(strip: &Strip<'_>);

    /// Adds two runs of values.
    ///
    /// # Safety
    /// The addition is as its type says.
    unsafe fn add<T>(addition: &Addition);
}

/// Clamps values.
#[inline]
fn limit<T: Integer>(values: &mut [u8], clamp: Clamp) {
    if clamp.integer_bounds() != (T::MIN, T::MAX) {
        for value in Unaligned::<T>::slice_mut(values) {
            value.set(T::wrap(clamp.integer(value.get().into(), 0)));
        }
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

/// Implements the methods that do nothing but call a routine, or its twin for `i16`.
macro_rules! calls {
    () => {
        #[inline(always)]
        fn copy(lines: &Lines<'_>) {
            // SAFETY: the constructor has checked every bound.
            unsafe { copy(lines) }
        }

        #[inline(always)]
        fn dots<T>(operands: &Dots<'_, T>) {
            let operands = core::ptr::from_ref(operands).cast();
            // SAFETY: the constructor has checked every bound, for values of this size.
            unsafe { if size_of::<T>() == 1 { dots(operands) } else { wide_dots(operands) } }
        }

        #[inline(always)]
        unsafe fn rescale(scaling: &Scaling<'_>, first: usize, sums: &[i32], output: *mut u8) {
            // SAFETY: the caller's promise is the routine's need.
            unsafe { rescale(scaling, sums.as_ptr(), sums.len(), output, first) }
        }

        calls! {
            raise | wide_raise(Lines<'_>),
            sum | wide_sum(Lines<'_>),
            depthwise | wide_depthwise(Strip<'_>),
            add | wide_add(Addition)
        }
    };
    ($($name:ident | $wide:ident($type:ty)),+) => {$(
        #[inline(always)]
        unsafe fn $name<T>(operands: &$type) {
            // SAFETY: the caller's promise is the routine's need.
            unsafe { if size_of::<T>() == 1 { $name(operands) } else { $wide(operands) } }
        }
    )*};
}
use calls;
