//! The vector layer on x86, for registers of either width.

/// Implements `Vector` for `Unit`, from the register type and the instructions that the calling
/// module names.
macro_rules! vector_layer {
    ($isa:expr, $registers:literal, $class:ident, $($feature:tt),+) => {
        cpufeatures::new!(features, $($feature),+);

        #[derive(Clone, Copy, Debug)]
        pub(in crate::simd) struct Unit(());

        impl Unit {
            pub(in crate::simd) fn detect() -> Option<Self> {
                features::get().then_some(Self(()))
            }
        }

        /// Multiplies the even words to 64 bits. Inside a loop, the compiler would turn the
        /// intrinsic into three multiplications.
        #[inline]
        $(#[target_feature(enable = $feature)])+
        fn mul_even(a: Reg, b: Reg) -> Reg {
            let product;
            // SAFETY: the instruction touches only these registers.
            unsafe {
                asm!(
                    "vpmuldq {}, {}, {}", lateout($class) product, in($class) a, in($class) b,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            product
        }

        /// The multiplier works on even lanes and on odd ones in turn, hence the pairs.
        #[derive(Clone, Copy)]
        pub(in crate::simd) struct Scale {
            mantissas: [Reg; 2],
            shifts: Reg,
            /// Both roundings as one term of the 64-bit product, for a positive sum and a negative.
            rounding: [[Reg; 2]; 2],
            /// What is left to shift once the product's upper half is taken.
            remaining: Reg,
        }

        impl Vector for Unit {
            const ISA: Isa = $isa;
            const REGISTERS: usize = $registers;

            type Reg = Reg;
            type Scale = Scale;
            type Table = [__m128i; 16];

            #[inline(always)]
            fn enter<R>(self, f: impl FnOnce() -> R) -> R {
                $(#[target_feature(enable = $feature)])+
                #[inline(never)]
                fn enabled<R>(f: impl FnOnce() -> R) -> R {
                    f()
                }
                // SAFETY: `self` proves that the processor has the features.
                unsafe { enabled(f) }
            }

            crate::simd::arch::instructions! {
                unsafe fn load(self, from: *const u8) -> Reg {
                    from.cast::<Reg>().read_unaligned()
                }

                unsafe fn store(self, to: *mut u8, value: Reg) -> () {
                    to.cast::<Reg>().write_unaligned(value)
                }

                unsafe fn load_as_i16(self, from: *const u8) -> Reg {
                    i8_to_i16(from.cast::<Half>().read_unaligned())
                }

                unsafe fn load_as_i32(self, from: *const u8) -> Reg {
                    i8_to_i32(load_quarter(from))
                }

                unsafe fn interleave(self, rows: [*const u8; 4]) -> Reg {
                    interleave(rows)
                }
            }

            crate::simd::arch::instructions! {
                fn splat(self, word: i32) -> Reg {
                    splat32(word)
                }

                fn add(self, a: Reg, b: Reg) -> Reg {
                    add32(a, b)
                }

                fn mul(self, a: Reg, b: Reg) -> Reg {
                    mul32(a, b)
                }

                fn max(self, a: Reg, b: Reg) -> Reg {
                    max32(a, b)
                }

                fn and(self, a: Reg, b: Reg) -> Reg {
                    and(a, b)
                }

                fn shift_right(self, words: Reg, counts: Reg) -> Reg {
                    right_each(words, counts)
                }

                fn add_i16(self, a: Reg, b: Reg) -> Reg {
                    add16(a, b)
                }

                fn totals(self, values: [Reg; 4]) -> [i32; 4] {
                    let [a, b, c, d] = values;
                    let (ab, cd) = (add32(low32(a, b), high32(a, b)), add32(low32(c, d), high32(c, d)));
                    let parts: Parts = transmute(add32(low64(ab, cd), high64(ab, cd)));
                    let mut total = parts[0];
                    for &part in &parts[1..] {
                        total = _mm_add_epi32(total, part);
                    }
                    transmute::<__m128i, [i32; 4]>(total)
                }

                fn dot(self, sums: Reg, inputs: Reg, weights: Reg) -> Reg {
                    dot(sums, inputs, weights)
                }

                fn dot_i16(self, sums: Reg, a: Reg, b: Reg) -> Reg {
                    add32(sums, madd16(a, b))
                }

                fn mul_add_f32(self, sums: Reg, a: Reg, b: Reg) -> Reg {
                    bits(fused(floats(a), floats(b), floats(sums)))
                }

                fn clamp_f32(self, value: Reg, min: Reg, max: Reg) -> Reg {
                    // These return their second operand if either is a NaN.
                    bits(min_f32(floats(max), max_f32(floats(min), floats(value))))
                }

                fn totals_f32(self, values: [Reg; 4]) -> [f32; 4] {
                    let [a, b, c, d] = values;
                    let ab = bits(add_f32(floats(low32(a, b)), floats(high32(a, b))));
                    let cd = bits(add_f32(floats(low32(c, d)), floats(high32(c, d))));
                    let parts: Parts = transmute(add_f32(floats(low64(ab, cd)), floats(high64(ab, cd))));
                    let mut total = _mm_castsi128_ps(parts[0]);
                    for &part in &parts[1..] {
                        total = _mm_add_ps(total, _mm_castsi128_ps(part));
                    }
                    transmute::<__m128, [f32; 4]>(total)
                }

                fn scale(self, mantissas: Reg, shifts: Reg) -> Scale {
                    // With y = (p + 2^30) >> 31, the result is (y + half - (y < 0)) >> shift.
                    let remaining = xor(shifts, splat32(-1));
                    let half = left_each(splat32(1), remaining);
                    let even = add64(right64::<1>(left64::<32>(half)), splat64(1 << 30));
                    let odd = add64(left64::<31>(right64::<32>(half)), splat64(1 << 30));
                    let less = splat64(-1 << 31);
                    let rounding = [[even, add64(even, less)], [odd, add64(odd, less)]];
                    Scale { mantissas: [mantissas, right64::<32>(mantissas)], shifts, rounding, remaining }
                }

                fn rescale(self, sums: Reg, scale: &Scale) -> Reg {
                    let (zero, nudge) = (splat32(0), splat64(1 << 30));
                    let right = max32(sub32(zero, scale.shifts), zero);
                    let sums = left_each(sums, max32(scale.shifts, zero));
                    let even = add64(mul_even(sums, scale.mantissas[0]), nudge);
                    let odd = add64(mul_even(right64::<32>(sums), scale.mantissas[1]), nudge);
                    let high = blend_odd(right64::<31>(even), left64::<1>(odd));
                    let half = unsigned_right_each(left_each(splat32(1), right), splat32(1));
                    let magnitude = unsigned_right_each(add32(abs32(high), half), right);
                    let sign = right_each(high, splat32(31));
                    sub32(xor(magnitude, sign), sign)
                }

                fn all_negative(self, words: Reg) -> bool {
                    all_negative(words)
                }

                fn narrow(self, words: [Reg; 4], ending: Ending) -> Reg {
                    let ([a, b, c, d], zero_point) = (words, splat16(ending.zero_point.into()));
                    let halves = [adds16(pack32(a, b), zero_point), adds16(pack32(c, d), zero_point)];
                    let bytes = unshuffle(pack16(halves[0], halves[1]));
                    min8(max8(bytes, splat8(ending.min)), splat8(ending.max))
                }

                fn table(self, table: &[u8; 256]) -> [__m128i; 16] {
                    // In each half, a row holds its difference from the row before.
                    let mut rows = transmute::<[u8; 256], [__m128i; 16]>(*table);
                    for row in (1..8).rev() {
                        rows[row] = _mm_xor_si128(rows[row], rows[row - 1]);
                        rows[row + 8] = _mm_xor_si128(rows[row + 8], rows[row + 7]);
                    }
                    rows
                }

                fn lookup(self, table: &[__m128i; 16], bytes: Reg) -> Reg {
                    // A negative index selects zero, so the differences add up as far as its row.
                    let (mut index, mut halves) = (and(bytes, splat8(0x7f)), [splat32(0); 2]);
                    for row in 0..8 {
                        halves[0] = xor(halves[0], shuffle8(repeat(table[row]), index));
                        halves[1] = xor(halves[1], shuffle8(repeat(table[row + 8]), index));
                        index = sub8(index, splat8(16));
                    }
                    select8(halves[0], halves[1], bytes)
                }
            }

            #[inline(always)]
            fn reduce<const SIGNED: bool>(self, sums: Reg, scale: &Scale) -> Reg {
                // SAFETY: `self` proves that the processor has the instructions.
                unsafe {
                    let mut products = [sums, right64::<32>(sums)];
                    for (index, product) in products.iter_mut().enumerate() {
                        let [positive, negative] = scale.rounding[index];
                        let exact = mul_even(*product, scale.mantissas[index]);
                        *product = add64(exact, if SIGNED { select64(positive, negative, exact) } else { positive });
                    }
                    right_each(blend_odd(right64::<32>(products[0]), products[1]), scale.remaining)
                }
            }
        }
    };
}
pub(super) use vector_layer;
