//! SVDF: filters that each project the input to one feature and weigh its recent values.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::lstm::dot_i8;
use super::number::{Affine, Integer, Narrow};
use super::{float, walk};
use crate::fixed::Multiplier;
use crate::{Clamp, Fault, Unaligned};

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

/// The arithmetic of one type of SVDF.
pub trait Filter {
    type Value: Pod;
    type Feature: Pod;
    type Sum: Pod;

    fn feature(&self, input: &Line<Self::Value>, weights: &Line<Self::Value>) -> Self::Feature;

    /// Adds a filter's weighted history to `sum`.
    fn weigh(
        &self,
        sum: Self::Sum,
        history: &Line<Self::Feature>,
        weights: &Line<Self::Feature>,
    ) -> Self::Sum;

    fn finish(&self, sum: Self::Sum) -> Self::Value;
}

type Line<T> = [Unaligned<T>];

pub fn run<F: Filter>(filter: &F, sizes: Sizes, tensors: Tensors<'_>) -> Result<(), Fault> {
    let (depth, memory) = (sizes.depth as usize, sizes.memory as usize);
    let input = (Unaligned::slice(tensors.input), depth);
    let output = (Unaligned::slice_mut(tensors.output), sizes.units as usize);
    let mut histories = Unaligned::slice_mut(tensors.state).chunks_exact_mut(memory.max(1));
    for (frame, output) in walk::lines(input, output)? {
        let for_features = Unaligned::slice(tensors.feature_weights).chunks_exact(depth.max(1));
        let for_time = Unaligned::slice(tensors.time_weights).chunks_exact(memory.max(1));
        let mut weights = for_features.zip(for_time);
        for (unit, y) in output.iter_mut().enumerate() {
            let bias = Unaligned::slice(tensors.bias).get(unit);
            let mut sum = bias.map_or(F::Sum::zeroed(), Unaligned::get);
            for _ in 0..sizes.rank {
                let (for_feature, for_time) = weights.next().ok_or(Fault::Shape)?;
                let history = histories.next().ok_or(Fault::Shape)?;
                let newest = [Unaligned::new(filter.feature(frame, for_feature))];
                push(bytemuck::cast_slice_mut(history), bytemuck::cast_slice(&newest))?;
                sum = filter.weigh(sum, history, for_time);
            }
            y.set(filter.finish(sum));
        }
    }
    Ok(())
}

/// Drops the oldest bytes, at the start of `history`, to make room for `newest` at its end.
#[inline]
pub fn push(history: &mut [u8], newest: &[u8]) -> Result<(), Fault> {
    let kept = history.len().checked_sub(newest.len()).ok_or(Fault::Shape)?;
    history.copy_within(newest.len().., 0);
    walk::assign(newest, walk::part_mut(history, kept, newest.len())?)
}

/// The float32 SVDF, with the bounds of its activation.
impl Filter for Clamp {
    type Value = f32;
    type Feature = f32;
    type Sum = f32;

    fn feature(&self, input: &Line<f32>, weights: &Line<f32>) -> f32 {
        float::dot(input, weights)
    }

    fn weigh(&self, sum: f32, history: &Line<f32>, weights: &Line<f32>) -> f32 {
        sum + float::dot(history, weights)
    }

    fn finish(&self, sum: f32) -> f32 {
        self.float(sum)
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
            to_state: Multiplier::new((input.scale * feature_scale / state.scale).into()),
            output: Narrow::new::<i8>(
                (state.scale * time_scale / output.scale).into(),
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
    type Sum = i32;

    #[inline]
    fn feature(&self, input: &Line<i8>, weights: &Line<i8>) -> S {
        // TFLM clamps before it adds the zero point, and lets the result wrap.
        let steps = S::saturate(self.to_state.apply(dot_i8((input, weights), self.input_zero)));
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
