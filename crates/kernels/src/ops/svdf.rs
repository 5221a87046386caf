//! SVDF: filters that each project the input to one feature and weigh its recent values.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::matvec::{self, BLOCK, Factor};
use super::number::{Affine, Integer, Narrow};
use super::walk;
use crate::multiplier::Multiplier;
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
pub trait Filter {
    type Value: Factor;
    type Feature: Pod;

    fn input_zero(&self) -> i16;

    /// What a filter remembers of its sum over one input.
    fn feature(&self, sum: Sum<Self>) -> Self::Feature;

    /// Adds a filter's weighted history to `sum`.
    fn weigh(
        &self,
        sum: Sum<Self>,
        history: &Line<Self::Feature>,
        weights: &Line<Self::Feature>,
    ) -> Sum<Self>;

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
    let time_weights = Unaligned::slice(tensors.time_weights);
    let mut states =
        Unaligned::slice_mut(tensors.state).chunks_exact_mut(time_weights.len().max(1));
    let mut sums = [Sum::<F>::zeroed(); BLOCK];

    for (frame, output) in walk::lines(input, output)? {
        let state = states.next().ok_or(Fault::Shape)?;
        // One shift ages every history: what crosses into a neighbour is overwritten next.
        state.copy_within(1.., 0);
        for (block, histories) in state.chunks_mut(BLOCK.saturating_mul(memory)).enumerate() {
            let (vector, rows) =
                ((frame, filter.input_zero()), (block * BLOCK, histories.len() / memory));
            let sums =
                matvec::block(gemm, vector, [tensors.feature_weights, &[]], rows, &mut sums)?;
            for (newest, &sum) in histories.iter_mut().skip(memory - 1).step_by(memory).zip(sums) {
                newest.set(filter.feature(sum));
            }
        }
        let mut filters = state.chunks_exact(memory).zip(time_weights.chunks_exact(memory));
        for (unit, y) in output.iter_mut().enumerate() {
            let bias =
                Unaligned::slice(tensors.bias).get(unit).map_or(Zeroable::zeroed(), Unaligned::get);
            let own = filters.by_ref().take(rank);
            y.set(filter.finish(
                own.fold(bias, |sum, (history, weights)| filter.weigh(sum, history, weights)),
            ));
        }
    }
    Ok(())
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

    fn weigh(
        &self,
        sum: Unaligned<f32>,
        history: &Line<f32>,
        weights: &Line<f32>,
    ) -> Unaligned<f32> {
        let terms = history.iter().zip(weights).map(|(x, weight)| x.get() * weight.get());
        Unaligned::new(sum.get() + terms.sum::<f32>())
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

    #[inline]
    fn feature(&self, sum: i32) -> S {
        // TFLM clamps before it adds the zero point, and lets the result wrap.
        let steps = S::saturate(self.to_state.apply(sum));
        S::wrap(steps.into().wrapping_add(self.state_zero.into()))
    }

    #[inline]
    fn weigh(&self, sum: i32, history: &Line<S>, weights: &Line<S>) -> i32 {
        let terms = (history.iter().zip(weights))
            .map(|(x, weight)| x.get().above(self.state_zero).wrapping_mul(weight.get().into()));
        terms.fold(sum, i32::wrapping_add)
    }

    #[inline]
    fn finish(&self, sum: i32) -> i8 {
        self.output.apply(sum)
    }
}
