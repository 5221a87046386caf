//! The byte offsets at which the assembly reads its operands. It reads some fields by number, and
//! others in runs, with `ldm` and `ldrd`, so every field is held in its place.

use crate::layout::assert_layouts;
use crate::mcu::operands::{Addition, Dots, Lines, Scaling, Strip, Tap, Term, Tile};

assert_layouts! {
    Lines<'_>, 36 bytes: from 0, to 4, len 8, count 12, from_step 16, to_step 20, sheets 24;
    Dots<'_, i8>, 28 bytes: sums 0, weights 4, inputs 8, rows 12, depth 16, stride 20, offset 24;
    Dots<'_, i16>, 28 bytes: sums 0, weights 4, inputs 8, rows 12, depth 16, stride 20, offset 24;
    Scaling<'_>, 36 bytes: bias 0, bias_step 4, mantissas 8, shifts 12, step 16, zero_point 20,
        min 24, max 28, short 32;
    Tile<'_>, 72 bytes: scaling 0, weights 36, depth 40, channels 44, offset 48, inputs 52,
        input_step 56, output 60, output_step 64, pixels 68;
    Tap, 8 bytes: input 0, weights 4;
    Strip<'_>, 72 bytes: scaling 0, taps 36, tap_count 40, channels 44, offset 52, input_step 56,
        output 60, output_step 64, pixels 68;
    Term, 12 bytes: zero_point 0, mantissa 4, shift 8;
    Addition, 64 bytes: left 0, right 4, output 8, len 12, terms 16, sign 52, min 56, max 60;
}

#[cfg(target_abi = "eabihf")]
assert_layouts! {
    super::floats::Floats, 36 bytes: inputs 0, input_step 4, rows 8, weights 12, weight_step 16,
        filters 20, depth 24, sums 28, sum_step 32;
}
