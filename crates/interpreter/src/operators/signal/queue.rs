//! The framer, the stacker and the delay. Each is a queue of samples with its own proportions:
//!
//! ```text
//! each turn:   |◀──────── frame ────────▶|
//!              |◀─ step ─▶|         |◀─ push ─▶|
//!              [ dropped  |  kept   |   new    ]
//! ```

use arenite_kernels::Fault;
use arenite_kernels::ops::walk;
use arenite_model::TensorType::{Bool, Int16};
use bytemuck::{Pod, Zeroable};

use super::operands::{ANY, FLAG, POSITIVE, lines, option, require_elements, typed};
use crate::compile::{Lowered, Lowering, MISMATCH, Tensor};
use crate::operators::declare::kernels;
use crate::problem::Refusal;

/// Lengths are in samples. There is a queue for each line of the input, and they move in step.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Queue {
    lanes: u32,
    /// The turns in one inference.
    turns: u32,
    push: u32,
    frame: u32,
    step: u32,
    /// The zeros that it starts with.
    prefill: u32,
    /// How many more times the very first push is made.
    repeats: u32,
}

const SAMPLE_BYTES: usize = size_of::<i16>();

/// A state starts with the samples that each queue holds, plus one. It is 0 before the first turn.
type Level = [u8; 4];

/// Where a turn's new samples go, and whether a frame is then complete.
struct Turn {
    held: u32,
    pushes: u32,
    is_complete: bool,
}

impl Queue {
    /// Moves `level` past the next turn.
    fn turn(&self, level: &mut Level) -> Turn {
        let (held, pushes) = match u32::from_le_bytes(*level).checked_sub(1) {
            Some(held) => (held, 1),
            None => (self.prefill, self.repeats.saturating_add(1)),
        };
        let filled = held.saturating_add(self.push.saturating_mul(pushes));
        let is_complete = filled >= self.frame;
        let left = if is_complete { filled.saturating_sub(self.step) } else { filled };
        *level = left.saturating_add(1).to_le_bytes();
        Turn { held, pushes, is_complete }
    }

    fn run_lane(
        &self,
        level: &mut Level,
        queue: &mut [u8],
        input: &[u8],
        output: &mut [u8],
    ) -> Result<(), Fault> {
        let bytes = |samples: u32| (samples as usize).saturating_mul(SAMPLE_BYTES);
        for (new, frame) in walk::lines((input, bytes(self.push)), (output, bytes(self.frame)))? {
            let Turn { held, pushes, is_complete } = self.turn(level);
            let added = new.len().saturating_mul(pushes as usize);
            let mut places = walk::part_mut(queue, bytes(held), added)?.chunks_exact_mut(new.len());
            places.try_for_each(|place| walk::assign(new, place))?;
            if is_complete {
                walk::assign(walk::part(queue, 0, frame.len())?, frame)?;
                queue.copy_within(bytes(self.step).min(queue.len()).., 0);
            } else {
                frame.fill(0);
            }
        }
        Ok(())
    }
}

kernels! {
    Frames = 200, [Int16], |queue: Queue, band| {
        let (level, queues) = band.states[0].split_first_chunk_mut().ok_or(Fault::Shape)?;
        let (input, output) = (band.inputs.whole(0)?, band.output.row(0)?);
        let [input_len, output_len, queue_len] =
            [input.len(), output.len(), queues.len()].map(|len| len / queue.lanes.max(1) as usize);
        let lanes = walk::lines((input, input_len), (output, output_len))?;
        let before = *level;
        lanes.zip(queues.chunks_exact_mut(queue_len.max(1))).try_for_each(|((input, output), samples)| {
            *level = before;
            queue.run_lane(level, samples, input, output)
        })
    };
    /// Whether all of an inference's frames are complete. It keeps a level of its own, and reads the
    /// frames only to come after them.
    Ready = 201, [Int16], |queue: Queue, band| {
        let level = band.states[0].first_chunk_mut().ok_or(Fault::Shape)?;
        let turns = (queue.turns as usize).min(band.inputs.whole(0)?.len());
        let missed = (0..turns).filter(|_| !queue.turn(level).is_complete).count();
        walk::assign(&[u8::from(missed == 0)], band.output.row(0)?)
    };
}

/// `capacity` is the most samples that one queue ever holds.
fn lower(
    cx: &mut Lowering<'_>,
    queue: &Queue,
    capacity: u64,
    [input, output]: [&Tensor<'_>; 2],
    ready: Option<&Tensor<'_>>,
) -> Lowered {
    let lanes = u64::from(queue.lanes);
    require_elements(output, lanes * u64::from(queue.turns) * u64::from(queue.frame))?;
    let bytes = (lanes * SAMPLE_BYTES as u64).saturating_mul(capacity);
    let bytes = i32::try_from(bytes.saturating_add(size_of::<Level>() as u64))
        .map_err(|_| Refusal::limit("it needs 2 GiB or more"))?;
    let state = cx.variable(bytes as u32, 0);
    cx.step::<Frames>(queue).whole(input).state(state).writes(output)?;

    let Some(ready) = ready else { return Ok(()) };
    require_elements(ready, 1u32)?;
    let level = cx.variable(size_of::<Level>() as u32, 0);
    cx.step::<Ready>(queue).whole(output).state(level).writes(ready)
}

pub(crate) fn lower_framer(cx: &mut Lowering<'_>) -> Lowered {
    let ([input], [output, ready]) = &typed(cx, [Int16], [Int16, Bool])?;
    let (frame, step) = (option(cx, "frame_size", POSITIVE)?, option(cx, "frame_step", POSITIVE)?);
    let (lanes, len) = lines(input)?;
    input
        .form("its last axis is no multiple of the frame step")
        .unless(len.is_multiple_of(step))?;
    let prefill = if option(cx, "prefill", FLAG)? == 1 { frame.checked_sub(step) } else { Some(0) };
    let prefill = prefill.ok_or(Refusal::form("it cannot prefill frames that do not overlap"))?;
    let queue = Queue { lanes, turns: len / step, push: step, frame, step, prefill, repeats: 0 };
    lower(cx, &queue, frame.next_multiple_of(step).into(), [input, output], Some(ready))
}

pub(crate) fn lower_stacker(cx: &mut Lowering<'_>) -> Lowered {
    let ([input], [output, ready]) = &typed(cx, [Int16], [Int16, Bool])?;
    let push = option(cx, "num_channels", POSITIVE)?;
    require_elements(input, push)?;
    let before = option(cx, "stacker_left_context", ANY)?;
    let stacked = before + 1 + option(cx, "stacker_right_context", ANY)?;
    let frame = stacked.checked_mul(push).ok_or(output.damaged(MISMATCH))?;
    let step = option(cx, "stacker_step", 1..=stacked)? * push;
    let queue = Queue { lanes: 1, turns: 1, push, frame, step, prefill: 0, repeats: before };
    lower(cx, &queue, frame.into(), [input, output], Some(ready))
}

pub(crate) fn lower_delay(cx: &mut Lowering<'_>) -> Lowered {
    let ([input], [output]) = &typed(cx, [Int16], [Int16])?;
    let ((lanes, len), prefill) = (lines(input)?, option(cx, "delay_length", ANY)?);
    let queue = Queue { lanes, turns: 1, push: len, frame: len, step: len, prefill, repeats: 0 };
    lower(cx, &queue, u64::from(len) + u64::from(prefill), [input, output], None)
}
