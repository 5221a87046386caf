//! The shape of a packed layer: pure arithmetic, the same on every host.

use core::ops::Range;

use crate::simd::vector::{Isa, WIDEST};
use crate::{Arithmetic, Axis, Budget, Layer, Needs, Precision};

/// The most input rows that a depthwise chunk may span.
pub(super) const DEPTHWISE_ROWS: usize = 64;

/// No packed layer, and no row of one, is larger. It keeps every offset within 32 bits.
const LARGEST: usize = 1 << 28;

/// A window along one axis, over the input with its padding attached.
///
/// A transposed convolution is a plain one for each *phase*, the outputs a stride apart.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    pub(super) input: usize,
    pub(super) output: usize,
    /// The taps of one phase.
    pub(super) taps: usize,
    pub(super) stride: usize,
    pub(super) dilation: usize,
    /// The padding before the first input.
    pub(super) before: usize,
    pub(super) phases: usize,
    /// The outputs that are cut off before the first.
    pub(super) cropped: usize,
    /// The taps of the stored filter.
    pub(super) filter: usize,
    reversed: bool,
}

impl Sweep {
    const fn pointwise(length: usize) -> Self {
        let (input, output, reversed) = (length, length, false);
        Self {
            input,
            output,
            taps: 1,
            stride: 1,
            dilation: 1,
            before: 0,
            phases: 1,
            cropped: 0,
            filter: 1,
            reversed,
        }
    }

    #[inline]
    fn new(axis: &Axis, transposed: bool) -> Option<Self> {
        axis.check().ok()?;
        let (filter, stride) = (usize::from(axis.filter), usize::from(axis.stride));
        let (dilation, padding) = (usize::from(axis.dilation), usize::from(axis.padding));
        let plain =
            Self { input: axis.input as usize, filter, ..Self::pointwise(axis.output as usize) };
        if !transposed {
            return Some(Self { taps: filter, stride, dilation, before: padding, ..plain });
        }
        let taps = filter.div_ceil(stride);
        let sweep = Self {
            taps,
            before: taps - 1,
            phases: stride,
            cropped: padding,
            reversed: true,
            ..plain
        };
        (dilation == 1 && stride <= 8).then_some(sweep)
    }

    /// The padded position at which the window of `output` starts.
    #[inline]
    pub(super) fn start(&self, output: usize) -> usize {
        let at = output * self.stride + self.cropped;
        if self.phases == 1 { at } else { at / self.phases }
    }

    #[inline]
    pub(super) fn span(&self) -> usize {
        (self.taps - 1) * self.dilation + 1
    }

    /// The padded positions that some outputs cover.
    #[inline]
    pub(super) fn cover(&self, outputs: &Range<usize>) -> Range<usize> {
        self.start(outputs.start)..self.start(outputs.end - 1) + self.span()
    }

    /// The first output from `from` on that has `phase`.
    #[inline]
    pub(super) fn first_of(&self, phase: usize, from: usize) -> usize {
        match self.phases {
            1 => from,
            phases => from + (phase + phases - (from + self.cropped) % phases) % phases,
        }
    }

    /// The stored tap behind a tap of a phase; `None` where the filter is filled up with zeros.
    #[inline]
    pub(super) fn stored_tap(&self, phase: usize, tap: usize) -> Option<usize> {
        let tap =
            if self.reversed { phase + self.taps.checked_sub(tap + 1)? * self.phases } else { tap };
        (tap < self.filter).then_some(tap)
    }

    /// Whether one of `outputs` reads a padded position with a stored tap.
    pub(super) fn reads(&self, mut outputs: Range<usize>, position: usize) -> bool {
        outputs.any(|output| {
            let distance = position.checked_sub(self.start(output));
            let tap = distance.filter(|distance| distance.is_multiple_of(self.dilation));
            let phase = (output + self.cropped) % self.phases;
            tap.and_then(|distance| self.stored_tap(phase, distance / self.dilation)).is_some()
        })
    }
}

