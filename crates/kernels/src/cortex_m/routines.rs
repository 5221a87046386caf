//! Assembly text as functions, and those as the loops of a core.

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
pub(super) use routines;

/// Implements the methods that do nothing but call a routine, or its twin for `i16`. Floats are
/// multiplied and added in one instruction if the core `fuses` them faster.
macro_rules! calls {
    (lines) => {
        #[inline(always)]
        fn copy(lines: &Lines<'_>) {
            // SAFETY: the constructor has checked every bound.
            unsafe { copy(lines) }
        }

        calls! { raise | wide_raise(Lines<'_>), sum | wide_sum(Lines<'_>) }
    };
    (fuses: $fuses:literal) => {
        #[cfg(target_abi = "eabihf")]
        const HAS_FLOATS: bool = true;

        #[cfg(target_abi = "eabihf")]
        #[inline(always)]
        fn multiply_floats(product: crate::FloatProduct<'_>) {
            super::floats::multiply::<$fuses>(product);
        }

        #[cfg(target_abi = "eabihf")]
        #[inline(always)]
        unsafe fn depthwise_floats(strip: &Strip<'_>) {
            // SAFETY: the caller's promise is the routine's need.
            unsafe { super::floats::depthwise::<$fuses>(strip) }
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
pub(super) use calls;
