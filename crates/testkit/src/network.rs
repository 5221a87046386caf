//! Seeded random networks, made to exercise streaming, skips, views and fusion.

use fastrand::Rng;

use crate::TensorType::{Int8, Uint8};
use crate::{Builtin, Graph, Id, Operator, Tensor};

/// Every activation has this quantization, so any two can be joined.
const SCALE: f32 = 0.05;
const ZERO_POINT: i64 = -3;

#[derive(Clone, Copy)]
struct Image {
    id: Id,
    /// Height, width and channels.
    shape: [i32; 3],
}

/// An int8 network over images, under construction.
#[derive(Debug)]
pub struct Network {
    graph: Graph,
    random: Rng,
}

impl Network {
    /// A file with one or two inputs, one to three outputs, and about `layers` layers.
    pub fn random(seed: u64, layers: usize) -> Vec<u8> {
        let mut network = Self { graph: Graph::new(), random: Rng::with_seed(seed) };
        let shape =
            [network.random.i32(1..40), network.random.i32(1..14), network.random.i32(1..9)];
        let inputs = if network.random.u8(..5) == 0 { 2 } else { 1 };
        let mut images: Vec<_> = (0..inputs).map(|_| network.input(shape)).collect();
        for _ in 0..layers {
            let back =
                if network.random.u8(..4) == 0 { network.random.usize(..images.len()) } else { 0 };
            let image = network.layer(images[images.len() - 1 - back], &images, false);
            images.push(image);
        }
        network.graph.mark_output(images[images.len() - 1].id);
        for _ in 0..network.random.usize(..5).saturating_sub(2) {
            network.graph.mark_output(images[network.random.usize(..images.len())].id);
        }
        network.graph.build()
    }

    /// A file that listens to a long signal, and the values in one row of its input. It has about
    /// `layers` convolutions, pools and skips, and half the time a dense head.
    pub fn listener(seed: u64, layers: usize) -> (Vec<u8>, usize) {
        let mut network = Self { graph: Graph::new(), random: Rng::with_seed(seed) };
        let shape =
            [network.random.i32(24..64), network.random.i32(5..8), network.random.i32(1..4)];
        let mut images = vec![network.input(shape)];
        for _ in 0..layers {
            images.push(network.layer(images[images.len() - 1], &images, true));
        }
        let mut last = images[layers];
        if network.random.bool() {
            last = network.dense(last, 5);
        }
        network.graph.mark_output(last.id);
        (network.graph.build(), (shape[1] * shape[2]) as usize)
    }

    /// A file of `blocks` residual blocks, each of three operators.
    pub fn residual(blocks: usize) -> Vec<u8> {
        let mut network = Self { graph: Graph::new(), random: Rng::with_seed(0) };
        let mut image = network.input([16, 4, 4]);
        for _ in 0..blocks {
            let wide = network.convolve(image, 8, [1, 1, 1], false);
            let narrow = network.convolve(wide, 4, [3, 1, 1], false);
            image = network.add(Builtin::ADD, &[image.id, narrow.id], image.shape, &[]);
        }
        network.graph.mark_output(image.id);
        network.graph.build()
    }

    /// A file of `layers` layers, of which one in `period` adds any earlier image to the last.
    /// With a period above the number of layers, it is a chain of convolutions.
    pub fn skipping(layers: usize, period: usize) -> Vec<u8> {
        let mut network = Self { graph: Graph::new(), random: Rng::with_seed(0) };
        let mut images = vec![network.input([16, 4, 4])];
        for layer in 1..=layers {
            let (last, any) = (images[layer - 1], images[network.random.usize(..layer)]);
            let kernel = 1 + 2 * (layer % 2) as i32;
            images.push(match layer % period {
                0 => network.add(Builtin::ADD, &[any.id, last.id], last.shape, &[]),
                _ => network.convolve(last, 4, [kernel, 1, 1], false),
            });
        }
        network.graph.mark_output(images[layers].id);
        network.graph.build()
    }

    /// A file of one 3 × 3 convolution, over an image of this height, width and depth.
    pub fn convolution(shape: [i32; 3], filters: i32) -> Vec<u8> {
        let mut network = Self { graph: Graph::new(), random: Rng::with_seed(0) };
        let input = network.input(shape);
        let output = network.convolve(input, filters, [3, 1, 1], false);
        network.graph.mark_output(output.id);
        network.graph.build()
    }

