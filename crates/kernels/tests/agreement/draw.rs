//! Random layers and data.

use std::ops::Range;

use arenite_kernels::{Arithmetic, Axis, Clamp, Constants, FilterBlock, Precision, Ring};
use fastrand::Rng;

pub(crate) const PRECISIONS: [Precision; 8] = {
    use Precision::*;
    [Int8, Int8, Int8, Int8, Int8Weights4, Float32, Int16, Int16Bias32]
};

/// Values of `value_bytes`; integers are at the ends of their type in one draw of three.
pub(crate) fn values(rng: &mut Rng, count: usize, value_bytes: usize) -> Vec<u8> {
    let mode = rng.u8(..6);
    let mut bytes = Vec::new();
    for _ in 0..count {
        let integer = match mode {
            0 => i16::MIN,
            1 => [i16::MIN, i16::MAX][rng.usize(..2)],
            _ => rng.i16(..),
        };
        match value_bytes {
            4 => bytes.extend((rng.f32() * 2.0 - 1.0).to_le_bytes()),
            _ => bytes.extend(&integer.to_le_bytes()[2 - value_bytes..]),
        }
    }
    bytes
}

pub(crate) fn channels(rng: &mut Rng) -> u16 {
    if rng.bool() { rng.u16(1..20) } else { [1, 3, 4, 8, 16, 24, 32, 40, 65][rng.usize(..9)] }
}

/// Mostly a block that cuts a layer's filters, which have `depth` weights.
pub(crate) fn block(rng: &mut Rng, depth: usize) -> FilterBlock {
    if rng.u8(..3) == 0 {
        FilterBlock::WHOLE
    } else {
        FilterBlock::of_bytes(rng.usize(..24 * depth))
    }
}

pub(crate) fn axis(rng: &mut Rng, widest: u32) -> Axis {
    let filter = [1, 1, 2, 3, 3, 3, 4, 5, 7, 18][rng.usize(..10)];
    let mut axis = Axis::same(rng.u32(1..=widest), filter, [1, 1, 1, 2, 2, 3][rng.usize(..6)]);
    if rng.u8(..3) == 0 {
        axis = axis.with_dilation(rng.u16(1..4)).with_padding(rng.u16(..5));
        axis = axis.with_output(rng.u32(1..=axis.output() as u32 + 2));
    }
    axis
}

pub(crate) fn clamp(rng: &mut Rng, value_bytes: usize) -> Clamp {
    match (value_bytes, rng.bool()) {
        (1, true) => Clamp::INT8,
        (_, true) => Clamp::NONE,
        (4, _) => Clamp::new(0, 6),
        _ => Clamp::new(rng.i16(-128..0), rng.i16(0..128)),
    }
}

pub(crate) fn arithmetic(rng: &mut Rng) -> Arithmetic {
    let precision = PRECISIONS[rng.usize(..PRECISIONS.len())];
    let arithmetic =
        Arithmetic::new(precision, rng.bool()).with_clamp(clamp(rng, precision.value_bytes()));
    if precision.value_bytes() > 1 {
        return arithmetic;
    }
    arithmetic
        .with_input(1.0, [-128, 0, 127, rng.i8(..)][rng.usize(..4)])
        .with_output(1.0, rng.i8(..))
}

/// Weights, biases and scales, each after some bytes that may misalign it.
pub(crate) struct Stored([Vec<u8>; 3], usize);

