//! The cycles of the kernels that no backend speaks for, as on a Cortex-M4.
//!
//! They are the same in every schedule, so only the audit needs them, and firmware links none.

use super::mixed::hybrid;
use super::{
    arithmetic, batch_matmul, concatenation, lstm, pool, reduction, resize, softmax, strided, svdf,
};
use crate::kernel::{Duplicate, Kernel};
use crate::program::{Operand, Program, Role, Step, control};

/// In tenths of a cycle. Each is from profiles of whole networks, under the timings of Arm's manual.
#[derive(Clone, Copy)]
enum Rate {
    /// For each value that it reads. Unless a step states their number, it is the bytes it writes.
    Values(u64),
    /// The same, for a kernel that has two inputs, one of which it may have to repeat.
    Pairs(u64),
    /// For each multiply-add, and for each byte of the output.
    Products(u64, u64),
}

fn rate(kernel: u8) -> Rate {
    match kernel {
        Duplicate::ID | control::FEED => Rate::Values(8),
        _ if control::is_control(kernel) => Rate::Values(0),
        concatenation::Interleave::ID | resize::Nearest::ID => Rate::Values(15),
        strided::Strided::ID => Rate::Values(80),
        arithmetic::AddInt8::ID => Rate::Pairs(280),
        arithmetic::MulInt8::ID => Rate::Pairs(450),
        arithmetic::SquaredInt8::ID => Rate::Pairs(850),
        pool::MaxInt8::ID | pool::AverageInt8::ID => Rate::Values(35),
        reduction::SumInt8::ID => Rate::Values(160),
        <softmax::SoftmaxInt8<i8>>::ID => Rate::Values(500),
        batch_matmul::MatmulInt8::ID => Rate::Products(17, 400),
        batch_matmul::MatmulInt16::ID | batch_matmul::MatmulFloat::ID => Rate::Products(40, 150),
        // Each output has four gates and two activations behind it.
        lstm::LstmInt8::ID => Rate::Products(18, 6800),
        lstm::LstmInt16::ID => Rate::Products(40, 3400),
        lstm::LstmFloat::ID => Rate::Products(39, 2500),
        svdf::SvdfInt8::ID | svdf::SvdfInt16::ID | svdf::SvdfFloat::ID => Rate::Products(50, 800),
        hybrid::HybridMatmul::ID => Rate::Products(80, 100),
        lstm::LstmHybrid::ID => Rate::Products(18, 2500),
        svdf::SvdfHybrid::ID => Rate::Products(50, 800),
        // Most others are a loop over elements, with some rounding for each.
        _ => Rate::Values(120),
    }
}

/// A step's multiply-adds and its cycles. `layer` has those that the backend states, or 0.
pub(crate) fn of_step(program: &Program<'_>, step: &Step, layer: u64) -> (u64, u64) {
    /// For each byte that goes through a lookup table.
    const LOOKUP: u64 = 30;
    /// For each output of a kernel that repeats an input, and so works in short runs.
    const BROADCAST: u64 = 300;
    let operands = program.operands_of(step);
    let [work, by_rows] =
        [step.work, step.row_bytes].map(|each| u64::from(step.rows) * u64::from(each));
    let written = by_rows.max(operands.first().map_or(0, |output| output.bytes.into()));
    let is_repeated = |input: &Operand| {
        let bytes = program.window_of(input).map_or(input.bytes, |it| it.rows * it.row_bytes);
        input.role.is_input() && u64::from(bytes) < written
    };
    let (multiply_adds, each_work, each_byte) = match rate(step.kernel) {
        _ if layer != 0 => (work, 0, 0),
        Rate::Pairs(each) if operands.iter().any(is_repeated) => (0, each, BROADCAST),
        Rate::Values(each) | Rate::Pairs(each) => (0, each, 0),
        Rate::Products(each, output) => (work, each, output),
    };
    let has_lookup = operands.iter().any(|operand| operand.role == Role::LOOKUP);
    let each_byte = each_byte + u64::from(has_lookup) * LOOKUP;
    let tenths = work.saturating_mul(each_work).saturating_add(written * each_byte);
    (multiply_adds, layer.saturating_add(tenths / 10))
}
