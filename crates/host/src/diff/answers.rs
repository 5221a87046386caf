//! Running two models on the same inputs.

use std::path::PathBuf;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::files::{Conversion, Encoder, InputFiles};
use crate::{Frame, Interface, LoadedModel, Port, Reset, classes, values};

/// How two models' answers differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answers {
    /// How many each model ran.
    pub inferences: u64,
    /// Whether the inputs were seeded noise.
    pub noise: bool,
    /// In the models' order.
    pub outputs: Vec<OutputChange>,
}

/// How one output differs, in the real values that it stands for.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OutputChange {
    /// Its values, over all inferences.
    pub values: u64,
    /// Those that are not equal.
    pub different: u64,
    /// The largest difference. It is infinite, and null in JSON, where only one model gave NaN.
    pub largest_difference: f64,
    /// The inferences in which the highest value is at another place: a classifier's other answers.
    pub other_best: u64,
}

impl OutputChange {
    fn add(&mut self, old: &[f64], new: &[f64]) {
        self.values += old.len() as u64;
        for (old, new) in
            old.iter().zip(new).filter(|(old, new)| old != new && !(old.is_nan() && new.is_nan()))
        {
            self.different += 1;
            // `min` makes NaN infinite.
            self.largest_difference =
                self.largest_difference.max((old - new).abs().min(f64::INFINITY));
        }
        self.other_best += u64::from(classes::first(old) != classes::first(new));
    }
}

fn are_alike(old: &[Port], new: &[Port]) -> bool {
    let axes = |port: &Port| values::axes(&port.shape);
    old.iter().map(axes).eq(new.iter().map(axes))
}

/// Why two models' answers cannot be compared, if they cannot.
pub(super) fn obstacle(old: &Interface, new: &Interface, has_files: bool) -> Option<&'static str> {
    if !are_alike(&old.outputs, &new.outputs) {
        Some("the outputs differ in number or shape")
    } else if !are_alike(&old.inputs, &new.inputs) && !has_files {
        Some("the inputs differ in number or shape; pass pictures, which are scaled for each model")
    } else {
        None
    }
}

/// Files are read for `old`, and `new` gets the same real values. Only if the inputs' shapes differ
/// does each read them for itself.
pub(super) fn compare(
    old: &mut LoadedModel,
    new: &mut LoadedModel,
    paths: &[PathBuf],
    conversion: Conversion,
) -> Result<Answers> {
    // Noise is made for the quantized model, since floats can hold all that it can.
    let is_quantized =
        |model: &LoadedModel| model.interface().inputs.iter().any(|port| port.quantizer.is_some());
    let (lead, follower) =
        if paths.is_empty() && !is_quantized(old) { (new, old) } else { (old, new) };
    let (from, to) = (lead.interface().clone(), follower.interface().clone());
    let open = |model: &LoadedModel| InputFiles::open(paths, model.model(), conversion);
    let mut inputs = open(lead)?;
    let mut own_inputs =
        (!are_alike(&from.inputs, &to.inputs)).then(|| open(follower)).transpose()?;
    if own_inputs.as_ref().is_some_and(|own| own.count() != inputs.count()) {
        return Err(Error::UnlikeInputs {
            cause: "the files hold more inputs for one than for the other".into(),
        });
    }

    let mut encoders: Vec<_> = to.inputs.iter().map(Encoder::real).collect();
    let (mut second, mut outputs) =
        (Frame::new(&to)?, vec![OutputChange::default(); to.outputs.len()]);
    lead.run_files(&mut inputs, Reset::Never, None, |first, _| {
        if let Some(inputs) = &mut own_inputs {
            inputs.read(&mut second, &to)?;
        } else {
            for (position, encoder) in encoders.iter_mut().enumerate() {
                let ports = [&from.inputs[position], &to.inputs[position]];
                convert(&first.inputs[position], ports, encoder, &mut second.inputs[position])?;
                encoder.take_warning().inspect(|warning| (conversion.notify)(warning));
            }
        }
        follower.run(&mut second)?;
        for (position, change) in outputs.iter_mut().enumerate() {
            let reals = |interface: &Interface, frame: &Frame| {
                interface.outputs[position].reals(&frame.outputs[position])
            };
            change.add(&reals(&from, first), &reals(&to, &second));
        }
        Ok::<_, Error>(())
    })?;
    Ok(Answers { inferences: inputs.count(), noise: paths.is_empty(), outputs })
}

fn convert(
    bytes: &[u8],
    [from, to]: [&Port; 2],
    encoder: &mut Encoder,
    converted: &mut Vec<u8>,
) -> Result<()> {
    converted.clear();
    if (from.element_type, from.quantizer) == (to.element_type, to.quantizer) {
        converted.extend(bytes);
        return Ok(());
    }
    let outcome =
        from.reals(bytes).into_iter().try_for_each(|real| encoder.encode(real, converted));
    outcome.map_err(|cause| Error::UnlikeInputs { cause: cause.to_string() })
}
