//! The two custom operators that come with TFLM: CIRCULAR_BUFFER and TFLite_Detection_PostProcess.

use arenite_kernels::ops::detection::{Detection, Detector, Tensors};
use arenite_kernels::ops::walk::{self, Axes};
use arenite_kernels::ops::{copy, elementwise};
use arenite_kernels::{Backend, Fault};
use arenite_model::TensorType::{self, Float32, Int8};
use bytemuck::{Pod, Zeroable};

use super::checks::{self, MISMATCH};
use super::custom;
use super::declare::kernels;
use super::flex::Map;
use super::strided::{Starts, Strided};
use crate::compile::{Lowered, Lowering};
use crate::kernel::{Allowance, Band, Kernel, KernelNeeds};
use crate::problem::{ProblemKind, Refusal};

/// Any custom operator. The user's own come first, so that they can replace these.
pub(super) fn lower(cx: &mut Lowering<'_>) -> Lowered {
    match cx.operator.custom_code().bytes() {
        _ if custom::is_supplied(cx) => custom::lower(cx),
        b"CIRCULAR_BUFFER" => lower_circular_buffer(cx),
        b"TFLite_Detection_PostProcess" => lower_detection(cx),
        b"TFLM_DECODE" => Err(Refusal::new(
            ProblemKind::Operator,
            "DECODE is not supported, so the model must be one that TFLM's tools have not compressed",
        )),
        _ if cx.operator.custom_code().bytes().starts_with(b"Signal") => Err(Refusal::new(
            ProblemKind::Operator,
            "neither a custom operator nor a SIGNAL_ entry of the operator set has this name",
        )),
        _ => custom::lower(cx),
    }
}

kernels! {
    /// Its parameter is the number of batches.
    CircularBuffer = 176, [Int8], |batches: u32, band| {
        let (input, history) = (band.inputs.whole(0)?, &mut *band.states[0]);
        let [frame, frames] = [input.len(), history.len()].map(|len| len / *batches.max(&1) as usize);
        walk::lines((input, frame), (history, frames))?.try_for_each(|(new, old)| copy::push(old, new))?;
        walk::assign(history, band.output.row(0)?)
    };
}

