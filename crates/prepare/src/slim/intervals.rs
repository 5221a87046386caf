//! Interval analysis: bounds on each channel of each `int8` tensor, that hold for every input.

use std::collections::{BTreeMap, HashMap};

use arenite::Builtin;

use super::graph::{Graph, Operator, Setting};
use super::lowered::Layer;

/// Stored values, from the least to the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Interval(pub i64, pub i64);

impl Interval {
    const INT8: Self = Self(-128, 127);

    fn including(self, value: i64) -> Self {
        Self(self.0.min(value), self.1.max(value))
    }

    pub(super) fn only_value(self) -> Option<i64> {
        (self.0 == self.1).then_some(self.0)
    }
}

/// For each tensor of which anything is known, a list whose repetition bounds its elements.
#[derive(Default)]
pub(super) struct Intervals(HashMap<usize, Vec<Interval>>);

impl Intervals {
    pub(super) fn of(graph: &Graph<'_>, layers: &BTreeMap<usize, Layer>) -> Self {
        let mut known = Self::default();
        for (index, operator) in graph.operators.iter().enumerate() {
            let found = match layers.get(&index) {
                Some(layer) => Some((layer.output, known.after_layer(graph, layer))),
                None => known.after_other(graph, operator),
            };
            known.0.extend(found);
        }
        known
    }

    /// Those of the values that each column of a layer multiplies: its inputs or padding, less the
    /// zero point.
    pub(super) fn factors(&self, graph: &Graph<'_>, layer: &Layer) -> Vec<Interval> {
        let (columns, zero) = (layer.columns(graph), layer.arithmetic().input_zero_point().into());
        let known = self.0.get(&layer.input).filter(|it| columns.is_multiple_of(it.len()));
        let inputs = known.map_or(&[Interval::INT8][..], |it| it).iter().cycle().take(columns);
        let pads = layer.pads();
        let padded = inputs.map(|&it| if pads { it.including(zero) } else { it });
        padded.map(|Interval(least, most)| Interval(least - zero, most - zero)).collect()
    }

    fn after_layer(&self, graph: &Graph<'_>, layer: &Layer) -> Vec<Interval> {
        let factors = self.factors(graph, layer);
        let biases = layer.biases(graph).into_iter().map(i64::from);
        let mut sums: Vec<_> = biases.map(|bias| Interval(bias, bias)).collect();
        for (filter, column, weight) in layer.terms(graph) {
            let (Interval(least, most), weight) = (factors[column], i64::from(weight));
            sums[filter].0 += (least * weight).min(most * weight);
            sums[filter].1 += (least * weight).max(most * weight);
        }
        let (arithmetic, constants) = (layer.arithmetic(), layer.constants(graph));
        let outputs = sums.into_iter().enumerate().map(|(filter, Interval(least, most))| {
            let (multiplier, clamp) =
                (constants.multiplier(&arithmetic, filter), arithmetic.clamp());
            // Rescaling keeps the order of sums, unless one wraps on the way.
            let output = |sum: i64| {
                let sum = i32::try_from(sum).ok()?;
                i32::try_from(i64::from(sum) << multiplier.shift().clamp(0, 31)).ok()?;
                Some(clamp.integer(multiplier.apply(sum), arithmetic.output_zero_point()))
            };
            let (least, most) = output(least).zip(output(most)).unwrap_or(clamp.integer_bounds());
            Interval(least.into(), most.into())
        });
        outputs.collect()
    }

    fn after_other(
        &self,
        graph: &Graph<'_>,
        operator: &Operator<'_>,
    ) -> Option<(usize, Vec<Interval>)> {
        /// Among the options of a pool.
        const ACTIVATION: u8 = 5;
        let (input, output) = carried_ends(graph, operator)?;
        let inputs = self.0.get(&input)?;
        let fits_pixels = graph.tensors[input].channels().is_multiple_of(inputs.len());
        let outputs = match (operator.builtin, operator.options.get(&ACTIVATION)) {
            (Builtin::RESHAPE | Builtin::SQUEEZE | Builtin::EXPAND_DIMS, _) => inputs.clone(),
            _ if !fits_pixels => return None,
            (Builtin::PAD, _) => {
                inputs.iter().map(|it| it.including(graph.tensors[output].zero_point())).collect()
            }
            (_, Some(&Setting::Scalar(activation))) if activation as u8 != 0 => return None,
            // A mean or a maximum lies among its values.
            _ => inputs.clone(),
        };
        Some((output, outputs))
    }
}

/// The input and the output of an operator that has no weights, and keeps each channel of `int8`
/// values to itself.
pub(super) fn carried_ends(graph: &Graph<'_>, operator: &Operator<'_>) -> Option<(usize, usize)> {
    let (input, output) = operator.ends()?;
    let (from, to) = (&graph.tensors[input], &graph.tensors[output]);
    let carries = match operator.builtin {
        Builtin::RESHAPE | Builtin::SQUEEZE | Builtin::EXPAND_DIMS => true,
        Builtin::AVERAGE_POOL_2D | Builtin::MAX_POOL_2D | Builtin::PAD => {
            from.channels() == to.channels()
        }
        _ => false,
    };
    (carries && from.is_int8_activation() && to.is_int8_activation()).then_some((input, output))
}
