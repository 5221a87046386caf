//! Writes the derived bytes of a packed layer.

use bytemuck::Pod;

use super::plan::{Method, Plan};
use crate::fault::require;
use crate::job::element;
use crate::{Constants, Fault, Precision, Unaligned};

/// Stored weights that are evenly spaced, and go to consecutive places of a line.
struct Stretch {
    line: usize,
    place: usize,
    first: usize,
    step: usize,
    count: usize,
}

impl Plan<'_> {
    /// `derived` must have the planned length.
    pub(in crate::simd) fn pack(
        &self,
        constants: &Constants<'_>,
        derived: &mut [u8],
    ) -> Result<(), Fault> {
        let depth = if self.method == Method::Depthwise { 1 } else { self.inputs };
        let depth = (self.y.filter * self.x.filter).saturating_mul(depth);
        constants.check(self.arithmetic.precision(), self.outputs, depth)?;
        let scales = if self.arithmetic.per_channel() { self.outputs } else { 1 };
        require(self.float || constants.scales.len() / 4 >= scales)?;
        derived.fill(0);
        let (mut rest, mut multiplier) = (derived, constants.multiplier(self.arithmetic, 0));
        let offset =
            -i32::from(self.arithmetic.input_zero_point) - if self.isa.unsigned { 128 } else { 0 };
        for phase in (0..self.y.phases).flat_map(|y| (0..self.x.phases).map(move |x| (y, x))) {
            for panel in self.panels() {
                let (lanes, bytes) =
                    (panel.registers * self.isa.lanes, panel.registers * self.register_bytes);
                let (header, weights) =
                    rest.split_off_mut(..bytes).ok_or(Fault::Shape)?.split_at_mut(12 * lanes);
                let header = Unaligned::<i32>::slice_mut(header);
                // Unused lanes must not force the slow way of rescaling.
                header[2 * lanes..].fill(Unaligned::new(-1));
                for (lane, channel) in (panel.channel..self.outputs).take(lanes).enumerate() {
                    let mut total = 0i32;
                    self.stretches(phase, channel, depth, |stretch| {
                        total = total
                            .wrapping_add(self.copy(constants, &stretch, weights, lane, lanes));
                    });
                    header[lane].set(
                        total.wrapping_mul(offset).wrapping_add(element(constants.bias, channel)),
                    );
                    if self.arithmetic.per_channel() {
                        multiplier = constants.multiplier(self.arithmetic, channel);
                    }
                    if multiplier.mantissa != 0 {
                        header[lanes + lane].set(multiplier.mantissa);
                        header[2 * lanes + lane].set(multiplier.shift.min(31));
                    }
                }
            }
        }
        Ok(())
    }

    /// Visits the weights of one channel in one phase.
    #[inline(always)]
    fn stretches(
        &self,
        phase: (usize, usize),
        channel: usize,
        depth: usize,
        mut visit: impl FnMut(Stretch),
    ) {
        let (start, step) =
            if self.channels_last { (channel, self.outputs) } else { (channel * depth, 1) };
        for tap_y in 0..self.y.taps {
            for tap_x in 0..self.x.taps {
                let stored =
                    self.y.stored_tap(phase.0, tap_y).zip(self.x.stored_tap(phase.1, tap_x));
                let Some((stored_y, stored_x)) = stored else { continue };
                let (line, place, count) = match self.method {
                    Method::Depthwise => {
                        (tap_y / self.group, tap_x * self.group + tap_y % self.group, 1)
                    }
                    _ if self.x.dilation == 1 => (tap_y, tap_x * self.inputs, self.inputs),
                    _ => (tap_y * self.x.taps + tap_x, 0, self.inputs),
                };
                let first = start + (stored_y * self.x.filter + stored_x) * count * step;
                visit(Stretch { line, place, first, step, count });
            }
        }
    }

    /// Copies a stretch into one lane, and returns the sum of its integer weights.
    #[inline(always)]
    fn copy(
        &self,
        constants: &Constants<'_>,
        stretch: &Stretch,
        to: &mut [u8],
        lane: usize,
        lanes: usize,
    ) -> i32 {
        let (precision, group_bits) = (self.arithmetic.precision(), self.group.trailing_zeros());
        let mut total = 0i32;
        let mut done = 0;
        if precision == Precision::Int8
            && stretch.step == 1
            && stretch.place & (self.group - 1) == 0
        {
            // Whole words at a time: a batched product packs at every inference.
            let from =
                &constants.weights[stretch.first..][..stretch.count >> group_bits << group_bits];
            let first = (stretch.line * self.words + (stretch.place >> group_bits)) * lanes + lane;
            let centred = |weight: u8| i16::from(weight as i8) - i16::from(self.weight_zero_point);
            match (self.group, self.method) {
                (2, Method::Single) => spread(from, to, first, lanes, |pair: [u8; 2]| pair),
                (2, _) => spread(from, to, first, lanes, |[a, b]| [centred(a), centred(b)]),
                _ => spread(from, to, first, lanes, |four: [u8; 4]| four),
            }
            total = from
                .iter()
                .fold(0, |total: i32, &weight| total.wrapping_add(centred(weight).into()));
            done = from.len();
        }
        for k in done..stretch.count {
            let (from, place) = (stretch.first + k * stretch.step, stretch.place + k);
            let word = (stretch.line * self.words + (place >> group_bits)) * lanes + lane;
            let index = (word << group_bits) + (place & (self.group - 1));
            if precision == Precision::Float32 {
                Unaligned::<u32>::slice_mut(to)[index].set(element(constants.weights, from));
                continue;
            }
            let weight = i16::from(constants.integer_weight(precision, from))
                - i16::from(self.weight_zero_point);
            total = total.wrapping_add(weight.into());
            if self.group == 2 && self.method != Method::Single {
                Unaligned::slice_mut(to)[index].set(weight);
            } else {
                to[index] = weight as u8;
            }
        }
        total
    }
}

/// Writes a word for each `N` weights, at word `first` and every `step` words after it.
#[inline(always)]
fn spread<const N: usize, W: Pod>(
    from: &[u8],
    to: &mut [u8],
    first: usize,
    step: usize,
    word: impl Fn([u8; N]) -> W,
) {
    let to = Unaligned::<W>::slice_mut(to);
    for (index, &weights) in from.as_chunks().0.iter().enumerate() {
        to[first + index * step].set(word(weights));
    }
}
