//! SVDF: filters that each project the input to one feature and weigh its recent values.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::matvec::{self, BLOCK, Factor};
use super::number::{Affine, Integer, Narrow};
use super::walk;
use crate::array::unroll;
use crate::multiplier::Multiplier;
use crate::target::VECTORS;
use crate::{Clamp, Fault, Gemm, Unaligned};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Sizes {
    pub depth: u32,
    pub units: u32,
    /// Filters that add up to one unit.
    pub rank: u32,
    /// Features that each filter remembers.
    pub memory: u32,
}

#[derive(Debug)]
pub struct Tensors<'a> {
    pub input: &'a [u8],
    pub feature_weights: &'a [u8],
    pub time_weights: &'a [u8],
    /// Empty if there is none.
    pub bias: &'a [u8],
    pub state: &'a mut [u8],
    pub output: &'a mut [u8],
}

type Sum<F> = <<F as Filter>::Value as Factor>::Sum;
type Line<T> = [Unaligned<T>];

/// The arithmetic of one type of SVDF.
pub trait Filter: Sized {
    type Value: Factor;
    type Feature: Pod;

    fn input_zero(&self) -> i16;

    /// What a filter remembers of its sum over one input.
    fn feature(&self, sum: Sum<Self>) -> Self::Feature;

    /// Advances the block, with its way to add a feature times a weight to a sum.
    fn advance(&self, block: Block<'_, Self>);

    fn add(a: Sum<Self>, b: Sum<Self>) -> Sum<Self>;

    fn finish(&self, sum: Sum<Self>) -> Self::Value;
}

pub fn run<F: Filter>(
    gemm: &impl Gemm,
    filter: &F,
    sizes: Sizes,
    tensors: Tensors<'_>,
) -> Result<(), Fault> {
    let (memory, rank) = (sizes.memory.max(1) as usize, sizes.rank as usize);
    let input = (Unaligned::<F::Value>::slice(tensors.input), sizes.depth as usize);
    let output = (Unaligned::slice_mut(tensors.output), sizes.units as usize);
    let (time_weights, biases) =
        (Unaligned::slice(tensors.time_weights), Unaligned::slice(tensors.bias));
    let mut states =
        Unaligned::slice_mut(tensors.state).chunks_exact_mut(time_weights.len().max(1));
    let mut sums = [Sum::<F>::zeroed(); BLOCK];

    for (frame, output) in walk::lines(input, output)? {
        let state = states.next().ok_or(Fault::Shape)?;
        let mut units = Units { biases, output, sum: Zeroable::zeroed(), rank, left: rank };
        let filters = time_weights.len() / memory;
        for first in (0..filters).step_by(BLOCK) {
            let (vector, count) = ((frame, filter.input_zero()), BLOCK.min(filters - first));
            matvec::block(gemm, vector, [tensors.feature_weights, &[]], (first, count), &mut sums)?;
            let (sums, start) = (&mut sums[..count], first * memory);
            let histories = walk::part_mut(state, start, count * memory)?;
            let weights = walk::part(time_weights, start, count * memory)?;
            filter.advance(Block { sums, histories, weights, memory });
            units.take(filter, sums);
        }
    }
    Ok(())
}

/// Some filters: for each a sum, and `memory` features and weights.
#[expect(missing_debug_implementations, reason = "its values need not have one")]
pub struct Block<'a, F: Filter> {
    sums: &'a mut [Sum<F>],
    histories: &'a mut Line<F::Feature>,
    weights: &'a Line<F::Feature>,
    memory: usize,
}

impl<F: Filter> Block<'_, F> {
    /// Makes each sum over the input the newest feature of its history, and puts the weighted sum of
    /// that in its place.
    #[inline(always)]
    fn advance(
        self,
        filter: &F,
        weigh: impl Fn(Sum<F>, F::Feature, F::Feature) -> Sum<F>,
    ) -> Option<()> {
        if VECTORS { self.in_two_passes(filter, weigh) } else { self.in_one_pass(filter, weigh) }
    }

    /// Both passes suit a vector unit.
    #[inline(always)]
    fn in_two_passes(
        self,
        filter: &F,
        weigh: impl Fn(Sum<F>, F::Feature, F::Feature) -> Sum<F>,
    ) -> Option<()> {
        let Self { sums, histories, weights, memory } = self;
        // One shift ages every history: what crosses into a neighbour is overwritten next.
        histories.copy_within(1.., 0);
        for (history, &sum) in histories.chunks_exact_mut(memory).zip(&*sums) {
            history.last_mut()?.set(filter.feature(sum));
        }
        let filters = histories.chunks_exact(memory).zip(weights.chunks_exact(memory));
        for (sum, (history, weights)) in sums.iter_mut().zip(filters) {
            let terms = history.iter().zip(weights);
            *sum = terms
                .fold(Zeroable::zeroed(), |sum, (x, weight)| weigh(sum, x.get(), weight.get()));
        }
        Some(())
    }

    /// It loads each feature once, to move it and to weigh it.
    #[inline(never)]
    fn in_one_pass(
        self,
        filter: &F,
        weigh: impl Fn(Sum<F>, F::Feature, F::Feature) -> Sum<F>,
    ) -> Option<()> {
        let Self { sums, mut histories, mut weights, memory } = self;
        for sum in sums {
            let (oldest, fours) = histories.split_off_mut(..memory)?.as_rchunks_mut::<4>();
            let (last_weights, weights) = weights.split_off(..memory)?.as_rchunks::<4>();
            let (mut newest, mut total) = (filter.feature(*sum), Zeroable::zeroed());
            for (slots, weights) in fours.iter_mut().zip(weights).rev() {
                let features = [slots[1].get(), slots[2].get(), slots[3].get(), newest];
                newest = slots[0].get();
                unroll!(for k in 0..4 => { total = weigh(total, features[k], weights[k].get()) });
                unroll!(for k in 0..4 => { slots[k].set(features[k]) });
            }
            for (slot, weight) in oldest.iter_mut().zip(last_weights).rev() {
                total = weigh(total, newest, weight.get());
                newest = core::mem::replace(slot, Unaligned::new(newest)).get();
            }
            *sum = total;
        }
        Some(())
    }
}

