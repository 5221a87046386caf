//! Random layers and data, without a heap.

use arenite_kernels::{Arithmetic, Axis, Clamp, Constants, FilterBlock, Precision};
use fastrand::Rng;

/// Hands out bytes with junk between them.
pub(crate) struct Store<'a> {
    free: &'a mut [u8],
    pub rng: &'a mut Rng,
    /// Whether they start on a boundary, which some loops need. Otherwise they start anywhere.
    aligns: bool,
}

const BOUNDARY: usize = if cfg!(target_arch = "xtensa") { 16 } else { 4 };

/// Forbids vector instructions the bytes on both sides of `bytes`, on the board that can see to that.
pub(crate) fn fence(_bytes: &[u8]) {
    #[cfg(target_arch = "xtensa")]
    [_bytes.as_ptr().wrapping_sub(1), _bytes.as_ptr_range().end]
        .into_iter()
        .for_each(board::Fences::add);
}

impl<'a> Store<'a> {
    pub(crate) fn new(free: &'a mut [u8], rng: &'a mut Rng, aligns: bool) -> Self {
        #[cfg(target_arch = "xtensa")]
        board::Fences::clear();
        Self { free, rng, aligns }
    }

    /// Random bytes; in one draw of four they are at the ends of `i8`. `None` if too few are left.
    pub(crate) fn bytes(&mut self, len: usize) -> Option<&'a mut [u8]> {
        let gap = match self.aligns {
            true => BOUNDARY - self.free.as_ptr().addr() % BOUNDARY,
            false => self.rng.usize(1..=BOUNDARY),
        };
        let bytes = &mut self.free.split_off_mut(..gap + len)?[gap..];
        fence(bytes);
        self.rng.fill(bytes);
        match self.rng.u8(..8) {
            0 => bytes.fill(0x80),
            1 => bytes.iter_mut().for_each(|byte| *byte = 0x7f + *byte % 2),
            _ => {}
        }
        Some(bytes)
    }

    /// As `bytes`, but floats are small whole numbers, which add up exactly in any order.
    pub(crate) fn values(&mut self, len: usize, value_bytes: usize) -> Option<&'a mut [u8]> {
        let bytes = self.bytes(len)?;
        if value_bytes == 4 {
            for value in bytes.as_chunks_mut::<4>().0 {
                *value = f32::from(value[0] as i8 / 16).to_le_bytes();
            }
        }
        Some(bytes)
    }

    pub(crate) fn constants(
        &mut self,
        arithmetic: &Arithmetic,
        channels: usize,
        depth: usize,
    ) -> Option<Constants<'a>> {
        if arithmetic.precision() == Precision::Float32 {
            let bias = 4 * channels * self.rng.usize(..2);
            return Some(Constants::new(
                self.values(4 * channels * depth, 4)?,
                self.values(bias, 4)?,
                &[],
            ));
        }
        let bias_bytes = if arithmetic.precision() == Precision::Int16 { 8 } else { 4 };
        let (mode, biased) = (self.rng.u8(..8), self.rng.u8(..5) > 0);
        let bias = self.bytes(if biased { channels * bias_bytes } else { 0 })?;
        for bias in bias.chunks_mut(bias_bytes) {
            let value = if mode == 0 { self.rng.i32(..) } else { self.rng.i32(-9000..9000) };
            bias.copy_from_slice(&i64::from(value).to_le_bytes()[..bias_bytes]);
        }
        let scales = self.bytes(4 * channels)?;
        for scale in scales.as_chunks_mut().0 {
            // Powers of two make ties; the widest of them shift left, or everything out.
            let power = |exponent: i32| f32::from_bits(((127 + exponent) as u32) << 23);
            let value = match mode {
                0 | 1 => power(self.rng.i32(-34..4)),
                2 => power(self.rng.i32(-11..-5)),
                3 => self.rng.f32() * power(self.rng.i32(-8..2)),
                _ => (0.5 + self.rng.f32()) / 150.0 / depth.isqrt() as f32,
            };
            *scale = value.to_le_bytes();
        }
        // Small weights keep large multipliers from saturating every output.
        let weights = self.bytes(channels * depth)?;
        if mode == 3 {
            weights.iter_mut().for_each(|weight| *weight = (*weight as i8 / 126) as u8);
            bias.fill(0);
        }
        Some(Constants::new(weights, bias, scales))
    }

    /// Those of an `i8` layer that nearly always suit a packing, with sums of up to 24 bits.
    pub(crate) fn packable(&mut self, filters: usize, depth: usize) -> Option<Constants<'a>> {
        let (mode, biased) = (self.rng.u8(..4), self.rng.u8(..5) > 0);
        let largest = ((1 << 22) / 255 / depth).min(127) as i8;
        let weights = self.bytes(filters * depth)?;
        weights.iter_mut().for_each(|it| *it = (*it as i8).clamp(-largest, largest) as u8);
        let (bias, most) = (self.bytes(4 * filters * usize::from(biased))?, [1 << 22, 9000]);
        let most = most[usize::from(mode > 0)];
        bias.as_chunks_mut().0.fill_with(|| self.rng.i32(-most..most).to_le_bytes());
        let scales = self.bytes(4 * filters)?;
        scales.as_chunks_mut().0.fill_with(|| {
            let power = |exponent: i32| f32::from_bits(((127 + exponent) as u32) << 23);
            let value = match mode {
                0 => power(self.rng.i32(-31..-1)),
                1 => power(self.rng.i32(-11..-5)),
                _ => (0.5 + self.rng.f32()) / 150.0 / depth.isqrt() as f32,
            };
            value.to_le_bytes()
        });
        Some(Constants::new(weights, bias, scales))
    }
}

