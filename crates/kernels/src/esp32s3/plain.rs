//! The loops in plain Rust: what the assembly must do, and what a host runs in its place.
//!
//! They use the same arithmetic and leave the same work to the drivers.
//!
//! # Safety
//! For each, the operands are as their types say, and every pointer reaches all that the counts and
//! steps imply.

use core::{array, slice};

use super::operands::{Addition, Dots, LANES, Lanes, Outputs, Projection, Record, Vector, Windows};
use crate::mcu::operands::Lines;
use crate::mcu::plain::{copy_lines, raise_lines};

/// The constants of an ordinary channel.
struct Channel {
    bias: i32,
    mantissa: i32,
    shift: i32,
}

impl Channel {
    /// The next of `outputs`, if there is one and it is ordinary.
    unsafe fn next(outputs: &Outputs<'_>) -> Option<Self> {
        let index = Some(outputs.channel).filter(|&index| index < outputs.end)?;
        // SAFETY: the constructor has found these for every channel below the end.
        let (bias, mantissa, shift) = unsafe {
            (
                outputs.bias.add(index * outputs.bias_step).cast::<i32>().read_unaligned(),
                outputs.mantissas.cast::<i32>().add(index * outputs.step).read_unaligned(),
                -i32::from(outputs.shifts.add(index * outputs.step).read() as i8),
            )
        };
        ((-1 << 28..1 << 28).contains(&bias) && mantissa >= 0 && (1..=22).contains(&shift))
            .then_some(Self { bias, mantissa, shift })
    }

    /// Writes the output for the `sum` of each pixel, and moves on to the next channel.
    unsafe fn finish(self, outputs: &mut Outputs<'_>, sum: impl Fn(usize) -> i32) {
        let rounding = (outputs.base << self.shift) + 1;
        for pixel in 0..outputs.pixels {
            let x = 4 * (sum(pixel) + self.bias);
            let upper = ((i64::from(x) * i64::from(self.mantissa)) >> 32) as i32;
            let value = (upper + rounding + 2 * (x >> 31)) >> (self.shift + 1);
            let to = outputs.output.wrapping_add(outputs.channel + pixel * outputs.output_step);
            // SAFETY: the constructor has found a byte for each channel of each pixel.
            unsafe { to.write(value.max(outputs.min).min(outputs.max) as u8) };
        }
        outputs.channel += 1;
    }
}

/// Vector `index` of the bytes from `start` on, taken from the two aligned ones that the chip loads.
unsafe fn shifted(start: *const u8, index: usize) -> Vector {
    let skipped = start.addr() % LANES;
    // SAFETY: the caller vouches for both.
    let pair =
        unsafe { start.sub(skipped).cast::<Vector>().add(index).cast::<[Vector; 2]>().read() };
    Vector(array::from_fn(|lane| pair[(skipped + lane) / LANES].0[(skipped + lane) % LANES]))
}

fn dot(a: &Vector, b: &Vector) -> i32 {
    a.0.iter().zip(b.0).map(|(&a, b)| i32::from(a) * i32::from(b)).sum()
}

/// The record of the products of each pair, in lanes that saturate.
fn record(pairs: impl Iterator<Item = (Vector, Vector)>) -> Record {
    let sums = pairs.fold([0; LANES], |sums, (a, b)| {
        let product = |lane: usize| i32::from(a.0[lane]) * i32::from(b.0[lane]);
        array::from_fn(|lane| (sums[lane] + product(lane)).clamp(-1 << 19, (1 << 19) - 1))
    });
    let mut record = Record([[0; 32]; 2]);
    for (pair, sums) in sums.as_chunks::<2>().0.iter().enumerate() {
        let bits = i64::from(sums[0] & 0xf_ffff) | i64::from(sums[1]) << 20;
        record.0[pair / 4][pair % 4 * 5..][..5].copy_from_slice(&bits.to_le_bytes()[..5]);
    }
    record
}

/// Computes channels until one is not ordinary.
pub(super) unsafe fn project(projection: &mut Projection<'_>) {
    let Projection { outputs, weights, stride, vectors, stage, patches, zero_point } = projection;
    // SAFETY: the caller's promise. The filter may be the stage, which is borrowed after it is read.
    unsafe {
        while let Some(channel) = Channel::next(outputs) {
            let mut filter = weights.cast::<Vector>();
            if !stage.is_null() {
                (0..*vectors).for_each(|index| stage.add(index).write(shifted(*weights, index)));
                let (last, mask) = (&mut *stage.add(*vectors - 1), *stage.add(*vectors));
                last.0.iter_mut().zip(mask.0).for_each(|(byte, mask)| *byte &= mask);
                filter = *stage;
            }
            let filter = slice::from_raw_parts(filter, *vectors);
            let zero: i32 = filter.iter().map(|it| dot(it, &Vector([*zero_point; LANES]))).sum();
            channel.finish(outputs, |pixel| {
                let patch = slice::from_raw_parts(patches.add(pixel * *vectors), *vectors);
                patch.iter().zip(filter).map(|(a, b)| dot(a, b)).sum::<i32>() - zero
            });
            *weights = weights.wrapping_add(*stride);
        }
    }
}

