//! One layer of the self-test, on a backend and on the reference.

use super::operands::{buffers, make_biases, make_floats, make_scales};
use super::outcome::{SelfTestError, SelfTestTiming};
use crate::{
    AddJob, AddSpec, Arithmetic, Axis, Backend, Budget, Clamp, Constants, ConvJob, ConvSpec,
};
use crate::{DenseJob, DenseSpec, Fault, Layer, PoolJob, PoolSpec, Precision, Reference};
use crate::{Rows, RowsMut};

/// The bytes after an output, which must stay as they are.
const GUARD: usize = 16;

/// A square filter over a square image, with padding.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    pub size: u32,
    pub filter: u16,
    pub stride: u16,
}

/// With the channels of the input and the output, or the number of values.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shape {
    Conv(Window, [u16; 2]),
    Depthwise(Window, [u16; 2]),
    Dense { rows: u32, depth: u32, units: u32 },
    MaxPool(Window, u16),
    AveragePool(Window, u16),
    Add(usize),
    Lookup(usize),
}

enum Spec {
    Conv(ConvSpec),
    Depthwise(ConvSpec),
    Dense(DenseSpec),
    MaxPool(PoolSpec),
    AveragePool(PoolSpec),
    Add(AddSpec),
    Lookup,
}

pub(super) struct Trial {
    spec: Spec,
    precision: Precision,
    /// The rows, and the values in each: of the input, and of the output.
    sides: [(usize, usize); 2],
}

impl Trial {
    pub(super) fn new(precision: Precision, shape: Shape) -> Self {
        let bytes = precision.value_bytes();
        let [from, to, other] = if bytes == 1 { [-7, 11, 40] } else { [0; 3] };
        let clamp = if bytes == 1 { Clamp::new(-100, 120) } else { Clamp::NONE };
        let arithmetic = Arithmetic::new(precision, true)
            .with_clamp(clamp)
            .with_input(1.0, from)
            .with_output(1.0, to);
        let image = |Window { size, filter, stride }, [inputs, outputs]: [u16; 2]| {
            let axis = Axis::same(size, filter, stride);
            let side = |size: usize, channels: u16| (size, size * usize::from(channels));
            (axis, [side(axis.input(), inputs), side(axis.output(), outputs)])
        };
        let (spec, sides) = match shape {
            Shape::Conv(window, channels) => {
                let (axis, sides) = image(window, channels);
                (Spec::Conv(ConvSpec::new(axis, axis, channels, arithmetic)), sides)
            }
            Shape::Depthwise(window, channels) => {
                let (axis, sides) = image(window, channels);
                let spec = ConvSpec::new(axis, axis, channels, arithmetic);
                (Spec::Depthwise(spec.grouped(channels[0])), sides)
            }
            Shape::Dense { rows, depth, units } => (
                Spec::Dense(DenseSpec::new(rows, depth, units, arithmetic)),
                [depth, units].map(|len| (rows as usize, len as usize)),
            ),
            Shape::MaxPool(window, channels) | Shape::AveragePool(window, channels) => {
                let (axis, sides) = image(window, [channels; 2]);
                let kind = if matches!(shape, Shape::MaxPool(..)) {
                    Spec::MaxPool
                } else {
                    Spec::AveragePool
                };
                (kind(PoolSpec::new(axis, axis, channels.into(), clamp)), sides)
            }
            Shape::Add(len) => {
                let zero_points = [from, other, to].map(Into::into);
                let spec = AddSpec::add(bytes, [0.31, 0.47, 0.59], zero_points, clamp);
                (Spec::Add(spec), [(1, len); 2])
            }
            Shape::Lookup(len) => (Spec::Lookup, [(1, 256), (1, len)]),
        };
        Self { spec, precision, sides }
    }

