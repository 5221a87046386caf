//! The shapes of each operator's outputs, from those of its inputs and from its constants.
//!
//! A rule gives `None` if it lacks something or the operands make no sense. It proves nothing:
//! lowering checks every shape again.

use arenite::model::Vector;
use arenite::{Builtin as B, TensorType, internals};

use super::graph::{Graph, Operator, Tensor};

/// Sizes and constants all fit an `i32`, so the product of any two fits here.
pub(super) type Shape = Vec<i64>;

pub(super) const DETECTION: &[u8] = b"TFLite_Detection_PostProcess";

/// One for each output.
pub(super) fn output_shapes(graph: &Graph<'_>, operator: &Operator<'_>) -> Option<Vec<Shape>> {
    let site = Site { graph, operator };
    match operator.builtin {
        B::SPLIT | B::SPLIT_V | B::UNPACK => site.parts(),
        B::CUSTOM if operator.custom_code() == DETECTION => site.detections(),
        // Only the file knows, or the variable's first use.
        B::CUSTOM | B::READ_VARIABLE => {
            Some(operator.outputs.iter().map(|&output| shape_of(&graph.tensors[output])).collect())
        }
        _ => site.shape().map(|shape| vec![shape]),
    }
}

pub(super) fn shape_of(tensor: &Tensor<'_>) -> Shape {
    tensor.shape.iter().copied().map(i64::from).collect()
}

/// An operator, with the graph that has its operands.
struct Site<'s, 'a> {
    graph: &'s Graph<'a>,
    operator: &'s Operator<'a>,
}

fn count(sizes: &[i64]) -> Option<i64> {
    let product = sizes.iter().try_fold(1i64, |count, &size| count.checked_mul(size));
    product.filter(|&count| i32::try_from(count).is_ok())
}

/// A negative one counts from the end.
fn axis(number: i64, rank: usize) -> Option<usize> {
    let axis = usize::try_from(if number < 0 { number + rank as i64 } else { number });
    axis.ok().filter(|&axis| axis < rank)
}

fn broadcast(a: &[i64], b: &[i64]) -> Shape {
    let rank = a.len().max(b.len());
    let size = |shape: &[i64], at: usize| (at + shape.len()).checked_sub(rank).map(|at| shape[at]);
    let along = |at| size(a, at).filter(|&size| size != 1).or(size(b, at)).unwrap_or(1);
    (0..rank).map(along).collect()
}

/// How many steps of a positive `stride` start within `span`.
fn steps(span: i64, stride: i64) -> Option<i64> {
    (stride > 0).then(|| (span.max(0) + stride - 1) / stride)
}

impl Site<'_, '_> {
    fn input(&self, position: usize) -> Option<Shape> {
        self.graph.input(self.operator, position).map(shape_of)
    }

    fn dimensions<const N: usize>(&self, position: usize) -> Option<[i64; N]> {
        self.input(position)?.try_into().ok()
    }

    fn values(&self, position: usize) -> Option<Vec<i64>> {
        self.graph.input(self.operator, position)?.integers()
    }

    fn value(&self, position: usize) -> Option<i64> {
        self.values(position)?.first().copied()
    }

    fn number(&self, slot: u8) -> i64 {
        self.operator.option(slot, 0i32).into()
    }

    fn flag(&self, slot: u8) -> bool {
        self.operator.option(slot, false)
    }

