//! What each instruction does. `board/xtensa/link` makes a macro of each name here.
//!
//! None may compile to `mulsh` or `muluh`, which would enter the model again.

use core::array;

use bytemuck::cast;

use crate::memory::{load, store};
use crate::registers::{A, Core, Q, Vector};

macro_rules! instructions {
    (|$core:ident| $($kind:ident $name:literal ($($operand:ident: $type:ty),*) => $body:expr;)*) => {$(
        const _: () = {
            #[repr(C)]
            struct Operands { $($operand: $type),* }

            #[unsafe(export_name = concat!("model.", $name))]
            extern "C" fn run($core: &mut Core, &Operands { $($operand),* }: &Operands) {
                $body;
            }
        };
    )*};
}

instructions! { |it|
    scalar "muluh" (to: A, x: A, y: A) => it[to] = high_half(it[x], it[y]);
    scalar "mulsh" (to: A, x: A, y: A) => it[to] = signed_high_half(it[x], it[y]);

    vector "ee.vld.128.ip" (to: Q, at: A, step: u32) => it[to] = load(it.advance(at, step));
    vector "ee.vld.128.xp" (to: Q, at: A, step: A) => it[to] = load(it.advance(at, it[step]));
    vector "ee.vld.l.64.ip" (to: Q, at: A, step: u32) => it.load_low(to, at, step);
    vector "ee.vld.l.64.xp" (to: Q, at: A, step: A) => it.load_low(to, at, it[step]);
    vector "ee.vldbc.8" (to: Q, at: A) => it[to] = Vector([load(it[at]); 16]);
    vector "ee.vldbc.16" (to: Q, at: A) => it[to] = Vector(cast([load::<u16>(it[at]); 8]));
    vector "ee.ld.128.usar.ip" (to: Q, at: A, step: u32) => {
        it.sar_byte = it[at] as usize % 16;
        it[to] = load(it.advance(at, step));
    };
    vector "ee.vst.128.ip" (from: Q, at: A, step: u32) => store(it.advance(at, step), it[from]);
    vector "ee.vst.128.xp" (from: Q, at: A, step: A) => store(it.advance(at, it[step]), it[from]);
    vector "ee.vst.l.64.ip" (from: Q, at: A, step: u32) =>
        store(it.advance(at, step), cast::<_, [[u32; 2]; 2]>(it[from].0)[0]);
    vector "ee.st.qacc_l.l.128.ip" (at: A, step: u32) => store(it.advance(at, step), it.qacc_words(0).0);
    vector "ee.st.qacc_l.h.32.ip" (at: A, step: u32) => store(it.advance(at, step), it.qacc_words(0).1);
    vector "ee.st.qacc_h.l.128.ip" (at: A, step: u32) => store(it.advance(at, step), it.qacc_words(1).0);
    vector "ee.st.qacc_h.h.32.ip" (at: A, step: u32) => store(it.advance(at, step), it.qacc_words(1).1);

    vector "ee.zero.q" (to: Q) => it[to] = Vector([0; 16]);
    vector "ee.movi.32.q" (to: Q, from: A, lane: usize) => {
        let word = it[from];
        it[to].set(lane, &word.to_le_bytes());
    };
    vector "ee.andq" (to: Q, x: Q, y: Q) => it[to] = each(&it[x], &it[y], |x, y| x & y);
    vector "ee.orq" (to: Q, x: Q, y: Q) => it[to] = each(&it[x], &it[y], |x, y| x | y);
    vector "ee.vmax.s8" (to: Q, x: Q, y: Q) => it[to] = each(&it[x], &it[y], i8::max);
    vector "ee.vmin.s8" (to: Q, x: Q, y: Q) => it[to] = each(&it[x], &it[y], i8::min);
    vector "ee.vcmp.lt.s8" (to: Q, x: Q, y: Q) => it[to] = each(&it[x], &it[y], |x, y| -i8::from(x < y));
    vector "ee.vzip.8" (x: Q, y: Q) => [it[x], it[y]] = pick([it[x], it[y]], |at| at % 2 * 16 + at / 2);
    vector "ee.vunzip.8" (x: Q, y: Q) => [it[x], it[y]] = pick([it[x], it[y]], |at| at % 16 * 2 + at / 16);
    vector "ee.src.q.qup" (to: Q, low: Q, high: Q) => {
        let (pair, skipped) = ([it[low], it[high]], it.sar_byte);
        (it[to], it[low]) = (pick(pair, |at| at + skipped)[0], pair[1]);
    };

    vector "ee.zero.accx" () => it.accx = 0;
    vector "rur.accx_0" (to: A) => it[to] = it.accx as u32;
    vector "ee.vmulas.s8.accx" (x: Q, y: Q) => it.add_to_accx(x, y);
    vector "ee.vmulas.s8.accx.ld.ip" (to: Q, at: A, step: u32, x: Q, y: Q) => {
        it.add_to_accx(x, y);
        it[to] = load(it.advance(at, step));
    };

    vector "ee.zero.qacc" () => it.qacc = [0; 8];
    vector "ee.vmulas.s8.qacc" (x: Q, y: Q) => it.add_to_qacc(x, y);
    vector "ee.vmulas.s8.qacc.ld.xp" (to: Q, at: A, step: A, x: Q, y: Q) => {
        it.add_to_qacc(x, y);
        it[to] = load(it.advance(at, it[step]));
    };
    vector "ee.vsmulas.s16.qacc" (x: Q, y: Q, chosen: usize) => for lane in 0..8 {
        let product = i32::from(it[x].half(lane)) * i32::from(it[y].half(chosen));
        it.qacc[lane] = saturate(it.qacc[lane] + i64::from(product), 40);
    };
    vector "ee.srcmb.s16.qacc" (to: Q, shift: A) => for lane in 0..8 {
        it.qacc[lane] >>= it[shift] % 64;
        let value = saturate(it.qacc[lane], 16) as i16;
        it[to].set(lane, &value.to_le_bytes());
    };

    // Not of the chip: each routine of the kernels starts with it, and so can rely on no earlier one.
    scalar "scramble" () => {
        (it.q, it.sar_byte) = ([Vector([0x5b; 16]); 8], 5);
        (it.accx, it.qacc) = (0x12_3456_789a, [0x12_3456_789a; 8]);
    };
}