/// The units of a frame that are still to come.
struct Units<'a, F: Filter> {
    biases: &'a Line<Sum<F>>,
    output: &'a mut Line<F::Value>,
    /// Of the first unit: the sum so far, its filters, and those that are left.
    sum: Sum<F>,
    rank: usize,
    left: usize,
}

impl<F: Filter> Units<'_, F> {
    /// Adds up the weighted sums of the next filters, and writes each unit that they complete.
    #[inline(never)]
    fn take(&mut self, filter: &F, sums: &[Sum<F>]) {
        let Self { mut biases, mut sum, rank, mut left, .. } = *self;
        let mut output = core::mem::take(&mut self.output);
        for &weighted in sums {
            (sum, left) = (F::add(sum, weighted), left.wrapping_sub(1));
            if left == 0
                && let Some(y) = output.split_off_first_mut()
            {
                let bias = biases.split_off_first().map_or(Zeroable::zeroed(), Unaligned::get);
                y.set(filter.finish(F::add(sum, bias)));
                (sum, left) = (Zeroable::zeroed(), rank);
            }
        }
        *self = Self { biases, output, sum, rank, left };
    }
}

/// The float32 SVDF, with the bounds of its activation.
impl Filter for Clamp {
    type Value = f32;
    type Feature = f32;

    fn input_zero(&self) -> i16 {
        0
    }

    fn feature(&self, sum: Unaligned<f32>) -> f32 {
        sum.get()
    }

    #[inline(always)]
    fn advance(&self, block: Block<'_, Self>) {
        block.advance(self, |sum, feature, weight| Unaligned::new(sum.get() + feature * weight));
    }

    #[inline(always)]
    fn add(a: Unaligned<f32>, b: Unaligned<f32>) -> Unaligned<f32> {
        Unaligned::new(a.get() + b.get())
    }

    fn finish(&self, sum: Unaligned<f32>) -> f32 {
        self.float(sum.get())
    }
}

/// The int8 SVDF, with a state and time weights of `S`. As in TFLM, it has no activation.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Quantized<S> {
    to_state: Multiplier,
    output: Narrow,
    input_zero: i16,
    state_zero: i16,
    state: PhantomData<S>,
}

impl<S: Integer> Quantized<S> {
    pub fn new([input, state, output]: [Affine; 3], [feature_scale, time_scale]: [f32; 2]) -> Self {
        Self {
            to_state: Multiplier::from_scales(input.scale, feature_scale, state.scale),
            output: Narrow::new::<i8>(
                state.wide_scale() * f64::from(time_scale) / output.wide_scale(),
                output.zero,
            ),
            input_zero: i16::saturate(input.zero),
            state_zero: i16::saturate(state.zero),
            state: PhantomData,
        }
    }
}

impl<S: Integer> Filter for Quantized<S> {
    type Value = i8;
    type Feature = S;

    fn input_zero(&self) -> i16 {
        self.input_zero
    }

    #[inline(always)]
    fn feature(&self, sum: i32) -> S {
        // TFLM clamps before it adds the zero point, and lets the result wrap.
        let steps = S::saturate(self.to_state.for_loop()(sum));
        S::wrap(steps.into().wrapping_add(self.state_zero.into()))
    }

    #[inline(always)]
    fn advance(&self, block: Block<'_, Self>) {
        let add =
            |sum: i32, steps: i32, weight: S| sum.wrapping_add(steps.wrapping_mul(weight.into()));
        // Most states are symmetric, and get a loop that subtracts nothing.
        match self.state_zero {
            0 => block.advance(self, |sum, feature, weight| add(sum, feature.into(), weight)),
            zero => {
                block.advance(self, |sum, feature, weight| add(sum, feature.above(zero), weight))
            }
        };
    }

    #[inline(always)]
    fn add(a: i32, b: i32) -> i32 {
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn finish(&self, sum: i32) -> i8 {
        self.output.apply(sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_pass_and_two_agree() {
        let mut rng = fastrand::Rng::with_seed(5);
        let unit = Affine { scale: 1.0, zero: 0 };
        let filter = Quantized::<i16>::new([unit; 3], [0.5, 1.0]);
        let weigh =
            |sum: i32, x: i16, weight: i16| sum.wrapping_add(i32::from(x) * i32::from(weight));
        for memory in 1..=11 {
            let [start, weights]: [[_; 33]; 2] =
                [(); 2].map(|()| core::array::from_fn(|_| Unaligned::new(rng.i16(..))));
            let [one, two] = [true, false].map(|is_one| {
                let (mut sums, mut histories, len) = ([-700, 0, 90_000], start, 3 * memory);
                let (weights, own) = (&weights[..len], &mut histories[..len]);
                let block = Block { sums: &mut sums, histories: own, weights, memory };
                if is_one {
                    block.in_one_pass(&filter, weigh)
                } else {
                    block.in_two_passes(&filter, weigh)
                };
                (sums, histories.map(|feature| feature.get()))
            });
            assert_eq!(one, two, "{memory}");
            assert_eq!(one.1[memory - 1], -350);
        }
    }
}