fn lower_circular_buffer(cx: &mut Lowering<'_>) -> Lowered {
    let (input, output) = &checks::moved(cx, 1)?;
    input.require_type(Int8)?;
    let [batches, frames, width, depth] = output.dimensions()?;
    input.require_shape(&[batches, 1, width, depth])?;
    // Where a file does not say, TFLM guesses from the shapes of the models that it knows.
    let stated = Map::new(cx.operator.custom_options().bytes())
        .number("cycles_max")
        .filter(|&cycles| cycles >= 1.0);
    let every_time = stated.map_or(matches!(frames, 5 | 13 | 25), |cycles| cycles == 1.0);
    Refusal::form("it would end some inferences early; its cycles_max must be 1")
        .unless(every_time)?;
    let history = cx.variable(output.bytes(), 0);
    cx.step::<CircularBuffer>(&batches).whole(input).state(history).writes(output)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(crate) struct Search {
    detector: Detector,
    boxes: u32,
}

/// Writes the count, and then the detections, for other steps to take apart.
pub(crate) struct Detect;

impl Kernel for Detect {
    const ID: u8 = 177;
    const OUTPUTS: &'static [TensorType] = &[Float32];
    type Params = Search;

    fn run<B: Backend>(params: &Search, band: &mut Band<'_>, _: &B) -> Result<(), Fault> {
        let [encodings, scores, anchors] = [0, 1, 2].map(|index| band.inputs.whole(index));
        let tensors = Tensors { encodings: encodings?, scores: scores?, anchors: anchors? };
        let scratch = walk::part_mut(band.scratch, 0, (params.boxes as usize).saturating_mul(4))?;
        let (count, found) = band.output.row(0)?.split_at_mut_checked(4).ok_or(Fault::Shape)?;
        let found = bytemuck::try_cast_slice_mut(found).map_err(|_| Fault::Shape)?;
        elementwise::fill(
            &(params.detector.run(tensors, scratch, found)? as f32).to_le_bytes(),
            count,
        );
        Ok(())
    }

    fn needs<B: Backend>(params: &Search, _: Allowance, _: &B) -> Result<KernelNeeds, u32> {
        Ok(KernelNeeds { scratch: params.boxes.saturating_mul(4), ..KernelNeeds::default() })
    }
}

/// The most places in the result. Each takes a pass over all boxes.
const MOST_DETECTIONS: u32 = 1 << 16;

fn lower_detection(cx: &mut Lowering<'_>) -> Lowered {
    cx.arity(3..=3, 4)?;
    let (encodings, scores, anchors) = (&cx.input(0)?, &cx.input(1)?, &cx.input(2)?);
    [encodings, scores, anchors].iter().try_for_each(|tensor| tensor.require_type(Float32))?;
    let ([batches, boxes, encoding_len], [_, _, score_count]) =
        (encodings.dimensions()?, scores.dimensions()?);
    encodings
        .form("it must hold the boxes of one image")
        .unless(batches == 1 && boxes != 0 && encoding_len >= 4)?;
    scores.require_shape(&[1, boxes, score_count])?;
    anchors.require_shape(&[boxes, 4])?;

    let options = Map::new(cx.operator.custom_options().bytes());
    let number = |key| options.number(key).ok_or(Refusal::damaged("one of its options is missing"));
    let is_regular = options.number("use_regular_nms").is_some_and(|flag| flag != 0.0);
    let per_class = options.number("detections_per_class").map_or(100, |count| count as u32);
    let detector = Detector {
        scales: [number("y_scale")?, number("x_scale")?, number("h_scale")?, number("w_scale")?],
        least_score: number("nms_score_threshold")?,
        most_overlap: number("nms_iou_threshold")?,
        encoding_len,
        score_count,
        classes: number("num_classes")? as u32,
        per_class: if is_regular { per_class } else { 0 },
        labels_per_box: if is_regular { 1 } else { number("max_classes_per_detection")? as u32 },
    };
    let Detector { classes, most_overlap, labels_per_box, .. } = detector;
    scores
        .damaged(MISMATCH)
        .unless(classes != 0 && matches!(score_count.checked_sub(classes), Some(0 | 1)))?;
    let places = (number("max_detections")? as u32).saturating_mul(labels_per_box);
    let in_range = most_overlap > 0.0 && most_overlap <= 1.0 && places != 0 && per_class != 0;
    Refusal::damaged("one of its options is out of range").unless(in_range)?;
    Refusal::limit("it asks for more than 65,536 detections").unless(places <= MOST_DETECTIONS)?;

    let step =
        cx.step::<Detect>(&Search { detector, boxes }).work(u64::from(boxes) * u64::from(places));
    let stride = size_of::<Detection>() as u32;
    let result =
        step.whole(encodings).whole(scores).whole(anchors).writes_temporary(4 + places * stride)?;
    // The corners, the classes, the scores and the count: where each starts, and its sizes.
    let fields = [(4, places, 4), (20, places, 1), (24, places, 1), (0, 1, 1)];
    for (position, (start, len, numbers)) in fields.into_iter().enumerate() {
        let output = &cx.output(position)?;
        output.require_type(Float32)?;
        Refusal::new(ProblemKind::Unresolved, "the file does not give its outputs their shapes")
            .unless(output.elements() == len * numbers || !output.shape().is_empty())?;
        output
            .form("the file does not give it the shape that the options call for")
            .unless(output.elements() == len * numbers)?;
        let mut axes = Axes::default();
        axes.push(len, [stride as i32, 4 * numbers as i32]);
        axes.push(4 * numbers, [1, 1]);
        cx.listing::<Strided, _, _>(&Starts::at(start), &axes).whole(result).writes(output)?;
    }
    Ok(())
}