/// How sums are made.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    /// Each staged word is broadcast over the output channels.
    Broadcast,
    /// The same for a single pixel. Each weight is used once, so it is widened only as it is read.
    Single,
    /// Each lane has its own input: the same channel of several rows.
    Depthwise,
}

/// Neighbouring output channels whose weights lie together: one register of them, or two.
#[derive(Clone, Copy)]
pub(super) struct Panel {
    pub(super) channel: usize,
    pub(super) registers: usize,
}

/// A packed layer.
///
/// Its derived bytes hold each panel of each phase in turn. A panel has registers of biases, of
/// mantissas and of shifts, and then registers of weights for each word of each line of a patch.
pub(in crate::simd) struct Plan<'a> {
    pub(super) isa: Isa,
    pub(super) arithmetic: &'a Arithmetic,
    pub(super) y: Sweep,
    pub(super) x: Sweep,
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) method: Method,
    pub(super) float: bool,
    /// Whether the model stores the output channel last.
    pub(super) channels_last: bool,
    pub(super) weight_zero_point: i8,
    /// The values in a word.
    pub(super) group: usize,
    /// A patch is this many stretches of staged input, each of this many words.
    pub(super) lines: usize,
    pub(super) words: usize,
    /// The staged pixels in a row.
    pub(super) width: usize,
    /// The input rows from one staged row to the next.
    pub(super) row_step: usize,
    /// The packed bytes of one register of output channels.
    pub(super) register_bytes: usize,
    /// The scratch of a chunk: this much, and so much more for each output row.
    scratch: (usize, usize),
    derived: usize,
}

impl<'a> Plan<'a> {
    /// `None` for a layer that is not packed, such as a grouped or a 16-bit one.
    #[inline(always)]
    pub(in crate::simd) fn new(layer: Layer<'a>, isa: Isa) -> Option<Self> {
        let (arithmetic, outputs) = (layer.arithmetic(), layer.channels());
        let float = arithmetic.precision() == Precision::Float32;
        let (mut method, mut weight_zero_point) = (Method::Broadcast, 0);
        let (y, x, inputs) = match layer {
            Layer::Conv(spec) | Layer::Depthwise(spec) | Layer::TransposedConv(spec) => {
                let (transposed, inputs) =
                    (matches!(layer, Layer::TransposedConv(_)), spec.input_channels.into());
                if matches!(layer, Layer::Depthwise(_)) && inputs != 1 {
                    method = Method::Depthwise;
                    (usize::from(spec.groups) == inputs
                        && inputs == outputs
                        && inputs >= isa.lanes)
                        .then_some(())?;
                } else if spec.groups != 1 {
                    return None;
                }
                (Sweep::new(&spec.y, transposed)?, Sweep::new(&spec.x, transposed)?, inputs)
            }
            Layer::Dense(spec) => {
                weight_zero_point = if float { 0 } else { arithmetic.weight_zero_point };
                (
                    Sweep::pointwise((spec.rows as usize).clamp(1, LARGEST)),
                    Sweep::pointwise(1),
                    spec.depth as usize,
                )
            }
        };
        let group = if float { 1 } else { isa.group };
        let supported =
            arithmetic.precision().value_bytes() != 2 && (weight_zero_point == 0 || group == 2);
        let width = x.cover(&(0..x.output)).end;
        let size = |factors: &[usize]| {
            factors
                .iter()
                .try_fold(1, |a: usize, &b| a.checked_mul(b))
                .filter(|n| (1..=LARGEST).contains(n))
        };
        size(&[x.output, outputs, 4]).filter(|_| supported)?;
        if (method, y.output, x.output, group, weight_zero_point) == (Method::Broadcast, 1, 1, 2, 0)
        {
            method = Method::Single;
        }

        let (lines, words, row_step, staged_row, first_rows);
        if method == Method::Depthwise {
            (lines, words) = (y.taps.div_ceil(group), x.taps);
            row_step = gcd::euclid_usize(y.stride, group * y.dilation);
            size(&[lines, group, y.dilation]).filter(|&rows| rows <= DEPTHWISE_ROWS)?;
            first_rows = (lines - 1) * group * y.dilation / row_step + 1;
            staged_row = size(&[width, 8 * isa.lanes])?;
        } else {
            let joined = if x.dilation == 1 { x.taps } else { 1 };
            lines = size(&[y.taps, if x.dilation == 1 { 1 } else { x.taps }])?;
            words = size(&[joined, inputs])?.div_ceil(group);
            (row_step, first_rows, staged_row) = (1, y.span(), size(&[width, inputs, 4 / group])?);
        }
        let word_bytes = if method == Method::Single { 2 } else { 4 };
        let register_bytes = (size(&[lines, words, word_bytes * isa.lanes])?) + 12 * isa.lanes;
        let derived = size(&[y.phases * x.phases, outputs.div_ceil(isa.lanes), register_bytes])?;
        // The tables, room to align each part and to read a whole word, and the staged rows.
        let fixed = 4 * lines + 3 * WIDEST + size(&[first_rows, staged_row])?;
        let each_row = 8 * x.output + size(&[y.stride / row_step, staged_row])?;
        let scratch = (fixed + 8 * x.output, each_row);
        let channels_last = matches!(layer, Layer::Depthwise(_));
        Some(Self {
            isa,
            arithmetic,
            y,
            x,
            inputs,
            outputs,
            method,
            float,
            channels_last,
            weight_zero_point,
            group,
            lines,
            words,
            width,
            row_step,
            register_bytes,
            scratch,
            derived,
        })
    }

