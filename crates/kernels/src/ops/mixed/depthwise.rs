//! Depthwise convolution of bytes, four channels to a word.
//!
//! Inputs are taken as unsigned, and padding reads their zero point. What that adds to a sum is then
//! the same for every output of a channel, and is taken off at its start.

use super::conv;
use super::projection::Scheme;
use crate::array::{array, unroll};
use crate::fault::require;
use crate::job::element;
use crate::ops::walk;
use crate::{ConvJob, ConvSpec, Fault, Unaligned};

const LANES: usize = 4;

/// The most rows, and the most columns, of a filter that is computed in words.
const MAX_FILTER_SIDE: usize = 8;

/// The weights of one tap, less their zero point: lanes 0 and 2 in the halves of a word, then 1 and 3.
type Tap = [u32; 2];

/// A scheme whose inputs and weights are bytes.
pub trait ByteScheme: Scheme<Factor = i8, Sum = i32> {
    /// The bits that make four inputs unsigned.
    const SIGNS: u32;

    /// A weight, less its zero point.
    fn weight(&self, stored: u8) -> i16;
}

fn is_in_words(spec: &ConvSpec) -> bool {
    spec.input_channels == spec.output_channels
        && spec.input_channels().is_multiple_of(LANES)
        && spec.y.filter().max(spec.x.filter()) <= MAX_FILTER_SIDE
}

/// The scratch that [`depthwise`] takes.
pub fn depthwise_scratch(spec: &ConvSpec) -> usize {
    if is_in_words(spec) { spec.y.filter() * spec.x.filter() * size_of::<Tap>() } else { 0 }
}

/// A band of a depthwise convolution.
pub fn depthwise<S: ByteScheme>(scheme: &S, mut job: ConvJob<'_>) -> Result<(), Fault> {
    conv::check(&job, [1, size_of::<S::Output>()])?;
    let (spec, weights) = (job.spec, job.constants.weights);
    let (channels, taps) = (spec.output_channels(), spec.y.filter() * spec.x.filter());
    require(spec.groups == spec.input_channels && weights.len() / channels >= taps)?;
    if !is_in_words(spec) {
        return channel_by_channel(scheme, job);
    }
    let table = walk::part_mut(job.scratch, 0, taps * size_of::<Tap>())?;
    let table: &mut [Tap] = bytemuck::try_cast_slice_mut(table).map_err(|_| Fault::Shape)?;
    let (words, zero) = (channels / LANES, scheme.padding() ^ S::SIGNS as u8);
    for word in 0..words {
        let mut start = [0i32; LANES];
        for (index, tap) in table.iter_mut().enumerate() {
            let stored = element::<[u8; LANES]>(weights, index * words + word);
            let lanes = array![|lane| scheme.weight(stored[lane]); LANES];
            unroll!(for lane in 0..LANES => { start[lane] -= i32::from(lanes[lane]) * i32::from(zero) });
            *tap = array![|at| u32::from(lanes[at] as u16) | (lanes[at + 2] as u32) << 16; 2];
        }
        let block = Block { scheme, spec, table, start, word };
        let mut rows = [&[][..]; MAX_FILTER_SIDE];
        for row in job.output.range() {
            let (image, y) = spec.y.locate(row);
            for (tap, slot) in rows[..spec.y.filter()].iter_mut().enumerate() {
                let input = spec.y.source(y, tap).map(|y| job.input.row(image.wrapping_add(y)));
                *slot = Unaligned::slice(input.transpose()?.unwrap_or_default());
            }
            let output = Unaligned::slice_mut(job.output.row(row)?);
            match [spec.y.filter(), spec.x.filter()] {
                [3, 3] => block.row::<true>(&rows, output),
                _ => block.row::<false>(&rows, output),
            }
            if word + 1 == words {
                scheme.limit(output);
            }
        }
    }
    Ok(())
}

/// Four channels.
struct Block<'a, S> {
    scheme: &'a S,
    spec: &'a ConvSpec,
    table: &'a [Tap],
    start: [i32; LANES],
    /// Their place in a pixel.
    word: usize,
}

/// The inputs of a filter's rows. One that is all padding is empty.
type Lines<'a> = [&'a [Unaligned<u32>]; MAX_FILTER_SIDE];

