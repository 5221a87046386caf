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

    /// Adds to a gate, before its activation, its sums over one source: the input, and then the hidden
    /// state.
    fn add_to_gate(
        &self,
        gate: usize,
        source: usize,
        sums: &[Sum<Self>],
        values: &mut [Self::Cell],
    );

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
    let zeros = unit.zeros();
    let mut sums = [Sum::<U>::zeroed(); BLOCK];
    let mut gates = [[U::Cell::zeroed(); BLOCK]; 4];

    for (index, (frame, output)) in walk::lines((input, depth), (output, units))?.enumerate() {
        let batch = index as u32 / sizes.frames_in_a_row.max(1) % sizes.batches.max(1);
        let start = (batch as usize).saturating_mul(units);
        let hidden = walk::part_mut(hidden, start, units)?;
        let blocks =
            walk::part_mut(cells, start, units)?.chunks_mut(BLOCK).zip(output.chunks_mut(BLOCK));
        for (block, (cells, output)) in blocks.enumerate() {
            let rows = (block * BLOCK, cells.len());
            for (gate, values) in gates.iter_mut().enumerate() {
                let constants = [tensors.from_input[gate], tensors.biases[gate]];
                let forward = matvec::block(gemm, (frame, zeros[0]), constants, rows, &mut sums)?;
                unit.add_to_gate(gate, 0, forward, values);
                let constants = [tensors.from_hidden[gate], &[]];
                let recurrent =
                    matvec::block(gemm, (hidden, zeros[1]), constants, rows, &mut sums)?;
                unit.add_to_gate(gate, 1, recurrent, values);
            }
            update_all(unit, &gates, cells, output);
        }
        hidden.iter_mut().zip(output).for_each(|(hidden, y)| *hidden = *y);
    }
    Ok(())
}

/// Takes a block of units one step on. Its own frame leaves the loop all the registers.
#[inline(never)]
fn update_all<U: Unit>(
    unit: &U,
    gates: &[[U::Cell; BLOCK]; 4],
    cells: &mut [Unaligned<U::Cell>],
    output: &mut [Unaligned<U::Value>],
) {
    let [input, forget, candidate, gate] = gates;
    for (index, (cell, y)) in cells.iter_mut().zip(output).enumerate() {
        let index = index % BLOCK;
        let own = [input[index], forget[index], candidate[index], gate[index]];
        let (next_cell, next_hidden) = unit.update(own, cell.get());
        cell.set(next_cell);
        y.set(next_hidden);
    }
}

/// The float32 LSTM, with the bounds of its cell state.
impl Unit for Bounds<f32> {
    type Value = f32;
    type Cell = f32;

    fn zeros(&self) -> [i16; 2] {
        [0; 2]
    }

    #[inline(never)]
    fn add_to_gate(&self, _: usize, source: usize, sums: &[Unaligned<f32>], values: &mut [f32]) {
        for (value, sum) in values.iter_mut().zip(sums) {
            *value = if source == 0 { sum.get() } else { *value + sum.get() };
        }
    }

    #[inline(always)]
    fn update(&self, [input, forget, candidate, output]: [f32; 4], cell: f32) -> (f32, f32) {
        let [input, forget, output] =
            [float::logistic(input), float::logistic(forget), float::logistic(output)];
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

/// How far a gate is open, in steps of `2^-15`.
#[inline(always)]
fn open(gate: i16) -> i32 {
    Sigmoid16::Q3.logistic(gate).into()
}

impl<T: Integer + Factor<Sum: Into<i64>>> Unit for Quantized<T> {
    type Value = T;
    type Cell = i16;

    fn zeros(&self) -> [i16; 2] {
        [self.input_zero, self.to_hidden.zero]
    }

    #[inline(never)]
    fn add_to_gate(&self, gate: usize, source: usize, sums: &[T::Sum], values: &mut [i16]) {
        let by = if source == 0 { self.from_input[gate % 4] } else { self.from_hidden[gate % 4] };
        let (kept, scale) = (i32::from(source != 0), by.for_loop());
        for (value, &sum) in values.iter_mut().zip(sums) {
            let scaled = if size_of::<T>() == 1 {
                scale(sum.into() as i32)
            } else {
                by.apply_wide(sum.into())
            };
            *value = i16::saturate(i32::from(*value) * kept + i32::from(i16::saturate(scaled)));
        }
    }

    #[inline(always)]
    fn update(&self, [input, forget, candidate, output]: [i16; 4], cell: i16) -> (i16, T) {
        /// `2^-15`, the step of a gate.
        const FORGET: Multiplier = Multiplier { mantissa: 1 << 30, shift: -14 };
        let [input, forget, output] = [open(input), open(forget), open(output)];
        let kept = i16::saturate(FORGET.apply(forget * i32::from(cell)));
        let added = self.to_cell.apply(input * i32::from(Sigmoid16::Q3.tanh(candidate)));
        let cell = self.cell_bounds.clamp(kept.saturating_add(i16::saturate(added)));
        (cell, self.to_hidden.apply(output * i32::from(self.cell_tanh.tanh(cell))))
    }
}