    #[rustfmt::skip]
    fn shape(&self) -> Option<Shape> {
        let mut shape = self.input(0)?;
        let rank = shape.len();
        match self.operator.builtin {
            B::ABS | B::ADD_N | B::CAST | B::CEIL | B::COS | B::CUMSUM | B::DEQUANTIZE
            | B::DYNAMIC_UPDATE_SLICE | B::ELU | B::EXP | B::FLOOR | B::GELU | B::HARD_SWISH
            | B::L2_NORMALIZATION | B::LEAKY_RELU | B::LOG | B::LOGICAL_NOT | B::LOGISTIC
            | B::LOG_SOFTMAX | B::NEG | B::QUANTIZE | B::RELU | B::RELU6 | B::RELU_0_TO_1
            | B::RELU_N1_TO_1 | B::REVERSE_V2 | B::ROUND | B::RSQRT | B::SIGN | B::SIN | B::SOFTMAX
            | B::SQRT | B::SQUARE | B::TANH | B::ZEROS_LIKE => {}
            B::ADD | B::DIV | B::EQUAL | B::FLOOR_DIV | B::FLOOR_MOD | B::GREATER | B::GREATER_EQUAL
            | B::LESS | B::LESS_EQUAL | B::LOGICAL_AND | B::LOGICAL_OR | B::MAXIMUM | B::MINIMUM
            | B::MUL | B::NOT_EQUAL | B::POW | B::PRELU | B::SQUARED_DIFFERENCE | B::SUB => {
                shape = broadcast(&shape, &self.input(1)?);
            }
            B::SELECT => return self.input(1),
            B::SELECT_V2 => shape = broadcast(&shape, &broadcast(&self.input(1)?, &self.input(2)?)),
            B::MEAN | B::SUM | B::REDUCE_ALL | B::REDUCE_ANY | B::REDUCE_MAX | B::REDUCE_MIN
            | B::REDUCE_PROD => return self.reduced(&shape, self.flag(0)),
            B::ARG_MAX | B::ARG_MIN => return self.reduced(&shape, false),

            B::SHAPE => shape = vec![rank as i64],
            B::RANK => shape.clear(),
            B::BROADCAST_ARGS => shape = vec![*shape.first()?.max(self.input(1)?.first()?)],
            B::FILL | B::TRANSPOSE_CONV => return self.values(0),
            B::BROADCAST_TO => return self.values(1),
            B::UNSORTED_SEGMENT_PROD if rank == 1 => return self.values(2),
            B::RANGE => shape = vec![self.range()?],
            B::RESHAPE => return self.reshaped(&shape),
            B::EXPAND_DIMS => shape.insert(axis(self.value(1)?, rank + 1)?, 1),
            B::SQUEEZE => {
                let listed = self.operator.stored().options().vector::<i32>(0);
                let is_listed = |at| listed.iter().take(64).any(|it| axis(it.into(), rank) == Some(at));
                let stays = |&at: &usize| shape[at] != 1 || !(listed.is_empty() || is_listed(at));
                return Some((0..rank).filter(stays).map(|at| shape[at]).collect());
            }
            B::TRANSPOSE => {
                return self.values(1)?.iter().map(|&at| Some(shape[axis(at, rank)?])).collect();
            }
            B::TILE => shape.iter_mut().zip(self.values(1)?).for_each(|(size, times)| *size *= times),
            B::PAD | B::PADV2 | B::MIRROR_PAD => {
                let margins = self.values(1)?;
                shape.iter_mut().zip(margins.as_chunks().0).for_each(|(size, [a, b])| *size += a + b);
            }
            B::PACK => shape.insert(axis(self.number(1), rank + 1)?, self.operator.inputs.len() as i64),
            B::CONCATENATION => {
                let at = axis(self.number(0), rank)?;
                let sizes = (0..self.operator.inputs.len()).map(|it| self.input(it)?.get(at).copied());
                shape[at] = sizes.sum::<Option<_>>()?;
            }
            B::SLICE => {
                for (at, (size, len)) in shape.iter_mut().zip(self.values(2)?).enumerate() {
                    *size = if len == -1 { *size - self.values(1)?.get(at)? } else { len };
                }
            }
            B::STRIDED_SLICE => return self.strided(&shape),
            B::GATHER => {
                let (at, indices, batches) = (axis(self.number(0), rank)?, self.input(1)?, self.number(1));
                let batches = axis(batches + i64::from(batches < 0) * indices.len() as i64, 9)?;
                return Some([&shape[..at], indices.get(batches..)?, &shape[at + 1..]].concat());
            }
            B::GATHER_ND => {
                let indices = self.input(1)?;
                let (&depth, picks) = indices.split_last()?;
                return Some([picks, shape.get(depth as usize..)?].concat());
            }
            B::EMBEDDING_LOOKUP => shape.extend(self.input(1)?.get(1..)?),
            _ => return self.layer(shape),
        }
        Some(shape)
    }