impl Core {
    /// The address in `at`, which then moves on.
    #[inline(always)]
    fn advance(&mut self, at: A, step: u32) -> u32 {
        let address = self[at];
        self[at] = address.wrapping_add(step);
        address
    }

    #[inline(always)]
    fn load_low(&mut self, to: Q, at: A, step: u32) {
        let bytes: [u8; 8] = load(self.advance(at, step));
        self[to].set(0, &bytes);
    }

    #[inline(always)]
    fn add_to_accx(&mut self, x: Q, y: Q) {
        let products = self[x].0.iter().zip(&self[y].0).map(|(&x, &y)| i32::from(x) * i32::from(y));
        self.accx = saturate(self.accx + i64::from(products.sum::<i32>()), 40);
    }

    #[inline(always)]
    fn add_to_qacc(&mut self, x: Q, y: Q) {
        for pair in 0..8 {
            let add = |sum: i32, lane: usize| {
                let product = i32::from(self[x].0[lane]) * i32::from(self[y].0[lane]);
                i64::from((sum + product).clamp(-1 << 19, (1 << 19) - 1))
            };
            let (low, high) =
                ((self.qacc[pair] as i32) << 12 >> 12, (self.qacc[pair] >> 20) as i32);
            self.qacc[pair] = add(low, 2 * pair) & 0xf_ffff | add(high, 2 * pair + 1) << 20;
        }
    }

    /// The lowest 128 bits of one half of QACC, and its other 32.
    #[inline(always)]
    fn qacc_words(&self, half: usize) -> ([u32; 4], u32) {
        let lane = |lane: usize| self.qacc[4 * half + lane] as u128 & ((1 << 40) - 1);
        (cast(lane(0) | lane(1) << 40 | lane(2) << 80 | lane(3) << 120), (lane(3) >> 8) as u32)
    }
}

#[inline(always)]
fn saturate(value: i64, bits: u32) -> i64 {
    value.clamp(-1 << (bits - 1), (1 << (bits - 1)) - 1)
}

#[inline(always)]
fn each(x: &Vector, y: &Vector, function: impl Fn(i8, i8) -> i8) -> Vector {
    Vector(array::from_fn(|lane| function(x.0[lane], y.0[lane])))
}

/// Each of 32 lanes from the one that `source` names.
#[inline(always)]
fn pick(pair: [Vector; 2], source: impl Fn(usize) -> usize) -> [Vector; 2] {
    let lanes: [i8; 32] = cast(pair.map(|vector| vector.0));
    [0, 16].map(|first| Vector(array::from_fn(|lane| lanes[source(first + lane) % 32])))
}

/// By long multiplication. The compiler must not see what it is.
#[inline(always)]
fn high_half(x: u32, y: u32) -> u32 {
    let ([x0, x1], [y0, y1]) =
        ([x & 0xffff, x >> 16], [y & 0xffff, core::hint::black_box(y >> 16)]);
    let middle = x1 * y0 + ((x0 * y0) >> 16);
    x1 * y1 + (middle >> 16) + ((x0 * y1 + (middle & 0xffff)) >> 16)
}

#[inline(always)]
fn signed_high_half(x: u32, y: u32) -> u32 {
    let if_negative = |sign: u32, value: u32| if (sign as i32) < 0 { value } else { 0 };
    high_half(x, y).wrapping_sub(if_negative(x, y)).wrapping_sub(if_negative(y, x))
}