/// Writes the records of a tile.
pub(super) unsafe fn accumulate(windows: &Windows) {
    let Windows { tile, height, width, tap_step, pixel_step, columns, records, .. } = *windows;
    let tap_row = (width * tap_step).wrapping_add(windows.tap_gap);
    let pixel_row = (columns * pixel_step).wrapping_add(windows.pixel_gap);
    // SAFETY: the caller's promise.
    unsafe {
        let filters = slice::from_raw_parts(windows.filters, height * width).iter().copied();
        let sign = |it: Vector| Vector(it.0.map(|weight| weight >> 7 | windows.one));
        records.write(record(filters.clone().map(|it| (it, sign(it)))));
        let zeros = Vector([windows.zero_point; LANES]);
        records.add(1).write(record(filters.clone().map(|it| (it, zeros))));
        for pixel in 0..windows.rows * columns {
            let window = tile.byte_add(pixel / columns * pixel_row + pixel % columns * pixel_step);
            let tap = |tap: usize| *window.byte_add(tap / width * tap_row + tap % width * tap_step);
            records.add(2 + pixel).write(record(filters.clone().zip((0..height * width).map(tap))));
        }
    }
}

/// Finishes channels until one is not ordinary.
pub(super) unsafe fn finish(lanes: &mut Lanes<'_>) {
    // SAFETY: the caller's promise.
    unsafe {
        let records = slice::from_raw_parts(lanes.records, 2 + lanes.outputs.pixels);
        while let Some(channel) = Channel::next(&lanes.outputs) {
            let index = lanes.outputs.channel;
            let lane = |record: usize| records[record].lane(index % LANES);
            if lane(0) >= 1 << 12 {
                return;
            }
            channel.finish(&mut lanes.outputs, |pixel| lane(2 + pixel) - lane(1));
        }
    }
}

/// Adds each row's product to its sum.
pub(super) unsafe fn dots(dots: &Dots) {
    let halves = dots.halves.map(|half| Vector([half; LANES]));
    for (row, index) in (0..dots.count).flat_map(|row| (0..dots.vectors).map(move |it| (row, it))) {
        // SAFETY: the caller's promise.
        unsafe {
            let (sum, inputs) = (dots.sums.add(row), dots.inputs.add(index).read());
            let weights = shifted(dots.rows.add(row * dots.stride).cast(), index);
            let products = [inputs, halves[0], halves[1]].map(|it| dot(&it, &weights));
            *sum = products.into_iter().fold(*sum, i32::wrapping_add);
        }
    }
}

/// Adds groups until the bounds of a sum give two outputs, and counts the groups that are left.
pub(super) unsafe fn add(addition: &Addition) -> usize {
    let Addition { left, right, output, groups, factors: [low, high], unit, min, max } = *addition;
    let factor = |index: usize| (i64::from(high[index]) << 15) + i64::from(low[index]);
    for group in 0..groups {
        // SAFETY: the caller's promise.
        let [a, b] = [left, right].map(|side| unsafe { side.cast::<[i8; 8]>().add(group).read() });
        let bound = |index: usize| -> [i8; Addition::GROUP] {
            array::from_fn(|lane| {
                let values = i64::from(a[lane]) * factor(0) + i64::from(b[lane]) * factor(1);
                let sum = 256 * values + i64::from(unit) * factor(index);
                (sum >> Addition::FRACTION).clamp(-128, 127) as i8
            })
        };
        if bound(2) != bound(3) {
            return groups - group;
        }
        // SAFETY: the same.
        unsafe {
            output.cast::<[i8; 8]>().add(group).write(bound(2).map(|it| it.max(min).min(max)))
        };
    }
    0
}

/// Copies every sheet.
pub(super) unsafe fn copy(lines: &Lines<'_>) {
    copy_lines(lines);
}

/// Raises each target to its source. The lines are whole vectors.
pub(super) unsafe fn raise(lines: &Lines<'_>) {
    // SAFETY: they are whole bytes.
    unsafe { raise_lines::<i8>(lines) }
}

/// Sets every byte.
pub(super) unsafe fn fill(vectors: *mut Vector, count: usize, value: &u8) {
    // SAFETY: the caller's promise.
    unsafe { vectors.write_bytes(*value, count) }
}

/// Adds up vectors, at least one, that lie `step` bytes apart.
pub(super) unsafe fn total(first: *const Vector, step: usize, count: usize, sums: &mut Record) {
    // SAFETY: the caller's promise.
    let vector = |index: usize| unsafe { first.byte_add(index * step).read() };
    *sums = record((0..count).map(|index| (vector(index), Vector([1; LANES]))));
}

/// Replaces each byte with its entry.
pub(super) unsafe fn look_up(table: &[u8; 256], groups: *mut [u8; 4], count: usize) {
    // SAFETY: the caller's promise.
    let groups = unsafe { slice::from_raw_parts_mut(groups, count) };
    crate::portable::lookup(table, groups.as_flattened_mut());
}
