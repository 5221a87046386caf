//! A short way to describe a model of one operator.

use super::Case;
use crate::TensorType::{self, Bool, Float32, Int4, Int8, Int16, Int32, Int64, Uint8};
use crate::{ABSENT, Builtin, Element, Graph, Id, Operator, Tensor, Value, bytes_of, values_of};

#[derive(Clone, Debug, PartialEq)]
enum Source {
    Input,
    Random,
    Given(Vec<u8>),
    Variable,
    Absent,
}

/// One tensor of a [`Recipe`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Spec {
    element: TensorType,
    shape: Vec<i32>,
    source: Source,
    scales: Vec<f32>,
    zero_point: i64,
    axis: i32,
    /// The least and greatest stored value to draw.
    range: (f64, f64),
}

/// An input or output. A quantized one covers about -6 to 6.
pub fn tensor(element: TensorType, shape: &[i32]) -> Spec {
    let (scale, zero_point, range) = match element {
        Int8 | Int4 => (Some(0.047), -3, (-128.0, 127.0)),
        Uint8 => (Some(0.047), 125, (0.0, 255.0)),
        Int16 => (Some(0.000_19), 0, (-32768.0, 32767.0)),
        Float32 => (None, 0, (-6.0, 6.0)),
        Bool => (None, 0, (0.0, 1.0)),
        _ => (None, 0, (-100.0, 100.0)),
    };
    let (shape, scales) = (shape.to_vec(), scale.into_iter().collect());
    Spec { element, shape, source: Source::Input, scales, zero_point, axis: 0, range }
}

/// A constant with seeded values.
pub fn random(element: TensorType, shape: &[i32]) -> Spec {
    Spec { source: Source::Random, ..tensor(element, shape) }
}

/// A constant with these values.
pub fn constant<T: Element>(shape: &[i32], values: &[T]) -> Spec {
    Spec { source: Source::Given(bytes_of(values)), ..tensor(T::TYPE, shape) }
}

/// A constant list of `int32`.
pub fn list(values: &[i32]) -> Spec {
    constant(&[values.len() as i32], values)
}

/// An optional input that is left out.
pub fn absent() -> Spec {
    Spec { source: Source::Absent, ..tensor(Float32, &[]) }
}

impl Spec {
    /// Sets the scale and zero point, unless it holds floats or flags.
    pub fn quantized(self, scale: f32, zero_point: i64) -> Self {
        match self.element {
            Float32 | Bool => self,
            _ => Self { scales: vec![scale], zero_point, ..self },
        }
    }

    /// Multiplies the scale, if it has one, and moves an 8-bit zero point.
    pub fn wider(mut self, factor: f32) -> Self {
        self.scales.iter_mut().for_each(|scale| *scale *= factor);
        self.zero_point += if self.element.bits() == 8 { 8 } else { 0 };
        self
    }

    /// Gives each index of `axis` a scale of its own, near the present one.
    pub fn per_channel(self, axis: i32) -> Self {
        let factors = (0..self.shape[axis as usize]).map(|channel| 1.0 + channel as f32 / 16.0);
        let scales = factors.filter_map(|factor| Some(self.scales.first()? * factor)).collect();
        Self { scales, axis, ..self }
    }

    /// Takes its scale away, for operators on plain integers.
    pub fn plain(self) -> Self {
        Self { scales: Vec::new(), ..self }
    }

    /// Limits the stored values that are drawn.
    pub fn within(self, least: f64, greatest: f64) -> Self {
        Self { range: (least, greatest), ..self }
    }

    /// Reads the bits of an `int16` constant as `float16`.
    pub fn as_float16(self) -> Self {
        Self { element: TensorType::Float16, scales: Vec::new(), ..self }
    }

    /// Makes it state that lasts from one inference to the next.
    pub fn variable(self) -> Self {
        Self { source: Source::Variable, ..self }
    }

    /// An input of 256 bytes gets every value once.
    fn draw(&self, seed: &mut u64) -> Vec<u8> {
        let count = self.shape.iter().product::<i32>() as usize;
        if count == 256 && self.range == (-128.0, 127.0) {
            return (0..=255).collect();
        }
        let (least, greatest) = self.range;
        let values = (0..if self.element == Int4 { count.div_ceil(2) } else { count }).map(|_| {
            // Recorded answers depend on this sequence, so it cannot be a library's.
            *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let fraction = (*seed >> 40) as f64 / f64::from(1 << 24);
            match self.element {
                Float32 => i64::from(((least + fraction * (greatest - least)) as f32).to_bits()),
                _ => (least + fraction * (greatest - least + 1.0)).floor() as i64,
            }
        });
        let width = self.element.bits().div_ceil(8);
        values.flat_map(|value| value.to_le_bytes().into_iter().take(width)).collect()
    }

