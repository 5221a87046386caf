//! UNIDIRECTIONAL_SEQUENCE_LSTM without peepholes, projection or layer normalisation.
//!
//! Gates are in the file's order: input, forget, cell, output. Units are computed a block at a
//! time, and the new hidden state is first written to the output, so no scratch is needed.

use core::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::float;
use super::matvec::{self, BLOCK, Factor};
use super::number::{Affine, Bounds, Integer, Narrow};
use super::sigmoid::Sigmoid16;
use super::walk;
use crate::multiplier::Multiplier;
use crate::{Fault, Gemm, Unaligned};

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

type Sum<U> = <<U as Unit>::Value as Factor>::Sum;

/// The arithmetic of one type of LSTM.
pub trait Unit {
    type Value: Factor;
    type Cell: Pod;

    /// The zero points of the input and of the hidden state.
    fn zeros(&self) -> [i16; 2];

    /// A gate's value before its activation, from its sums over the input and the hidden state.
    fn gate(&self, gate: usize, sums: [Sum<Self>; 2]) -> Self::Cell;

    /// The next cell state and hidden state.
    fn update(&self, gates: [Self::Cell; 4], cell: Self::Cell) -> (Self::Cell, Self::Value);
}

pub fn run<U: Unit>(
    gemm: &impl Gemm,
    unit: &U,
    sizes: Sizes,
    tensors: Tensors<'_>,
) -> Result<(), Fault> {
    let (depth, units) = (sizes.depth as usize, sizes.units as usize);
    let input = Unaligned::<U::Value>::slice(tensors.input);
    let output = Unaligned::<U::Value>::slice_mut(tensors.output);
    let hidden = Unaligned::<U::Value>::slice_mut(tensors.hidden);
    let cells = Unaligned::<U::Cell>::slice_mut(tensors.cell);
    let [input_zero, hidden_zero] = unit.zeros();
    let [mut forward, mut recurrent] = [[Sum::<U>::zeroed(); BLOCK]; 2];
    let mut gates = [[U::Cell::zeroed(); 4]; BLOCK];

    for (index, (frame, output)) in walk::lines((input, depth), (output, units))?.enumerate() {
        let batch = index as u32 / sizes.frames_in_a_row.max(1) % sizes.batches.max(1);
        let start = (batch as usize).saturating_mul(units);
        let hidden = walk::part_mut(hidden, start, units)?;
        let blocks =
            walk::part_mut(cells, start, units)?.chunks_mut(BLOCK).zip(output.chunks_mut(BLOCK));
        for (block, (cells, output)) in blocks.enumerate() {
            let rows = (block * BLOCK, cells.len());
            for gate in 0..4 {
                let constants = [tensors.from_input[gate], tensors.biases[gate]];
                let forward =
                    matvec::block(gemm, (frame, input_zero), constants, rows, &mut forward)?;
                let constants = [tensors.from_hidden[gate], &[]];
                let recurrent =
                    matvec::block(gemm, (hidden, hidden_zero), constants, rows, &mut recurrent)?;
                for (gates, (&forward, &recurrent)) in
                    gates.iter_mut().zip(forward.iter().zip(recurrent))
                {
                    gates[gate] = unit.gate(gate, [forward, recurrent]);
                }
            }
            for ((cell, y), &gates) in cells.iter_mut().zip(output).zip(&gates) {
                let (next_cell, next_hidden) = unit.update(gates, cell.get());
                cell.set(next_cell);
                y.set(next_hidden);
            }
        }
        hidden.iter_mut().zip(output).for_each(|(hidden, y)| *hidden = *y);
    }
    Ok(())
}

/// The float32 LSTM, with the bounds of its cell state.
impl Unit for Bounds<f32> {
    type Value = f32;
    type Cell = f32;

    fn zeros(&self) -> [i16; 2] {
        [0; 2]
    }

    #[inline]
    fn gate(&self, _: usize, [forward, recurrent]: [Unaligned<f32>; 2]) -> f32 {
        forward.get() + recurrent.get()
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

impl<T: Integer + Factor<Sum: Into<i64>>> Unit for Quantized<T> {
    type Value = T;
    type Cell = i16;

    fn zeros(&self) -> [i16; 2] {
        [self.input_zero, self.to_hidden.zero]
    }

    #[inline]
    fn gate(&self, gate: usize, [forward, recurrent]: [T::Sum; 2]) -> i16 {
        let scale = |by: Multiplier, sum: i64| {
            i16::saturate(if size_of::<T>() == 1 {
                by.apply(sum as i32)
            } else {
                by.apply_wide(sum)
            })
        };
        let forward = scale(self.from_input[gate % 4], forward.into());
        forward.saturating_add(scale(self.from_hidden[gate % 4], recurrent.into()))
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
