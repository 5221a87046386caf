//! The files that `cargo xtask emulate` and the runner exchange. Both compile this module.
//!
//! The host writes `job`, `model` and `inputs`. The runner writes `outputs` and `report`.

use bytemuck::{Pod, Zeroable};

/// The most inputs, and the most outputs.
pub(crate) const PORTS: usize = 64;
/// The steps of a program that are counted one by one.
pub(crate) const STEPS: usize = 1024;
/// The bytes after each memory that must stay as they are.
pub(crate) const GUARD: u32 = 16;

/// The exit status when the library returns an error.
pub(crate) const REFUSED: i32 = 3;
/// The exit status when a guard has changed.
pub(crate) const OVERRUN: i32 = 4;

/// Some of the board's RAM, which nothing else uses.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Span {
    pub address: u32,
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Job {
    pub model: Span,
    pub memories: [Span; 8],
    /// Zero where none is stated.
    pub costs: [u32; 8],
    pub planning: Span,
    pub inputs: [Span; PORTS],
    pub outputs: [Span; PORTS],
    pub input_count: u32,
    pub output_count: u32,
    pub inferences: u32,
    /// 0 for speed, 1 for RAM.
    pub goal: u32,
    /// 0 for the arena, 1 for the caller's buffers, 2 for rows, 3 for streams.
    pub io: u32,
    /// Whether to count each step, in the first inference.
    pub by_step: u32,
    /// By which input 0 slides.
    pub hop_bytes: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Report {
    pub load_instructions: u64,
    pub invoke_instructions: u64,
    /// Of the last inference.
    pub steady_instructions: u64,
    pub load_stack: u32,
    pub invoke_stack: u32,
    pub arena: u32,
    pub interpreter: u32,
    pub steps: [u64; STEPS],
}