impl Stored {
    pub(crate) fn new(rng: &mut Rng, precision: Precision, channels: usize, depth: usize) -> Self {
        let float = precision == Precision::Float32;
        let weights = values(rng, channels * depth, if float { 4 } else { 1 });
        let (mut bias, mut scales) = (Vec::new(), Vec::new());
        let (biased, mode) = (rng.u8(..5) > 0, rng.u8(..10));
        for _ in 0..channels {
            let integer = if mode == 0 { rng.i32(..) } else { rng.i32(-9000..9000) };
            match precision {
                _ if !biased => {}
                Precision::Float32 => bias.extend(rng.f32().to_le_bytes()),
                Precision::Int16 => bias.extend(i64::from(integer).to_le_bytes()),
                _ => bias.extend(integer.to_le_bytes()),
            }
            // Powers of two make ties; the widest of them shift left, or everything out.
            let scale = match mode {
                0 | 1 => 2f32.powi(rng.i32(-34..4)),
                2 => 2f32.powi(rng.i32(-11..-7)),
                _ => (0.5 + rng.f32()) / 150.0 / (depth as f32).sqrt(),
            };
            scales.extend(scale.to_le_bytes());
        }
        let skipped = [0, 1, 1][rng.usize(..3)];
        Self([weights, bias, scales].map(|bytes| [&[0][..skipped], &bytes[..]].concat()), skipped)
    }

    pub(crate) fn constants(&self) -> Constants<'_> {
        let [weights, bias, scales] = self.0.each_ref().map(|bytes| &bytes[self.1..]);
        Constants::new(weights, bias, scales)
    }
}

/// Some rows of a tensor in a ring that may have a spare place.
pub(crate) struct Stage {
    pub(crate) bytes: Vec<u8>,
    pub(crate) ring: Ring,
}

impl Stage {
    pub(crate) fn new(rng: &mut Rng, rows: Range<usize>, row_bytes: usize) -> Self {
        let slots = rows.len() + rng.usize(..2);
        Self { bytes: vec![0xa5; slots * row_bytes], ring: Ring::wrapping(rows, row_bytes, slots) }
    }

    pub(crate) fn holding(
        rng: &mut Rng,
        rows: Range<usize>,
        row_bytes: usize,
        whole: &[u8],
    ) -> Self {
        let mut stage = Self::new(rng, rows.clone(), row_bytes);
        for row in rows {
            let source = &whole[row * row_bytes..][..row_bytes];
            stage.rows_mut().row(row).unwrap().copy_from_slice(source);
        }
        stage
    }

    pub(crate) fn rows(&self) -> arenite_kernels::Rows<'_> {
        arenite_kernels::Rows::new(&self.bytes, self.ring.clone()).unwrap()
    }

    pub(crate) fn rows_mut(&mut self) -> arenite_kernels::RowsMut<'_> {
        arenite_kernels::RowsMut::new(&mut self.bytes, self.ring.clone()).unwrap()
    }

    pub(crate) fn contents(&self) -> Vec<u8> {
        self.rows().range().flat_map(|row| self.rows().row(row).unwrap()).copied().collect()
    }
}

/// The input rows that some output rows of a batch read.
pub(crate) fn rows_read(y: &Axis, band: Range<usize>, transposed: bool) -> Range<usize> {
    let (height, mut read) = (y.output(), Vec::new());
    let forward = y.with_input(y.output() as u32);
    for row in band {
        for input in 0..y.input() {
            let reads = |tap| match transposed {
                true => forward.source(input, tap) == Some(row % height),
                false => y.source(row % height, tap) == Some(input),
            };
            if (0..y.filter()).any(reads) {
                read.push(row / height * y.input() + input);
            }
        }
    }
    read.iter().min().map_or(0..0, |&first| first..read.iter().max().unwrap() + 1)
}

#[track_caller]
pub(crate) fn assert_same(
    got: &[u8],
    want: &[u8],
    value_bytes: usize,
    context: &dyn Fn() -> String,
) {
    assert_eq!(got.len(), want.len());
    let float = |bytes: &[u8]| f32::from_le_bytes(bytes.try_into().unwrap());
    for (index, (got, want)) in got.chunks(value_bytes).zip(want.chunks(value_bytes)).enumerate() {
        let close = || (float(got) - float(want)).abs() <= 2e-4 * (1.0 + float(want).abs());
        let same = got == want || value_bytes == 4 && close();
        assert!(same, "value {index} is {got:?}, not {want:?}: {}", context());
    }
}