    pub(super) fn describe(&self) -> Tensor {
        let tensor = Tensor::new(self.element, &self.shape);
        match self.scales.len() {
            0 => tensor,
            count => tensor.quantization(&self.scales, &vec![self.zero_point; count], self.axis),
        }
    }

    fn add_to(&self, graph: &mut Graph, seed: &mut u64) -> Id {
        match &self.source {
            Source::Input => graph.input(self.describe()),
            Source::Random => graph.tensor(self.describe().data(&self.draw(seed))),
            Source::Given(bytes) => graph.tensor(self.describe().data(bytes)),
            Source::Variable => graph.tensor(self.describe().variable()),
            Source::Absent => ABSENT,
        }
    }
}

/// The inputs of `count` inferences.
pub(super) fn steps(specs: &[Spec], count: usize, seed: &mut u64) -> Vec<Vec<Vec<u8>>> {
    let inputs = || specs.iter().filter(|spec| spec.source == Source::Input);
    (0..count).map(|_| inputs().map(|spec| spec.draw(seed)).collect()).collect()
}

/// A model of one operator.
#[derive(Clone, Debug)]
#[must_use]
pub struct Recipe {
    builtin: Builtin,
    custom: Option<(&'static str, Vec<u8>)>,
    inputs: Vec<Spec>,
    outputs: Vec<Spec>,
    options: Vec<(u8, Value)>,
    steps: usize,
}

/// A builtin operator with one output.
pub fn op(builtin: Builtin, inputs: impl Into<Vec<Spec>>, output: Spec) -> Recipe {
    let (inputs, outputs) = (inputs.into(), vec![output]);
    Recipe { builtin, custom: None, inputs, outputs, options: Vec::new(), steps: 1 }
}

/// A custom operator whose options are a FlexBuffer map of numbers.
pub fn custom(
    name: &'static str,
    options: &[(&str, f32)],
    inputs: impl Into<Vec<Spec>>,
    output: Spec,
) -> Recipe {
    let mut builder = flexbuffers::Builder::default();
    let mut map = builder.start_map();
    for &(key, value) in options {
        if value.fract() == 0.0 { map.push(key, value as i32) } else { map.push(key, value) }
    }
    map.end_map();
    Recipe { custom: Some((name, builder.take_buffer())), ..op(Builtin::CUSTOM, inputs, output) }
}

impl Recipe {
    /// As [`Operator::option`].
    pub fn option(mut self, slot: u8, value: impl Into<Value>) -> Self {
        self.options.push((slot, value.into()));
        self
    }

    /// Adds an output.
    pub fn also(mut self, output: Spec) -> Self {
        self.outputs.push(output);
        self
    }

    /// Sets the number of inferences, for an operator with state.
    pub fn steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    /// With `to` for each size of `from`, also in lists, and no inferences. `None` if there is none.
    pub(super) fn resized(mut self, from: i32, to: i32) -> Option<Self> {
        let replace = |size: &mut i32| *size = if *size == from { to } else { *size };
        let mut found = false;
        for spec in self.inputs.iter_mut().chain(&mut self.outputs) {
            match &mut spec.source {
                Source::Given(bytes) if spec.element == Int32 => {
                    let mut sizes = values_of(bytes);
                    // Smaller numbers may be axes.
                    sizes.iter_mut().filter(|_| from > 3).for_each(replace);
                    *bytes = bytes_of(&sizes);
                }
                Source::Given(_) => {}
                source => {
                    found |= spec.shape.contains(&from);
                    spec.shape.iter_mut().for_each(replace);
                    if *source == Source::Random && to > 100 {
                        *source = Source::Input;
                    }
                }
            }
        }
        found.then_some(self.steps(0))
    }

    /// Draws its constants and inputs.
    pub fn build(&self) -> Case {
        let (mut graph, mut seed) = (Graph::new(), self.builtin.code() as u64 + 1);
        let inputs: Vec<_> =
            self.inputs.iter().map(|spec| spec.add_to(&mut graph, &mut seed)).collect();
        let outputs: Vec<_> =
            self.outputs.iter().map(|spec| graph.output(spec.describe())).collect();
        let operator = match &self.custom {
            Some((name, options)) => Operator::custom(name, options, &inputs, &outputs),
            None => Operator::new(self.builtin, &inputs, &outputs),
        };
        let options = self.options.iter().cloned();
        graph.operator(
            options.fold(operator, |operator, (slot, value)| operator.option(slot, value)),
        );
        Case::new(graph.build(), steps(&self.inputs, self.steps, &mut seed))
    }
}

/// The types that most operators have.
pub(super) const USUAL: [TensorType; 3] = [Int8, Int16, Float32];

/// The type of the bias that goes with activations of `element`.
pub(super) fn bias_type(element: TensorType) -> TensorType {
    match element {
        Int8 => Int32,
        Int16 => Int64,
        _ => element,
    }
}