    /// A file that ends as a detector does: three heads of boxes with six values each, at strides
    /// of 1, 2 and 4, are concatenated and then quantized to `uint8`.
    pub fn detector(side: i32) -> Vec<u8> {
        let mut network = Self { graph: Graph::new(), random: Rng::with_seed(0) };
        let (mut image, mut heads, mut boxes) = (network.input([side, side, 3]), Vec::new(), 0);
        for stride in [1, 2, 2] {
            image = network.convolve(image, 4, [3, stride, 1], false);
            let head = network.convolve(image, 18, [1, 1, 1], false);
            let count = 3 * head.shape[0] * head.shape[1];
            let shape = network.list(&[1, 1, count, 6]);
            heads.push(network.add(Builtin::RESHAPE, &[head.id, shape], [1, count, 6], &[]).id);
            boxes += count;
        }
        let all = network.add(Builtin::CONCATENATION, &heads, [1, boxes, 6], &[(0, 2)]);
        let output = Tensor::new(Uint8, &[1, 1, boxes, 6]).quantized(SCALE, ZERO_POINT + 128);
        let output = network.graph.output(output);
        network.graph.operator(Operator::new(Builtin::QUANTIZE, &[all.id], &[output]));
        network.graph.build()
    }

    fn activation([height, width, channels]: [i32; 3]) -> Tensor {
        Tensor::new(Int8, &[1, height, width, channels]).quantized(SCALE, ZERO_POINT)
    }

    fn input(&mut self, shape: [i32; 3]) -> Image {
        Image { id: self.graph.input(Self::activation(shape)), shape }
    }

    fn add(
        &mut self,
        builtin: Builtin,
        inputs: &[Id],
        shape: [i32; 3],
        options: &[(u8, i32)],
    ) -> Image {
        let id = self.graph.tensor(Self::activation(shape));
        // Little-endian, so an `int` serves for the fields that are a byte.
        let operator = options
            .iter()
            .fold(Operator::new(builtin, inputs, &[id]), |operator, &(slot, value)| {
                operator.option(slot, value)
            });
        self.graph.operator(operator);
        Image { id, shape }
    }

    fn list(&mut self, values: &[i32]) -> Id {
        self.graph.tensor(Tensor::list(values))
    }

    /// Weights and a bias for `channels` outputs, scaled so that the outputs stay lively.
    fn weights(&mut self, shape: &[i32], axis: usize) -> [Id; 2] {
        let (count, channels) = (shape.iter().product::<i32>(), shape[axis]);
        let values: Vec<_> = (0..count).map(|_| self.random.i8(-127..)).collect();
        let gain = 1.0 / (70.0 * ((count / channels) as f32).sqrt());
        let scales: Vec<_> =
            (0..channels).map(|_| gain * (0.7 + 0.6 * self.random.f32())).collect();
        let bias: Vec<_> = (0..channels).map(|_| self.random.i32(-900..900)).collect();
        let bias_scales: Vec<_> = scales.iter().map(|scale| scale * SCALE).collect();
        let weights =
            self.graph.tensor(Tensor::constant(shape, &values).per_channel(&scales, axis as i32));
        [weights, self.graph.tensor(Tensor::list(&bias).per_channel(&bias_scales, 0))]
    }

    /// The output's height and width, and the schema's code for the padding.
    fn slide(image: Image, extent: i32, stride: i32, valid: bool) -> ([i32; 2], i32) {
        let valid = valid && image.shape[0] >= extent && image.shape[1] >= extent;
        let size = |size: i32| (size - if valid { extent } else { 1 }) / stride + 1;
        ([size(image.shape[0]), size(image.shape[1])], valid.into())
    }

    /// With 0 channels, a depthwise convolution.
    fn convolve(
        &mut self,
        image: Image,
        channels: i32,
        [kernel, stride, dilation]: [i32; 3],
        valid: bool,
    ) -> Image {
        let ([height, width], padding) =
            Self::slide(image, (kernel - 1) * dilation + 1, stride, valid);
        let depth = image.shape[2];
        if channels == 0 {
            let [weights, bias] = self.weights(&[1, kernel, kernel, depth], 3);
            let options =
                [(0, padding), (1, stride), (2, stride), (3, 1), (5, dilation), (6, dilation)];
            self.add(
                Builtin::DEPTHWISE_CONV_2D,
                &[image.id, weights, bias],
                [height, width, depth],
                &options,
            )
        } else {
            let [weights, bias] = self.weights(&[channels, kernel, kernel, depth], 0);
            let options = [(0, padding), (1, stride), (2, stride), (4, dilation), (5, dilation)];
            self.add(
                Builtin::CONV_2D,
                &[image.id, weights, bias],
                [height, width, channels],
                &options,
            )
        }
    }

    fn dense(&mut self, image: Image, units: i32) -> Image {
        let [weights, bias] = self.weights(&[units, image.shape.iter().product()], 0);
        self.add(Builtin::FULLY_CONNECTED, &[image.id, weights, bias], [1, 1, units], &[])
    }

