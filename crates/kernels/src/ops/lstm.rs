//! UNIDIRECTIONAL_SEQUENCE_LSTM without peepholes, projection or layer normalisation.
//!
//! Gates are in the file's order: input, forget, cell, output. A unit's four gates are computed
//! together and the new hidden state is first written to the output, so no scratch is needed.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::float;
use super::number::{Affine, Bounds, Integer, Narrow};
use super::sigmoid::Sigmoid16;
use super::walk;
use crate::fixed::Multiplier;
use crate::{Fault, Unaligned};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Sizes {
    pub depth: u32,
    pub units: u32,
    pub batches: u32,
    /// How many consecutive frames belong to one batch: 1 if time is the outer axis.
    pub frames_in_a_row: u32,
}

#[derive(Debug)]
pub struct Tensors<'a> {
    pub input: &'a [u8],
    pub from_input: [&'a [u8]; 4],
    pub from_hidden: [&'a [u8]; 4],
    pub biases: [&'a [u8]; 4],
    pub hidden: &'a mut [u8],
    pub cell: &'a mut [u8],
    pub output: &'a mut [u8],
}

/// A vector, and the weights that one unit gives it.
type Weighted<'a, V, W> = (&'a [Unaligned<V>], &'a [Unaligned<W>]);

/// The arithmetic of one type of LSTM.
pub trait Unit {
    type Value: Pod;
    type Weight: Pod;
    type Bias: Pod;
    type Cell: Pod;

    /// A gate's value before its activation.
    fn gate(
        &self,
        gate: usize,
        input: Weighted<'_, Self::Value, Self::Weight>,
        hidden: Weighted<'_, Self::Value, Self::Weight>,
        bias: Self::Bias,
    ) -> Self::Cell;

    /// The next cell state and hidden state.
    fn update(&self, gates: [Self::Cell; 4], cell: Self::Cell) -> (Self::Cell, Self::Value);
}

pub fn run<U: Unit>(unit: &U, sizes: Sizes, tensors: Tensors<'_>) -> Result<(), Fault> {
    let (depth, units) = (sizes.depth as usize, sizes.units as usize);
    let input = Unaligned::<U::Value>::slice(tensors.input);
    let output = Unaligned::<U::Value>::slice_mut(tensors.output);
    let hidden = Unaligned::<U::Value>::slice_mut(tensors.hidden);
    let cells = Unaligned::<U::Cell>::slice_mut(tensors.cell);
    for (index, (frame, output)) in walk::lines((input, depth), (output, units))?.enumerate() {
        let batch = index as u32 / sizes.frames_in_a_row.max(1) % sizes.batches.max(1);
        let start = (batch as usize).saturating_mul(units);
        let hidden = walk::part_mut(hidden, start, units)?;
        let cells = walk::part_mut(cells, start, units)?;
        for (row, (cell, y)) in cells.iter_mut().zip(output.iter_mut()).enumerate() {
            let mut gates = [U::Cell::zeroed(); 4];
            for (gate, value) in gates.iter_mut().enumerate() {
                let forward = walk::nth(Unaligned::slice(tensors.from_input[gate]), row, depth)?;
                let recurrent = walk::nth(Unaligned::slice(tensors.from_hidden[gate]), row, units)?;
                let bias = Unaligned::slice(tensors.biases[gate]).get(row).ok_or(Fault::Shape)?;
                *value = unit.gate(gate, (frame, forward), (hidden, recurrent), bias.get());
            }
            let (next_cell, next_hidden) = unit.update(gates, cell.get());
            cell.set(next_cell);
            y.set(next_hidden);
        }
        hidden.iter_mut().zip(output).for_each(|(hidden, y)| *hidden = *y);
    }
    Ok(())
}

/// The float32 LSTM, with the bounds of its cell state.
impl Unit for Bounds<f32> {
    type Value = f32;
    type Weight = f32;
    type Bias = f32;
    type Cell = f32;

    #[inline]
    fn gate(&self, _: usize, x: Weighted<'_, f32, f32>, h: Weighted<'_, f32, f32>, b: f32) -> f32 {
        float::dot(x.0, x.1) + b + float::dot(h.0, h.1)
    }

    #[inline]
    fn update(&self, [input, forget, candidate, output]: [f32; 4], cell: f32) -> (f32, f32) {
        let [input, forget, output] = [input, forget, output].map(float::logistic);
        let cell = self.clamp(forget * cell + input * float::tanhf(candidate));
        (cell, output * float::tanhf(cell))
    }
}

/// The LSTM with int8 weights, an int16 cell state, and activations of `T`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Quantized<T> {
    /// From each gate's two sums to steps of `2^-12`.
    from_input: [Multiplier; 4],
    from_hidden: [Multiplier; 4],
    /// From the product of two gates to the cell state, and to the hidden state.
    to_cell: Multiplier,
    to_hidden: Narrow,
    cell_tanh: Sigmoid16,
    cell_bounds: Bounds<i16>,
    input_zero: i16,
    activations: PhantomData<T>,
}

impl<T: Integer> Quantized<T> {
    /// `weights` holds the scales of the four input matrices, then of the four recurrent ones. The
    /// cell state has steps of about `2^cell_exponent`; a `clip` of zero sets no bound on it.
    pub fn new(
        [input, hidden]: [Affine; 2],
        weights: [[f32; 4]; 2],
        (cell_scale, cell_exponent): (f32, i32),
        clip: f32,
    ) -> Self {
        const GATE_PRODUCT: f64 = 1.0 / (1 << 30) as f64;
        let to_gates = |from: Affine, weights: [f32; 4]| {
            weights.map(|weight| Multiplier::from_scales(from.scale, weight, 1.0 / 4096.0))
        };
        let limit = (f64::from(clip) / f64::from(cell_scale)) as i16;
        let (min, max) =
            if clip > 0.0 { (limit.saturating_neg(), limit) } else { (i16::MIN, i16::MAX) };
        Self {
            from_input: to_gates(input, weights[0]),
            from_hidden: to_gates(hidden, weights[1]),
            to_cell: Multiplier::new(GATE_PRODUCT / f64::from(cell_scale)),
            to_hidden: Narrow::new::<T>(GATE_PRODUCT / hidden.wide_scale(), hidden.zero),
            cell_tanh: Sigmoid16::power_of_two(cell_exponent),
            cell_bounds: Bounds { min, max },
            input_zero: i16::saturate(input.zero),
            activations: PhantomData,
        }
    }
}

/// How a type of activation is summed and scaled.
pub trait Activation: Integer {
    type Bias: Pod + Default;

    /// `(bias + vector · weights) * multiplier`, with `zero` taken off the vector.
    fn project(
        operands: Weighted<'_, Self, i8>,
        zero: i16,
        bias: Self::Bias,
        by: Multiplier,
    ) -> i32;
}

/// The sum of products, with `zero` taken off each of the vector's elements.
#[inline]
pub(super) fn dot_i8((vector, weights): Weighted<'_, i8, i8>, zero: i16) -> i32 {
    // Products of 16-bit factors map to one multiply-add instruction on most processors.
    let terms = vector.iter().zip(weights).map(|(x, weight)| {
        i32::from(i16::from(x.get()).wrapping_sub(zero)) * i32::from(weight.get())
    });
    terms.fold(0, i32::wrapping_add)
}

impl Activation for i8 {
    type Bias = i32;

    #[inline]
    fn project(operands: Weighted<'_, i8, i8>, zero: i16, bias: i32, by: Multiplier) -> i32 {
        by.apply(dot_i8(operands, zero).wrapping_add(bias))
    }
}

impl Activation for i16 {
    type Bias = i64;

    #[inline]
    fn project((vector, weights): Weighted<'_, i16, i8>, _: i16, bias: i64, by: Multiplier) -> i32 {
        let terms =
            vector.iter().zip(weights).map(|(x, w)| i32::from(x.get()) * i32::from(w.get()));
        by.apply_wide(terms.map(i64::from).fold(bias, i64::wrapping_add))
    }
}

impl<T: Activation> Unit for Quantized<T> {
    type Value = T;
    type Weight = i8;
    type Bias = T::Bias;
    type Cell = i16;

    #[inline]
    fn gate(&self, gate: usize, x: Weighted<'_, T, i8>, h: Weighted<'_, T, i8>, b: T::Bias) -> i16 {
        let forward = T::project(x, self.input_zero, b, self.from_input[gate % 4]);
        let no_bias = T::Bias::default();
        let recurrent = T::project(h, self.to_hidden.zero, no_bias, self.from_hidden[gate % 4]);
        i16::saturate(forward).saturating_add(i16::saturate(recurrent))
    }

    #[inline]
    fn update(&self, [input, forget, candidate, output]: [i16; 4], cell: i16) -> (i16, T) {
        /// `2^-15`, the step of a gate.
        const FORGET: Multiplier = Multiplier { mantissa: 1 << 30, shift: -14 };
        let [input, forget, output] =
            [input, forget, output].map(|gate| i32::from(Sigmoid16::Q3.logistic(gate)));
        let kept = i16::saturate(FORGET.apply(forget * i32::from(cell)));
        let added = self.to_cell.apply(input * i32::from(Sigmoid16::Q3.tanh(candidate)));
        let cell = self.cell_bounds.clamp(kept.saturating_add(i16::saturate(added)));
        (cell, self.to_hidden.apply(output * i32::from(self.cell_tanh.tanh(cell))))
    }
}
