//! NEON with the dot product of Armv8.2.

use core::arch::aarch64::*;
use core::arch::aarch64::{
    vreinterpretq_f32_s32 as floats, vreinterpretq_s8_s32 as bytes,
    vreinterpretq_s16_s32 as halves, vreinterpretq_s32_f32 as from_floats,
    vreinterpretq_s32_s8 as from_bytes, vreinterpretq_s32_s16 as from_halves,
};
use core::arch::asm;
use core::mem::transmute;

use crate::array::array;
use crate::simd::vector::{Ending, Isa, Vector};

type Reg = int32x4_t;

#[derive(Clone, Copy, Debug)]
pub(in crate::simd) struct Unit(());

impl Unit {
    pub(in crate::simd) fn detect() -> Option<Self> {
        #[cfg(feature = "std")]
        let found = std::arch::is_aarch64_feature_detected!("dotprod");
        #[cfg(not(feature = "std"))]
        let found = cfg!(target_feature = "dotprod");
        found.then_some(Self(()))
    }
}

/// Its intrinsic is not stable yet.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(mut sums: Reg, a: Reg, b: Reg) -> Reg {
    // SAFETY: the instruction touches only these registers.
    unsafe {
        asm!(
            "sdot {sums:v}.4s, {a:v}.16b, {b:v}.16b",
            sums = inout(vreg) sums, a = in(vreg) a, b = in(vreg) b,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    sums
}

#[derive(Clone, Copy)]
pub(in crate::simd) struct Scale {
    mantissas: Reg,
    left: Reg,
    /// Negative, as the rounding shift takes it.
    right: Reg,
}

impl Vector for Unit {
    const ISA: Isa = Isa::NEON;
    const REGISTERS: usize = 32;

    type Reg = Reg;
    type Scale = Scale;
    type Table = [uint8x16x4_t; 4];

    #[inline(always)]
    fn enter<R>(self, f: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "dotprod")]
        fn enabled<R>(f: impl FnOnce() -> R) -> R {
            f()
        }
        // SAFETY: `self` proves that the processor has the feature.
        unsafe { enabled(f) }
    }

    super::instructions! {
        unsafe fn load(self, from: *const u8) -> Reg {
            from.cast::<Reg>().read_unaligned()
        }

        unsafe fn store(self, to: *mut u8, value: Reg) -> () {
            to.cast::<Reg>().write_unaligned(value)
        }

        unsafe fn load_as_i16(self, from: *const u8) -> Reg {
            from_halves(vmovl_s8(vld1_s8(from.cast())))
        }

        unsafe fn load_as_i32(self, from: *const u8) -> Reg {
            let word = vdup_n_s32(from.cast::<i32>().read_unaligned());
            vmovl_s16(vget_low_s16(vmovl_s8(vreinterpret_s8_s32(word))))
        }

        unsafe fn interleave(self, rows: [*const u8; 4]) -> Reg {
            let words = transmute::<[i32; 4], int8x16_t>(array![|row| rows[row].cast::<i32>().read_unaligned(); 4]);
            let order = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15];
            from_bytes(vqtbl1q_s8(words, transmute::<[u8; 16], uint8x16_t>(order)))
        }
    }

    super::instructions! {
        fn splat(self, word: i32) -> Reg {
            vdupq_n_s32(word)
        }

        fn add(self, a: Reg, b: Reg) -> Reg {
            vaddq_s32(a, b)
        }

        fn mul(self, a: Reg, b: Reg) -> Reg {
            vmulq_s32(a, b)
        }

        fn max(self, a: Reg, b: Reg) -> Reg {
            vmaxq_s32(a, b)
        }

        fn and(self, a: Reg, b: Reg) -> Reg {
            vandq_s32(a, b)
        }

        fn shift_right(self, words: Reg, counts: Reg) -> Reg {
            vshlq_s32(words, vnegq_s32(counts))
        }

        fn add_i16(self, a: Reg, b: Reg) -> Reg {
            from_halves(vaddq_s16(halves(a), halves(b)))
        }

        fn totals(self, values: [Reg; 4]) -> [i32; 4] {
            let [a, b, c, d] = values;
            transmute::<Reg, [i32; 4]>(vpaddq_s32(vpaddq_s32(a, b), vpaddq_s32(c, d)))
        }

        fn dot(self, sums: Reg, inputs: Reg, weights: Reg) -> Reg {
            sdot(sums, inputs, weights)
        }

        fn dot_i16(self, sums: Reg, a: Reg, b: Reg) -> Reg {
            let (a, b) = (halves(a), halves(b));
            vmlal_high_s16(vmlal_s16(sums, vget_low_s16(a), vget_low_s16(b)), a, b)
        }

        fn mul_add_f32(self, sums: Reg, a: Reg, b: Reg) -> Reg {
            from_floats(vfmaq_f32(floats(sums), floats(a), floats(b)))
        }

        fn clamp_f32(self, value: Reg, min: Reg, max: Reg) -> Reg {
            from_floats(vminq_f32(vmaxq_f32(floats(value), floats(min)), floats(max)))
        }

        fn totals_f32(self, values: [Reg; 4]) -> [f32; 4] {
            let [a, b, c, d] = values;
            let pairs = [vpaddq_f32(floats(a), floats(b)), vpaddq_f32(floats(c), floats(d))];
            transmute::<float32x4_t, [f32; 4]>(vpaddq_f32(pairs[0], pairs[1]))
        }

        fn scale(self, mantissas: Reg, shifts: Reg) -> Scale {
            let zero = vdupq_n_s32(0);
            Scale { mantissas, left: vmaxq_s32(shifts, zero), right: vminq_s32(shifts, zero) }
        }

        fn rescale(self, sums: Reg, scale: &Scale) -> Reg {
            self.reduce::<true>(vshlq_s32(sums, scale.left), scale)
        }

        fn all_negative(self, words: Reg) -> bool {
            vmaxvq_s32(words) < 0
        }

        fn narrow(self, words: [Reg; 4], ending: Ending) -> Reg {
            let ([a, b, c, d], zero_point) = (words, vdupq_n_s16(ending.zero_point.into()));
            let low = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(a), b), zero_point);
            let high = vqaddq_s16(vqmovn_high_s32(vqmovn_s32(c), d), zero_point);
            let narrowed = vqmovn_high_s16(vqmovn_s16(low), high);
            from_bytes(vminq_s8(vmaxq_s8(narrowed, vdupq_n_s8(ending.min)), vdupq_n_s8(ending.max)))
        }

        fn table(self, table: &[u8; 256]) -> [uint8x16x4_t; 4] {
            transmute::<[u8; 256], [uint8x16x4_t; 4]>(*table)
        }

        fn lookup(self, table: &[uint8x16x4_t; 4], indices: Reg) -> Reg {
            // An index past a quarter of the table leaves its byte as it is.
            let mut indices = vreinterpretq_u8_s8(bytes(indices));
            let mut found = vqtbl4q_u8(table[0], indices);
            for &quarter in &table[1..] {
                indices = vsubq_u8(indices, vdupq_n_u8(64));
                found = vqtbx4q_u8(found, quarter, indices);
            }
            vreinterpretq_s32_u8(found)
        }
    }

    #[inline(always)]
    fn reduce<const SIGNED: bool>(self, sums: Reg, scale: &Scale) -> Reg {
        // SAFETY: `self` proves that the processor has the instructions.
        unsafe {
            let mut high = vqrdmulhq_s32(sums, scale.mantissas);
            if SIGNED {
                // The shift rounds halves upward; one less makes negative ones round away from zero.
                high = vqaddq_s32(high, vshrq_n_s32::<31>(vandq_s32(high, scale.right)));
            }
            vrshlq_s32(high, scale.right)
        }
    }
}