    /// The plan that `derived` was made for, if it is a packed one.
    #[inline(always)]
    pub(in crate::simd) fn of(layer: Layer<'a>, isa: Isa, derived: &[u8]) -> Option<Self> {
        Self::new(layer, isa).filter(|plan| plan.derived == derived.len())
    }

    /// `None` if the budget does not allow packing.
    pub(in crate::simd) fn needs(&self, budget: Budget) -> Option<Needs> {
        // A chunk should stay in the first cache, yet use each weight for enough pixels.
        let (bytes, pixels) =
            if self.method == Method::Depthwise { (16 << 10, 24usize) } else { (24 << 10, 96) };
        let wanted =
            self.rows_in(bytes).max(pixels.div_ceil(self.x.output).min(self.rows_in(256 << 10)));
        let rows = wanted.max(1).min(self.y.output).min(self.rows_in(budget.scratch_limit()));
        let scratch = self.scratch.0 + rows.checked_sub(1)? * self.scratch.1;
        (!budget.is_frugal()).then_some(Needs::new(scratch, self.derived).packing_weights())
    }

    /// The output rows of a chunk that fits in `bytes` of scratch.
    #[inline]
    pub(super) fn rows_in(&self, bytes: usize) -> usize {
        let Some(spare) = bytes.min(LARGEST).checked_sub(self.scratch.0) else { return 0 };
        let more = spare / self.scratch.1;
        if self.method != Method::Depthwise {
            return more + 1;
        }
        more.min((DEPTHWISE_ROWS - self.lines * self.group * self.y.dilation) / self.y.stride) + 1
    }

    /// The last panel overlaps the one before it, unless that would start before channel 0.
    #[inline]
    pub(super) fn panels(&self) -> impl Iterator<Item = Panel> + use<> {
        let (lanes, outputs, mut done) = (self.isa.lanes, self.outputs, 0);
        core::iter::from_fn(move || {
            let left = outputs.checked_sub(done).filter(|&left| left > 0)?;
            let registers = if left > lanes && outputs >= 2 * lanes { 2 } else { 1 };
            let channel = done.min(outputs.saturating_sub(registers * lanes));
            done += registers * lanes;
            Some(Panel { channel, registers })
        })
    }
}
