//! What the loops read. The assembly names each offset, and the end of this file holds them in place.

use core::{marker::PhantomData, ops::Range};

use bytemuck::{Pod, Zeroable};

use crate::fault::{Fault, require};
use crate::mcu::operands::holds;
use crate::portable::derived::Channels;

/// The bytes in a vector register.
pub(super) const LANES: usize = 16;

/// What one load takes. The chip drops the low bits of an address, so it is aligned.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(super) struct Vector(pub [i8; LANES]);

/// The whole vectors in `bytes`.
#[inline(always)]
pub(super) fn vectors(bytes: &mut [u8]) -> &mut [Vector] {
    bytemuck::pod_align_to_mut(bytes).1
}

/// The sixteen sums of the accumulator QACC, as it is stored. Each half has eight of 20 bits, back to
/// back, and then junk.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(super) struct Record(pub [[u8; 32]; 2]);

impl Record {
    /// The vectors that it takes.
    pub(super) const VECTORS: usize = size_of::<Self>() / LANES;
    /// The most bytes that a lane can add up.
    pub(super) const MOST_TERMS: usize = 4095;

    #[inline(always)]
    pub(super) fn lane(&self, lane: usize) -> i32 {
        let (half, bit) = (&self.0[lane / 8 % 2], lane % 8 * 20);
        let bytes = [0, half[bit / 8], half[bit / 8 + 1], half[bit / 8 + 2]];
        i32::from_le_bytes(bytes) << (4 - bit % 8) >> 12
    }
}

/// Some channels of some pixels: how their sums start and end, and where they go.
///
/// A loop computes channel after channel, and stops at the first that is not *ordinary*. An ordinary
/// one has a bias below `2^28`, a mantissa that is not negative, and a shift to the right of 1 to 22
/// bits. Its sums must also stay below `2^28`, which the drivers see to.
#[repr(C)]
pub(super) struct Outputs<'a> {
    pub bias: *const u8,
    /// The size of a bias, or 0.
    pub bias_step: usize,
    pub mantissas: *const u8,
    pub shifts: *const u8,
    /// 1, or 0 if all channels have one multiplier.
    pub step: usize,
    /// Twice the zero point, and one that rounds.
    pub base: i32,
    pub min: i32,
    pub max: i32,
    /// The next channel, and the one past the last. A loop needs at least one.
    pub channel: usize,
    pub end: usize,
    /// Where channel 0 of the first pixel would go.
    pub output: *mut u8,
    pub output_step: usize,
    pub pixels: usize,
    borrows: PhantomData<&'a mut [u8]>,
}

impl<'a> Outputs<'a> {
    /// For `units` of a layer whose constants have passed their check. `output` starts with the first
    /// of them, and has its `pixels` at a distance of `output_step`.
    #[inline(never)]
    pub(super) fn new(
        channels: &'a Channels<'a>,
        units: Range<usize>,
        (output, output_step): (&'a mut [u8], usize),
        pixels: usize,
    ) -> Result<Self, Fault> {
        static ZERO: i32 = 0;
        let Channels { arithmetic, bias, mantissas, shifts, uniform, .. } = channels;
        require(holds(output.len(), pixels, units.len(), output_step))?;
        require(bias.is_empty() || units.end <= bias.len() / size_of::<i32>())?;
        require(shifts.is_empty() || units.end <= shifts.len().min(mantissas.len()))?;
        // The chip is little-endian, so a word starts with its lowest byte.
        let only = |word: &i32| core::ptr::from_ref(word).cast::<u8>();
        let (min, max) = arithmetic.clamp.integer_bounds();
        Ok(Self {
            bias: if bias.is_empty() { only(&ZERO) } else { bias.as_ptr() },
            bias_step: if bias.is_empty() { 0 } else { size_of::<i32>() },
            mantissas: match shifts {
                [] => only(&uniform.mantissa),
                _ => mantissas.as_ptr().cast(),
            },
            shifts: match shifts {
                [] if uniform.shift < 0 => only(&uniform.shift),
                [] => only(&ZERO),
                _ => shifts.as_ptr(),
            },
            step: usize::from(!shifts.is_empty()),
            base: 2 * arithmetic.output_zero_point() + 1,
            min,
            max,
            channel: units.start,
            end: units.end,
            output: output.as_mut_ptr().wrapping_sub(units.start),
            output_step,
            pixels,
            borrows: PhantomData,
        })
    }
}

/// The output of any channel, ordinary or not, for a sum that includes its bias.
#[inline(always)]
pub(super) fn rescale(channels: &Channels<'_>, channel: usize, sum: i32) -> u8 {
    let (arithmetic, scaled) = (channels.arithmetic, channels.multiplier(channel).apply(sum));
    arithmetic.clamp.integer(scaled, arithmetic.output_zero_point()) as u8
}

/// Patches times filters.
#[repr(C)]
pub(super) struct Projection<'a> {
    pub outputs: Outputs<'a>,
    /// The filter of the next channel, and the others after it. To stage one, the loop reads one more
    /// vector than a patch has, from the one in which the filter starts.
    pub weights: *const u8,
    pub stride: usize,
    /// Those of a patch.
    pub vectors: usize,
    /// Room for a filter, and then a mask of the bytes that count in its last vector. Null if
    /// the filters are whole vectors, with zeros wherever a patch has junk.
    pub stage: *mut Vector,
    /// One for each pixel, back to back.
    pub patches: *const Vector,
    pub zero_point: i8,
}