    /// The operators that have weights, or work on images.
    fn layer(&self, mut shape: Shape) -> Option<Shape> {
        match self.operator.builtin {
            B::CONV_2D => {
                let [channels, height, width, _] = self.dimensions(1)?;
                return self.windowed([height, width], Some(4), Some(channels));
            }
            B::DEPTHWISE_CONV_2D => {
                let [_, height, width, channels] = self.dimensions(1)?;
                return self.windowed([height, width], Some(5), Some(channels));
            }
            B::AVERAGE_POOL_2D | B::MAX_POOL_2D | B::L2_POOL_2D => {
                return self.windowed([self.number(4), self.number(3)], None, None);
            }
            B::FULLY_CONNECTED => {
                let [units, depth] = self.dimensions(1)?;
                if !self.flag(2) {
                    return Some(vec![count(&shape)?.checked_div(depth)?, units]);
                }
                *shape.last_mut()? = units;
            }
            B::BATCH_MATMUL => {
                let right = self.input(1)?;
                let ((a, left), (b, right)) =
                    (shape.split_last_chunk::<2>()?, right.split_last_chunk::<2>()?);
                let matrix = [left[usize::from(self.flag(0))], right[usize::from(!self.flag(1))]];
                return Some([&broadcast(a, b)[..], &matrix].concat());
            }
            B::UNIDIRECTIONAL_SEQUENCE_LSTM => *shape.last_mut()? = self.dimensions::<2>(8)?[1],
            B::SVDF => {
                *shape.last_mut()? = self.dimensions::<2>(1)?[0].checked_div(self.number(0))?
            }
            B::RESIZE_BILINEAR | B::RESIZE_NEAREST_NEIGHBOR => {
                let ([batches, _, _, depth], sizes) = (self.dimensions(0)?, self.values(1)?);
                return Some([&[batches], &sizes[..], &[depth]].concat());
            }
            B::SPACE_TO_DEPTH | B::DEPTH_TO_SPACE => {
                let ([batches, height, width, depth], block) =
                    (self.dimensions(0)?, self.number(0));
                let area = count(&[block, block]).filter(|&area| area > 0)?;
                return Some(match self.operator.builtin {
                    B::SPACE_TO_DEPTH => vec![batches, height / block, width / block, depth * area],
                    _ => vec![batches, height * block, width * block, depth / area],
                });
            }
            B::SPACE_TO_BATCH_ND | B::BATCH_TO_SPACE_ND => {
                let (blocks, margins) = (self.values(1)?, self.values(2)?);
                let (batches, sizes) = shape.split_first_mut()?;
                let tiles = count(&blocks).filter(|&tiles| tiles > 0)?;
                let to_batch = self.operator.builtin == B::SPACE_TO_BATCH_ND;
                *batches = if to_batch { *batches * tiles } else { *batches / tiles };
                for ((size, block), [a, b]) in
                    sizes.iter_mut().zip(blocks).zip(margins.as_chunks().0)
                {
                    *size = if to_batch { (*size + a + b) / block } else { *size * block - a - b };
                }
            }
            _ => return None,
        }
        Some(shape)
    }

    /// A window that slides over an image. Its options start with the padding and the strides, and
    /// have the width before the height.
    fn windowed(
        &self,
        filter: [i64; 2],
        dilations: Option<u8>,
        depth: Option<i64>,
    ) -> Option<Shape> {
        let [batches, height, width, channels] = self.dimensions(0)?;
        let along = |size: i64, filter: i64, nth: u8| {
            let dilation = dilations.map_or(1, |slot| self.operator.option(slot + nth, 1i32));
            let reach = if self.flag(0) { (filter - 1) * i64::from(dilation) } else { 0 };
            steps(size - reach, self.number(1 + nth))
        };
        let (height, width) = (along(height, filter[0], 1)?, along(width, filter[1], 0)?);
        Some(vec![batches, height, width, depth.unwrap_or(channels)])
    }

    fn reduced(&self, shape: &[i64], keeps_axes: bool) -> Option<Shape> {
        let axes = self.values(1)?;
        let is_reduced = |at| axes.iter().any(|&it| axis(it, shape.len()) == Some(at));
        let size = |at| if is_reduced(at) { keeps_axes.then_some(1) } else { Some(shape[at]) };
        Some((0..shape.len()).filter_map(size).collect())
    }

