//! AVX2 with FMA. Its 8-bit products saturate, so `i8` values are widened first.

use core::arch::asm;
use core::arch::x86_64::*;
use core::arch::x86_64::{
    _mm256_abs_epi32 as abs32, _mm256_add_epi16 as add16, _mm256_add_epi32 as add32,
    _mm256_add_epi64 as add64, _mm256_add_ps as add_f32, _mm256_adds_epi16 as adds16,
    _mm256_and_si256 as and, _mm256_blendv_epi8 as select8, _mm256_broadcastsi128_si256 as repeat,
    _mm256_castps_si256 as bits, _mm256_castsi256_ps as floats, _mm256_cvtepi8_epi16 as i8_to_i16,
    _mm256_cvtepi8_epi32 as i8_to_i32, _mm256_fmadd_ps as fused, _mm256_madd_epi16 as madd16,
    _mm256_max_epi8 as max8, _mm256_max_epi32 as max32, _mm256_max_ps as max_f32,
    _mm256_min_epi8 as min8, _mm256_min_ps as min_f32, _mm256_mullo_epi32 as mul32,
    _mm256_packs_epi16 as pack16, _mm256_packs_epi32 as pack32, _mm256_set1_epi8 as splat8,
    _mm256_set1_epi16 as splat16, _mm256_set1_epi32 as splat32, _mm256_set1_epi64x as splat64,
    _mm256_shuffle_epi8 as shuffle8, _mm256_slli_epi64 as left64, _mm256_sllv_epi32 as left_each,
    _mm256_srav_epi32 as right_each, _mm256_srli_epi64 as right64,
    _mm256_srlv_epi32 as unsigned_right_each, _mm256_sub_epi8 as sub8, _mm256_sub_epi32 as sub32,
    _mm256_unpackhi_epi32 as high32, _mm256_unpackhi_epi64 as high64,
    _mm256_unpacklo_epi32 as low32, _mm256_unpacklo_epi64 as low64, _mm256_xor_si256 as xor,
};
use core::mem::transmute;

use crate::simd::vector::{Ending, Isa, Vector};

type Reg = __m256i;
type Half = __m128i;
type Parts = [__m128i; 2];

super::x86::vector_layer!(Isa::AVX2, 16, ymm_reg, "avx2", "fma");

/// # Safety
/// Eight bytes must be readable.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn load_quarter(from: *const u8) -> __m128i {
    // SAFETY: the caller vouches for the bytes.
    _mm_cvtsi64_si128(unsafe { from.cast::<i64>().read_unaligned() })
}

/// # Safety
/// Eight bytes must be readable in each of the first two rows.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn interleave(rows: [*const u8; 4]) -> Reg {
    // SAFETY: the caller vouches for the bytes.
    unsafe { i8_to_i16(_mm_unpacklo_epi8(load_quarter(rows[0]), load_quarter(rows[1]))) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn dot(sums: Reg, inputs: Reg, weights: Reg) -> Reg {
    add32(sums, madd16(inputs, weights))
}

#[inline]
#[target_feature(enable = "avx2")]
fn blend_odd(even: Reg, odd: Reg) -> Reg {
    _mm256_blend_epi32::<0xaa>(even, odd)
}

#[inline]
#[target_feature(enable = "avx2")]
fn select64(positive: Reg, negative: Reg, sign: Reg) -> Reg {
    let [a, b, sign] =
        [_mm256_castsi256_pd(positive), _mm256_castsi256_pd(negative), _mm256_castsi256_pd(sign)];
    _mm256_castpd_si256(_mm256_blendv_pd(a, b, sign))
}

#[inline]
#[target_feature(enable = "avx2")]
fn all_negative(words: Reg) -> bool {
    _mm256_movemask_ps(floats(words)) == 0xff
}

/// Packing works within each 128 bits; this puts its words back in order.
#[inline]
#[target_feature(enable = "avx2")]
fn unshuffle(words: Reg) -> Reg {
    _mm256_permutevar8x32_epi32(words, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
}
