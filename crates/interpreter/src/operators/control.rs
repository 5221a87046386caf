//! IF, WHILE and CALL_ONCE. Their subgraphs are inlined between jumps.

use crate::compile::{Call, Lowered, Lowering};

pub(super) fn lower_if(cx: &mut Lowering<'_>) -> Lowered {
    cx.call(Call::If)
}

pub(super) fn lower_while(cx: &mut Lowering<'_>) -> Lowered {
    cx.call(Call::While)
}

pub(super) fn lower_call_once(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(0..=0, 0)?;
    cx.call(Call::Once)
}