/// The windows of a tile of a depthwise layer. Steps are in bytes, and a gap leads from where the
/// steps of a row end to the start of the next.
#[repr(C)]
pub(super) struct Windows {
    pub tile: *const Vector,
    /// A vector for each tap, and one of junk.
    pub filters: *const Vector,
    /// Room for the sums of the weights' magnitudes, of a window of zero points, and of each pixel.
    pub records: *mut Record,
    pub height: usize,
    pub width: usize,
    pub tap_step: usize,
    pub tap_gap: usize,
    pub rows: usize,
    pub columns: usize,
    pub pixel_step: usize,
    pub pixel_gap: usize,
    pub zero_point: i8,
    /// Always 1: vectors get their constants from memory.
    pub one: i8,
}

/// The records of [`Windows`], which become outputs. A channel's lane is its number modulo 16, and it
/// is not ordinary if its sums may have saturated.
#[repr(C)]
pub(super) struct Lanes<'a> {
    pub outputs: Outputs<'a>,
    /// The loop also reads the word before them.
    pub records: *const Record,
}

/// Inputs times rows of weights, added to a sum for each row. Neither count is zero.
#[repr(C)]
pub(super) struct Dots {
    pub sums: *mut i32,
    /// Of each, the loop reads one more vector than there are inputs, from the one in which it starts.
    pub rows: *const i8,
    pub stride: usize,
    pub count: usize,
    pub inputs: *const Vector,
    pub vectors: usize,
    /// Both are added to each input: their sum may not fit a byte.
    pub halves: [i8; 2],
}

/// Groups of eight values, at least one, each aligned to eight bytes. The output may be an operand.
#[repr(C)]
pub(super) struct Addition {
    pub left: *const u8,
    pub right: *const u8,
    pub output: *mut u8,
    pub groups: usize,
    /// The lowest 15 bits, and then the others, of what multiplies 256 times the left value, 256 times
    /// the right one, and the unit for the lower and for the upper bound.
    pub factors: [[i16; 4]; 2],
    /// Always [`Self::UNIT`].
    pub unit: i16,
    pub min: i8,
    pub max: i8,
}

impl Addition {
    pub(super) const GROUP: usize = 8;
    pub(super) const UNIT: i16 = 1 << 14;
    /// The bits of fraction in a sum of those products.
    pub(super) const FRACTION: u32 = 31;
}

#[cfg(all(target_arch = "xtensa", feature = "esp32s3"))]
crate::layout::assert_layouts! {
    crate::mcu::operands::Lines<'_>, 36 bytes: from 0, to 4, len 8, count 12, from_step 16,
        to_step 20, sheets 24;
    Outputs<'_>, 52 bytes: bias 0, bias_step 4, mantissas 8, shifts 12, step 16, base 20, min 24,
        max 28, channel 32, end 36, output 40, output_step 44, pixels 48;
    Projection<'_>, 76 bytes: outputs 0, weights 52, stride 56, vectors 60, stage 64, patches 68,
        zero_point 72;
    Windows, 48 bytes: tile 0, filters 4, records 8, height 12, width 16, tap_step 20, tap_gap 24,
        rows 28, columns 32, pixel_step 36, pixel_gap 40, zero_point 44, one 45;
    Lanes<'_>, 56 bytes: outputs 0, records 52;
    Dots, 28 bytes: sums 0, rows 4, stride 8, count 12, inputs 16, vectors 20, halves 24;
    Addition, 36 bytes: left 0, right 4, output 8, groups 12, factors 16, unit 32, min 34, max 35;
}
