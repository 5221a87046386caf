//! The vector layer in plain arrays. It defines what each operation means, and runs a backend's
//! layouts and loops on a processor that lacks its instructions.

use core::array::from_fn;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

use crate::multiplier::Multiplier;
use crate::simd::vector::{Ending, Isa, Vector};

#[derive(Clone, Copy, Debug, Default)]
pub(in crate::simd) struct Plain<const LANES: usize, const GROUP: usize, const UNSIGNED: bool>;

impl<const LANES: usize, const GROUP: usize, const UNSIGNED: bool> Plain<LANES, GROUP, UNSIGNED> {
    /// Stands in for a unit of another architecture, which is never there.
    pub(in crate::simd) fn detect() -> Option<Self> {
        None
    }
}

/// A register whose values of type `T` are `f(0)`, `f(1)` and so on.
#[inline]
fn build<T: Pod, const LANES: usize>(f: impl Fn(usize) -> T) -> [i32; LANES] {
    let mut words = [0; LANES];
    cast_slice_mut(&mut words).iter_mut().enumerate().for_each(|(index, value)| *value = f(index));
    words
}

fn at<T: Pod>(words: &[i32], index: usize) -> T {
    cast_slice(words)[index]
}

impl<const LANES: usize, const GROUP: usize, const UNSIGNED: bool> Vector
    for Plain<LANES, GROUP, UNSIGNED>
{
    const ISA: Isa = Isa { lanes: LANES, group: GROUP, unsigned: UNSIGNED };
    const REGISTERS: usize = 0;

    type Reg = [i32; LANES];
    type Scale = [Multiplier; LANES];
    type Table = [u8; 256];

    #[inline(never)]
    fn enter<R>(self, f: impl FnOnce() -> R) -> R {
        f()
    }

    unsafe fn load(self, from: *const u8) -> Self::Reg {
        // SAFETY: the caller vouches for the bytes.
        unsafe { from.cast::<Self::Reg>().read_unaligned() }
    }

    unsafe fn store(self, to: *mut u8, value: Self::Reg) {
        // SAFETY: the caller vouches for the bytes.
        unsafe { to.cast::<Self::Reg>().write_unaligned(value) }
    }

    #[inline(never)]
    unsafe fn load_as_i16(self, from: *const u8) -> Self::Reg {
        // SAFETY: the caller vouches for two bytes a lane.
        build(|index| i16::from(unsafe { *from.add(index) } as i8))
    }

    #[inline(never)]
    unsafe fn load_as_i32(self, from: *const u8) -> Self::Reg {
        // SAFETY: the caller vouches for a byte a lane.
        build(|index| i32::from(unsafe { *from.add(index) } as i8))
    }

    #[inline(never)]
    unsafe fn interleave(self, rows: [*const u8; 4]) -> Self::Reg {
        // SAFETY: the caller vouches for a byte a lane in each of `GROUP` rows.
        let byte = |index: usize| unsafe { *rows[index % GROUP].add(index / GROUP) };
        match GROUP {
            2 => build(|index| i16::from(byte(index) as i8)),
            _ => build(|index| byte(index) ^ if UNSIGNED { 0x80 } else { 0 }),
        }
    }

    fn splat(self, word: i32) -> Self::Reg {
        [word; LANES]
    }

    #[inline(never)]
    fn add(self, a: Self::Reg, b: Self::Reg) -> Self::Reg {
        build(|lane| a[lane].wrapping_add(b[lane]))
    }

    #[inline(never)]
    fn mul(self, a: Self::Reg, b: Self::Reg) -> Self::Reg {
        build(|lane| a[lane].wrapping_mul(b[lane]))
    }

    #[inline(never)]
    fn max(self, a: Self::Reg, b: Self::Reg) -> Self::Reg {
        build(|lane| a[lane].max(b[lane]))
    }

    #[inline(never)]
    fn and(self, a: Self::Reg, b: Self::Reg) -> Self::Reg {
        build(|lane| a[lane] & b[lane])
    }

    #[inline(never)]
    fn shift_right(self, words: Self::Reg, counts: Self::Reg) -> Self::Reg {
        build(|lane| words[lane] >> counts[lane])
    }

    #[inline(never)]
    fn add_i16(self, a: Self::Reg, b: Self::Reg) -> Self::Reg {
        build(|index| at::<i16>(&a, index).wrapping_add(at(&b, index)))
    }

    #[inline(never)]
    fn totals(self, values: [Self::Reg; 4]) -> [i32; 4] {
        build(|index| values[index].into_iter().fold(0, i32::wrapping_add))
    }

    #[inline(never)]
    fn dot(self, sums: Self::Reg, inputs: Self::Reg, weights: Self::Reg) -> Self::Reg {
        if GROUP == 2 {
            return self.dot_i16(sums, inputs, weights);
        }
        let input = |byte: u8| if UNSIGNED { i32::from(byte) } else { i32::from(byte as i8) };
        build(|lane| {
            let pairs = inputs[lane].to_ne_bytes().into_iter().zip(weights[lane].to_ne_bytes());
            pairs.map(|(a, b)| input(a) * i32::from(b as i8)).fold(sums[lane], i32::wrapping_add)
        })
    }

    #[inline(never)]
    fn dot_i16(self, sums: Self::Reg, a: Self::Reg, b: Self::Reg) -> Self::Reg {
        let product = |index| i32::from(at::<i16>(&a, index)) * i32::from(at::<i16>(&b, index));
        build(|lane| sums[lane].wrapping_add(product(2 * lane)).wrapping_add(product(2 * lane + 1)))
    }

    #[inline(never)]
    fn mul_add_f32(self, sums: Self::Reg, a: Self::Reg, b: Self::Reg) -> Self::Reg {
        build(|lane| at::<f32>(&sums, lane) + at::<f32>(&a, lane) * at::<f32>(&b, lane))
    }

    #[inline(never)]
    fn clamp_f32(self, value: Self::Reg, min: Self::Reg, max: Self::Reg) -> Self::Reg {
        build(|lane| {
            let [value, min, max] = [value[lane], min[lane], max[lane]].map(cast::<i32, f32>);
            if value.is_nan() { value } else { value.max(min).min(max) }
        })
    }

    #[inline(never)]
    fn totals_f32(self, values: [Self::Reg; 4]) -> [f32; 4] {
        cast(build::<f32, 4>(|index| cast_slice::<i32, f32>(&values[index]).iter().sum()))
    }

    #[inline(never)]
    fn scale(self, mantissas: Self::Reg, shifts: Self::Reg) -> Self::Scale {
        from_fn(|lane| Multiplier { mantissa: mantissas[lane], shift: shifts[lane] })
    }

    #[inline(never)]
    fn rescale(self, sums: Self::Reg, scale: &Self::Scale) -> Self::Reg {
        build(|lane| scale[lane].apply(sums[lane]))
    }

    #[inline(never)]
    fn all_negative(self, words: Self::Reg) -> bool {
        words.iter().all(|&word| word < 0)
    }

    #[inline(never)]
    fn narrow(self, words: [Self::Reg; 4], ending: Ending) -> Self::Reg {
        let clamp = crate::Clamp { min: ending.min.into(), max: ending.max.into() };
        build(|index| clamp.integer(words.as_flattened()[index], ending.zero_point.into()) as i8)
    }

    #[inline(never)]
    fn table(self, table: &[u8; 256]) -> Self::Table {
        *table
    }

    #[inline(never)]
    fn lookup(self, table: &Self::Table, bytes: Self::Reg) -> Self::Reg {
        build(|index| table[usize::from(at::<u8>(&bytes, index))])
    }
}