pub(crate) const MOST_CHANNELS: usize = 67;

pub(crate) fn channels(rng: &mut Rng) -> u16 {
    if rng.u8(..3) > 0 {
        rng.u16(1..20)
    } else {
        [4, 8, 16, 24, 32, 40, MOST_CHANNELS as u16][rng.usize(..7)]
    }
}

pub(crate) fn block(rng: &mut Rng, depth: usize) -> FilterBlock {
    FilterBlock::of_bytes(rng.usize(..64 * depth))
}

pub(crate) fn axis(rng: &mut Rng, widest: u32, dilates: bool) -> Axis {
    let filter = [1, 1, 1, 2, 3, 3, 3, 5, 9][rng.usize(..9)];
    let mut axis = Axis::same(rng.u32(1..=widest), filter, [1, 1, 1, 2, 2, 3][rng.usize(..6)]);
    if rng.u8(..4) == 0 {
        axis = axis.with_dilation(if dilates { rng.u16(1..4) } else { 1 });
        axis = axis.with_padding(rng.u16(..5)).with_output(rng.u32(1..=axis.output() as u32 + 2));
    }
    axis
}

pub(crate) fn clamp(rng: &mut Rng, value_bytes: usize) -> Clamp {
    let whole = if value_bytes == 1 { Clamp::INT8 } else { Clamp::NONE };
    let (min, max) = whole.integer_bounds();
    if rng.bool() { whole } else { Clamp::new(rng.i16(min as i16..0), rng.i16(0..=max as i16)) }
}

/// Unless a precision is `given`, the layer is of any integer type, mostly `i8`.
pub(crate) fn arithmetic(rng: &mut Rng, given: Option<Precision>) -> Arithmetic {
    let rare = [Precision::Int8Weights4, Precision::Int16, Precision::Int16Bias32];
    let precision = rare.get(rng.usize(..12)).copied().unwrap_or(Precision::Int8);
    let precision = given.unwrap_or(precision);
    let mut arithmetic =
        Arithmetic::new(precision, rng.bool()).with_clamp(clamp(rng, precision.value_bytes()));
    if precision.value_bytes() == 1 {
        let (from, least) =
            ([-128, 0, 127, rng.i8(..)][rng.usize(..4)], arithmetic.clamp().integer_bounds().0);
        let to = if rng.bool() { least as i8 } else { rng.i8(..) };
        arithmetic = arithmetic.with_input(1.0, from).with_output(1.0, to);
    }
    arithmetic
}

pub(crate) fn dense_arithmetic(rng: &mut Rng) -> Arithmetic {
    let arithmetic = arithmetic(rng, None);
    let is_asymmetric = arithmetic.precision().value_bytes() == 1 && rng.u8(..5) == 0;
    arithmetic.with_weight_zero_point(if is_asymmetric { rng.i8(..) } else { 0 })
}