    fn layer(&self) -> Option<Layer<'_>> {
        match &self.spec {
            Spec::Conv(spec) => Some(Layer::Conv(spec)),
            Spec::Depthwise(spec) => Some(Layer::Depthwise(spec)),
            Spec::Dense(spec) => Some(Layer::Dense(spec)),
            _ => None,
        }
    }

    pub(super) fn compare(
        &self,
        backend: &dyn Backend,
        budget: Budget,
        memory: &mut [u8],
        is_aligned: bool,
        clock: &mut dyn FnMut() -> u32,
    ) -> Result<SelfTestTiming, SelfTestError> {
        let (layer, bytes) = (self.layer(), self.precision.value_bytes());
        let needs = layer.map(|layer| backend.needs(layer, budget)).unwrap_or_default();
        let (channels, depth) = layer.map_or((0, 1), |layer| (layer.channels(), layer.depth()));
        let (weight, bias, scale) = match self.precision {
            Precision::Float32 => (4, 4, 0),
            Precision::Int16 => (1, 8, 4),
            _ => (1, 4, 4),
        };
        let [input, output] = self.sides.map(|(rows, values)| rows * values * bytes);
        let lens = [
            input,
            channels * depth * weight,
            channels * bias,
            channels * scale,
            needs.derived,
            needs.scratch,
            output + GUARD,
            output + GUARD,
        ];
        let [input, weights, biases, scales, derived, scratch, got, expected] =
            buffers(memory, lens, is_aligned)?;
        if self.precision == Precision::Float32 {
            [&mut *input, weights, biases].into_iter().for_each(make_floats);
        } else {
            make_biases(biases, bias);
            make_scales(scales, depth);
        }
        expected.copy_from_slice(got);
        let constants = Constants::new(weights, biases, scales);
        layer.map_or(Ok(()), |layer| backend.derive(layer, constants, derived))?;

        let mut time = |backend: &dyn Backend, buffer: &mut [u8]| {
            let start = clock();
            self.run(backend, constants, derived, input, &mut buffer[..output], scratch)?;
            Ok::<_, Fault>(clock().wrapping_sub(start))
        };
        let timing =
            SelfTestTiming { backend: time(backend, got)?, reference: time(&Reference, expected)? };
        match got.iter().zip(&*expected).enumerate().find(|(_, (got, expected))| got != expected) {
            Some((offset, (&got, &expected))) => {
                Err(SelfTestError::Differs { offset, got, expected, is_aligned })
            }
            None => Ok(timing),
        }
    }

    fn run(
        &self,
        backend: &dyn Backend,
        constants: Constants<'_>,
        derived: &[u8],
        input: &[u8],
        output: &mut [u8],
        scratch: &mut [u8],
    ) -> Result<(), Fault> {
        let bytes = self.precision.value_bytes();
        let [from, to] = self.sides.map(|(rows, _)| rows);
        match &self.spec {
            Spec::Conv(spec) | Spec::Depthwise(spec) => {
                let (input, output) = (Rows::whole(input, from), RowsMut::whole(output, to));
                let job = ConvJob::new(spec, constants, derived, input, output, scratch);
                match (&self.spec, bytes) {
                    (Spec::Conv(_), 1) => backend.conv_int8(job),
                    (Spec::Conv(_), 2) => backend.conv_int16(job),
                    (Spec::Conv(_), _) => backend.conv_float(job),
                    (_, 1) => backend.depthwise_int8(job),
                    (_, 2) => backend.depthwise_int16(job),
                    _ => backend.depthwise_float(job),
                }
            }
            Spec::Dense(spec) => {
                let job = DenseJob::new(spec, constants, derived, input, output, scratch);
                match bytes {
                    1 => backend.dense_int8(job),
                    2 => backend.dense_int16(job),
                    _ => backend.dense_float(job),
                }
            }
            Spec::MaxPool(spec) | Spec::AveragePool(spec) => {
                let job = PoolJob::new(spec, Rows::whole(input, from), RowsMut::whole(output, to));
                match (&self.spec, bytes) {
                    (Spec::MaxPool(_), 1) => backend.max_pool_int8(job),
                    (Spec::MaxPool(_), _) => backend.max_pool_int16(job),
                    (_, 1) => backend.average_pool_int8(job),
                    _ => backend.average_pool_int16(job),
                }
            }
            Spec::Add(spec) => {
                // The second operand is the output's own noise, as in a residual connection.
                let job = AddJob::new(spec, Some(input), None, output);
                if bytes == 1 { backend.add_int8(job) } else { backend.add_int16(job) }
            }
            Spec::Lookup => {
                backend.lookup(input.try_into().or(Err(Fault::Shape))?, output);
                Ok(())
            }
        }
    }
}
