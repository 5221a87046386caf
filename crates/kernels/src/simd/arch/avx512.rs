//! AVX-512 with VNNI, whose dot product takes unsigned inputs and signed weights.

use core::arch::asm;
use core::arch::x86_64::*;
use core::arch::x86_64::{
    _mm512_abs_epi32 as abs32, _mm512_add_epi16 as add16, _mm512_add_epi32 as add32,
    _mm512_add_epi64 as add64, _mm512_add_ps as add_f32, _mm512_adds_epi16 as adds16,
    _mm512_and_si512 as and, _mm512_broadcast_i32x4 as repeat, _mm512_castps_si512 as bits,
    _mm512_castsi512_ps as floats, _mm512_cvtepi8_epi16 as i8_to_i16,
    _mm512_cvtepi8_epi32 as i8_to_i32, _mm512_dpbusd_epi32 as dot, _mm512_fmadd_ps as fused,
    _mm512_madd_epi16 as madd16, _mm512_max_epi8 as max8, _mm512_max_epi32 as max32,
    _mm512_max_ps as max_f32, _mm512_min_epi8 as min8, _mm512_min_ps as min_f32,
    _mm512_mullo_epi32 as mul32, _mm512_packs_epi16 as pack16, _mm512_packs_epi32 as pack32,
    _mm512_set1_epi8 as splat8, _mm512_set1_epi16 as splat16, _mm512_set1_epi32 as splat32,
    _mm512_set1_epi64 as splat64, _mm512_shuffle_epi8 as shuffle8, _mm512_slli_epi64 as left64,
    _mm512_sllv_epi32 as left_each, _mm512_srav_epi32 as right_each, _mm512_srli_epi64 as right64,
    _mm512_srlv_epi32 as unsigned_right_each, _mm512_sub_epi8 as sub8, _mm512_sub_epi32 as sub32,
    _mm512_unpackhi_epi32 as high32, _mm512_unpackhi_epi64 as high64,
    _mm512_unpacklo_epi32 as low32, _mm512_unpacklo_epi64 as low64, _mm512_xor_si512 as xor,
};
use core::mem::transmute;

use crate::simd::vector::{Ending, Isa, Vector};

type Reg = __m512i;
type Half = __m256i;
type Parts = [__m128i; 4];

super::x86::vector_layer!(Isa::AVX512, 32, zmm_reg, "avx512f", "avx512bw", "avx512vnni");

/// # Safety
/// Sixteen bytes must be readable.
#[inline]
#[target_feature(enable = "avx512bw")]
unsafe fn load_quarter(from: *const u8) -> __m128i {
    // SAFETY: the caller vouches for the bytes.
    unsafe { from.cast::<__m128i>().read_unaligned() }
}

/// # Safety
/// Sixteen bytes must be readable in each row.
#[inline]
#[target_feature(enable = "avx512bw")]
unsafe fn interleave(rows: [*const u8; 4]) -> Reg {
    let mut words = splat8(i8::MIN);
    for (place, row) in (0..).zip(rows) {
        // SAFETY: the caller vouches for the bytes.
        let bytes = _mm512_cvtepu8_epi32(unsafe { load_quarter(row) });
        words = xor(words, left_each(bytes, splat32(8 * place)));
    }
    words
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn blend_odd(even: Reg, odd: Reg) -> Reg {
    _mm512_mask_blend_epi32(0xaaaa, even, odd)
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn select8(positive: Reg, negative: Reg, sign: Reg) -> Reg {
    _mm512_mask_blend_epi8(_mm512_movepi8_mask(sign), positive, negative)
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn select64(positive: Reg, negative: Reg, sign: Reg) -> Reg {
    _mm512_mask_blend_epi64(_mm512_cmplt_epi64_mask(sign, splat32(0)), positive, negative)
}

#[inline]
#[target_feature(enable = "avx512bw")]
fn all_negative(words: Reg) -> bool {
    _mm512_cmplt_epi32_mask(words, splat32(0)) == 0xffff
}

/// Packing works within each 128 bits; this puts its words back in order.
#[inline]
#[target_feature(enable = "avx512bw")]
fn unshuffle(words: Reg) -> Reg {
    let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    _mm512_permutexvar_epi32(order, words)
}