impl<S: ByteScheme> Block<'_, S> {
    /// The usual filter, which is `SQUARE` with three taps a side, is unrolled.
    #[inline(never)]
    fn row<const SQUARE: bool>(&self, lines: &Lines<'_>, output: &mut [Unaligned<S::Output>]) {
        let (scheme, axis, channels) = (*self.scheme, self.spec.x, self.spec.output_channels());
        let (words, first) = (channels / LANES, self.word * LANES);
        let own = array![|lane| scheme.channel(first + lane); LANES];
        let (padding, step) =
            (u32::from_ne_bytes([scheme.padding(); LANES]), words * axis.dilation());
        let mut origin = axis.origin(0).wrapping_mul(words).wrapping_add(self.word);
        for pixel in output.chunks_exact_mut(channels) {
            let (mut sums, mut table) = (self.start, self.table);
            if SQUARE {
                let Some(taps) = table.first_chunk() else { return };
                accumulate_square::<S>(&mut sums, lines, taps, [origin, step], padding);
            } else {
                for line in lines {
                    let Some(taps) = table.split_off(..axis.filter()) else { break };
                    for (x, &tap) in taps.iter().enumerate() {
                        let at = origin.wrapping_add(x.wrapping_mul(step));
                        accumulate(&mut sums, read::<S>(line, at, padding), tap);
                    }
                }
            }
            let Some(pixel) = pixel.get_mut(first..first + LANES) else { return };
            unroll!(for lane in 0..LANES => { pixel[lane].set(scheme.output(own[lane], sums[lane], 0)) });
            origin = origin.wrapping_add(words * axis.stride());
        }
    }
}

/// Four unsigned inputs. A position left of the image has wrapped, and so lies past the end too.
#[inline(always)]
fn read<S: ByteScheme>(line: &[Unaligned<u32>], at: usize, padding: u32) -> u32 {
    line.get(at).map_or(padding, Unaligned::get) ^ S::SIGNS
}

/// Inlined, it would have its weights and nine addresses moved out of the loop, and onto the stack.
#[inline(never)]
fn accumulate_square<S: ByteScheme>(
    totals: &mut [i32; LANES],
    lines: &Lines<'_>,
    taps: &[Tap; 9],
    [origin, step]: [usize; 2],
    padding: u32,
) {
    let (mut sums, middle) = (*totals, origin.wrapping_add(step));
    let columns = [origin, middle, middle.wrapping_add(step)];
    unroll!(for y in 0..3 => {
        unroll!(for x in 0..3 => {
            accumulate(&mut sums, read::<S>(lines[y], columns[x], padding), taps[3 * y + x]);
        });
    });
    *totals = sums;
}

/// Adds the products of four unsigned bytes and their weights.
#[inline(always)]
fn accumulate(sums: &mut [i32; LANES], values: u32, weights: Tap) {
    unroll!(for lane in 0..LANES => {
        let weight = i32::from((weights[lane % 2] >> (lane / 2 * 16)) as i16);
        sums[lane] = sums[lane].wrapping_add(i32::from((values >> (8 * lane)) as u8) * weight);
    });
}

/// Any layer, a channel at a time.
#[inline(never)]
fn channel_by_channel<S: ByteScheme>(scheme: &S, mut job: ConvJob<'_>) -> Result<(), Fault> {
    let (spec, weights) = (job.spec, job.constants.weights);
    let (inputs, outputs) = (spec.input_channels(), spec.output_channels());
    let unsigned = |value: u8| i32::from(value ^ S::SIGNS as u8);
    for row in job.output.range() {
        let (image, y) = spec.y.locate(row);
        let output = Unaligned::<S::Output>::slice_mut(job.output.row(row)?);
        for (index, output) in output.iter_mut().enumerate() {
            let (x, channel, mut sum) = (index / outputs, index % outputs, 0i32);
            for tap_y in spec.y.taps(y) {
                let input =
                    job.input.row(image.wrapping_add(spec.y.source(y, tap_y).unwrap_or(0)))?;
                for tap_x in spec.x.taps(x) {
                    let pixel = spec.x.source(x, tap_x).unwrap_or(0) * inputs;
                    let value = unsigned(element(input, pixel + channel / (outputs / inputs)));
                    let tap = tap_y * spec.x.filter() + tap_x;
                    let weight = scheme.weight(element(weights, tap * outputs + channel));
                    sum =
                        sum.wrapping_add((value - unsigned(scheme.padding())) * i32::from(weight));
                }
            }
            output.set(scheme.output(scheme.channel(channel), sum, 0));
        }
        scheme.limit(output);
    }
    Ok(())
}