    /// A layer of any kind, or with `is_local` one whose rows each read a few neighbouring rows.
    fn layer(&mut self, image: Image, earlier: &[Image], is_local: bool) -> Image {
        let [height, width, channels] = image.shape;
        let (kernel, stride) = (self.random.i32(1..6), 1 + self.random.i32(0..8) / 6);
        let (valid, dilation) = (self.random.u8(..4) == 0, 1 + self.random.i32(0..6) / 5);
        let new_channels =
            if self.random.bool() { channels.min(24) } else { self.random.i32(1..20) };
        let partner = |random: &mut Rng, axes: &[usize]| {
            let alike: Vec<_> = earlier
                .iter()
                .filter(|other| axes.iter().all(|&axis| other.shape[axis] == image.shape[axis]))
                .collect();
            *alike[random.usize(..alike.len())]
        };
        let is_small = height * width * channels < 4000;
        match self.random.u8(..24) {
            15..21 if is_local => {
                self.convolve(image, new_channels, [kernel, stride, dilation], valid)
            }
            0..4 => self.convolve(image, 0, [kernel, stride, dilation], valid),
            4..6 => {
                let ([height, width], padding) = Self::slide(image, kernel, stride, valid);
                let pool = if self.random.bool() {
                    Builtin::MAX_POOL_2D
                } else {
                    Builtin::AVERAGE_POOL_2D
                };
                self.add(
                    pool,
                    &[image.id],
                    [height, width, channels],
                    &[(0, padding), (1, stride), (2, stride), (3, kernel), (4, kernel)],
                )
            }
            6..10 => {
                let other = partner(&mut self.random, &[0, 1, 2]);
                self.add(Builtin::ADD, &[other.id, image.id], image.shape, &[])
            }
            10 => self.swish(image),
            11 => self.add(Builtin::RELU, &[image.id], image.shape, &[]),
            12 | 13 if is_small => {
                let (axis, others) =
                    if self.random.u8(..4) == 0 { (0, [1, 2]) } else { (2, [0, 1]) };
                let (other, mut shape) = (partner(&mut self.random, &others), image.shape);
                shape[axis] += other.shape[axis];
                self.add(
                    Builtin::CONCATENATION,
                    &[image.id, other.id],
                    shape,
                    &[(0, axis as i32 + 1)],
                )
            }
            14 => {
                let [top, bottom, left, right] = [(); 4].map(|()| self.random.i32(0..3));
                let sizes = self
                    .graph
                    .tensor(Tensor::constant(&[4, 2], &[0, 0, top, bottom, left, right, 0, 0]));
                let padded = self.add(
                    Builtin::PAD,
                    &[image.id, sizes],
                    [height + top + bottom, width + left + right, channels],
                    &[],
                );
                self.convolve(padded, new_channels, [3, stride, 1], true)
            }
            15 if is_small => {
                let size = self.list(&[2 * height, 2 * width]);
                let resize = if self.random.bool() {
                    Builtin::RESIZE_BILINEAR
                } else {
                    Builtin::RESIZE_NEAREST_NEIGHBOR
                };
                self.add(resize, &[image.id, size], [2 * height, 2 * width, channels], &[])
            }
            16 => {
                let (top, first) = (self.random.i32(0..height) / 3, self.random.i32(0..channels));
                let shape = [
                    self.random.i32((height - top + 1) / 2..=height - top),
                    width,
                    channels - first,
                ];
                let inputs = [
                    image.id,
                    self.list(&[0, top, 0, first]),
                    self.list(&[1, shape[0], shape[1], shape[2]]),
                ];
                self.add(Builtin::SLICE, &inputs, shape, &[])
            }
            17 => {
                let shape = self.list(&[1, width, height, channels]);
                self.add(Builtin::RESHAPE, &[image.id, shape], [width, height, channels], &[])
            }
            20 => {
                let order = [[1, 0, 2], [2, 0, 1], [1, 2, 0], [0, 2, 1]][self.random.usize(..4)];
                let axes = self.list(&[0, order[0] + 1, order[1] + 1, order[2] + 1]);
                self.add(
                    Builtin::TRANSPOSE,
                    &[image.id, axes],
                    order.map(|axis| image.shape[axis as usize]),
                    &[],
                )
            }
            18 => {
                let axes = self.list(&[1, 2]);
                let mean = self.add(Builtin::MEAN, &[image.id, axes], [1, 1, channels], &[(0, 1)]);
                if self.random.bool() {
                    mean
                } else {
                    self.add(Builtin::ADD, &[image.id, mean.id], image.shape, &[])
                }
            }
            19 if self.random.u8(..3) == 0 => self.dense(image, new_channels),
            _ => self.convolve(image, new_channels, [kernel.min(3), stride, dilation], valid),
        }
    }

    fn swish(&mut self, image: Image) -> Image {
        let gate = self.graph.tensor(Self::activation(image.shape).quantized(1.0 / 256.0, -128));
        self.graph.operator(Operator::new(Builtin::LOGISTIC, &[image.id], &[gate]));
        self.add(Builtin::MUL, &[image.id, gate], image.shape, &[])
    }
}