    fn reshaped(&self, input: &[i64]) -> Option<Shape> {
        let mut shape = if self.input(1).is_some_and(|sizes| sizes.len() == 1) {
            self.values(1)?
        } else {
            let stated = self.operator.stored().options().vector::<i32>(0);
            stated.iter().take(64).map(i64::from).collect()
        };
        if let Some(at) = shape.iter().position(|&size| size == -1) {
            shape[at] = 1;
            shape[at] = count(input)?.checked_div(count(&shape)?)?;
        }
        Some(shape)
    }

    fn range(&self) -> Option<i64> {
        let float = |position| {
            let tensor = self.graph.input(self.operator, position).filter(|it| it.is_constant())?;
            Vector::<f32>::new(&tensor.data).get(0)
        };
        if self.graph.input(self.operator, 0)?.element == TensorType::Float32 {
            return Some((((float(1)? - float(0)?) / float(2)?).ceil() as i32).into());
        }
        let (span, delta) = (self.value(1)? - self.value(0)?, self.value(2)?);
        steps(span * delta.signum(), delta.abs())
    }

    fn strided(&self, input: &[i64]) -> Option<Shape> {
        let [from_start, to_end, ellipsis, new_axis, shrink] =
            [0, 1, 2, 3, 4].map(|n| self.number(n));
        let (begins, ends, strides) = (self.values(1)?, self.values(2)?, self.values(3)?);
        let (entries, mut rest, mut shape) = (begins.len().min(16), input, Vec::new());
        for (entry, &begin) in begins.iter().enumerate().take(entries) {
            let has = |mask: i64| mask >> entry & 1 == 1;
            if has(ellipsis) {
                let later = (entry + 1..entries).filter(|later| new_axis >> later & 1 == 0).count();
                shape.extend(rest.split_off(..rest.len().saturating_sub(later))?);
            } else if has(new_axis) {
                shape.push(1);
            } else if let (&size, false) = (rest.split_off_first()?, has(shrink)) {
                let (stride, end) = (*strides.get(entry)?, *ends.get(entry)?);
                let (first, past) = if stride > 0 { (0, size) } else { (size - 1, -1) };
                let place = |at: i64| {
                    (if at < 0 { at + size } else { at }).clamp(first.min(past), first.max(past))
                };
                let begin = if has(from_start) { first } else { place(begin) };
                let end =
                    if has(to_end) { past } else { place(end + i64::from(self.flag(5)) * begin) };
                shape.push(steps((end - begin) * stride.signum(), stride.abs())?);
            }
        }
        Some([&shape, rest].concat())
    }

    fn parts(&self) -> Option<Vec<Shape>> {
        let parts = self.operator.outputs.len();
        let (mut shape, number) = match self.operator.builtin {
            B::SPLIT => (self.input(1)?, self.value(0)?),
            B::SPLIT_V => (self.input(0)?, self.value(2)?),
            _ => (self.input(0)?, self.number(1)),
        };
        let at = axis(number, shape.len())?;
        let whole = shape.remove(at);
        let sizes = match self.operator.builtin {
            B::SPLIT => vec![whole.checked_div(parts as i64)?; parts],
            B::SPLIT_V => self.values(1)?,
            _ => return Some(vec![shape; parts]),
        };
        let left_over = whole - sizes.iter().filter(|&&size| size != -1).sum::<i64>();
        let part = |size| {
            [&shape[..at], &[if size == -1 { left_over } else { size }], &shape[at..]].concat()
        };
        Some(sizes.into_iter().map(part).collect())
    }

    /// The corners, the classes, the scores and their count.
    fn detections(&self) -> Option<Vec<Shape>> {
        let options = self.operator.stored().custom_options().bytes();
        let number = |key| internals::custom_option(options, key).map(|it| i64::from(it as i32));
        let is_regular = number("use_regular_nms").is_some_and(|flag| flag != 0);
        let each = if is_regular { 1 } else { number("max_classes_per_detection")? };
        let places = number("max_detections")? * each;
        Some(vec![vec![1, places, 4], vec![1, places], vec![1, places], vec![1]])
    }
}
