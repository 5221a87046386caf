//! Examples with their true classes, and running them.

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use arenite::Model;

use super::classifier::Classifier;
use super::evaluation::Evaluation;
use super::truth::{self, Classes};
use super::{archive, folder};
use crate::error::{Error, FileError, Result};
use crate::files::npy::NpyReader;
use crate::files::{Conversion, Format, InputFiles};
use crate::{LoadedModel, Reset};

/// Where a dataset is.
#[derive(Clone, Debug, Default)]
pub struct Data {
    /// A folder with one for each class, a `.npz` file, or any sequence of inputs.
    pub path: PathBuf,
    /// For such a sequence: an array or a table with the class of each input. A table of inputs may
    /// have them in a column of its own.
    pub truth: Option<PathBuf>,
    /// For a `.npz` file: the names of the inputs and of their classes, unless those are plain.
    pub arrays: Option<[String; 2]>,
    /// The names of the classes in the model's order, or none.
    pub labels: Vec<String>,
}

#[derive(Debug)]
enum Truth {
    OfEachFile(Vec<usize>),
    OfEachInference(Vec<usize>),
}

/// Inputs for a classifier, each with its true class. They are read as they run.
#[derive(Debug)]
pub struct Dataset {
    classifier: Classifier,
    inputs: InputFiles,
    truth: Truth,
    labels: Vec<String>,
}

impl Dataset {
    /// Opens the data for the `classifier` that `model` is.
    ///
    /// # Errors
    /// If it cannot be read, does not fit the model, or leaves a class in doubt.
    pub fn open(
        data: &Data,
        model: Model<'_>,
        classifier: Classifier,
        conversion: Conversion,
    ) -> Result<Self> {
        let Data { path, truth, arrays, labels } = data;
        let conversion = Conversion { is_dataset: true, ..conversion };
        let (classes, mut labels) =
            (Classes { count: classifier.classes(), labels }, labels.clone());
        let refusal = |path: &Path, cause| Error::Dataset { path: path.into(), cause };
        let wrong = |cause: &str| Err(refusal(path, FileError::contents(cause)));
        if !labels.is_empty() && labels.len() != classes.count {
            return wrong("the labels are not as many as the model's classes; give one for each");
        }
        let is_archive = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("npz"));

        let (inputs, truth) = match (truth, path.is_dir(), is_archive) {
            _ if arrays.is_some() && !is_archive => {
                return wrong("it is no .npz file; leave --arrays out");
            }
            (None, true, _) => {
                let folder = folder::list(path, classes, conversion.format, conversion.notify);
                let folder = folder.map_err(|cause| refusal(path, cause))?;
                labels = folder.labels.unwrap_or(labels);
                (
                    InputFiles::open(&folder.files, model, conversion)?,
                    Truth::OfEachFile(folder.truth),
                )
            }
            (None, false, true) => {
                let opened = archive::open(path, arrays.as_ref(), conversion.notify);
                let [inputs, truth] = opened.map_err(|cause| refusal(path, cause))?;
                let inputs = InputFiles::of_array(inputs, &classifier.input, conversion)?;
                let truth = truth::from_array(truth, classes, inputs.count());
                (inputs, Truth::OfEachInference(truth.map_err(|cause| refusal(path, cause))?))
            }
            (truth, false, false) => {
                let inputs = InputFiles::open(std::slice::from_ref(path), model, conversion)?;
                let is_table =
                    conversion.format.or_else(|| Format::of_name(path)) == Some(Format::Table);
                let is_its_own = |path: &&PathBuf| is_table && truth::has_class_column(path);
                let Some(file) = truth.as_ref().or(Some(path).filter(is_its_own)) else {
                    return wrong(
                        "it has no classes; give them with --truth, or in a column \"label\"",
                    );
                };
                let truth = match Format::of_name(file) {
                    Some(Format::Npy) => {
                        truth::from_array(NpyReader::open(file)?, classes, inputs.count())
                    }
                    _ => File::open(file)
                        .map_err(Into::into)
                        .and_then(|file| truth::from_table(file, classes, inputs.count())),
                };
                (inputs, Truth::OfEachInference(truth.map_err(|cause| refusal(file, cause))?))
            }
            (Some(_), ..) => return wrong("it has its own classes; leave --truth out"),
        };
        if inputs.count() == 0 {
            return wrong("it has no examples; save some");
        }
        if labels.is_empty() {
            labels = (0..classes.count).map(|class| class.to_string()).collect();
        }
        Ok(Self { classifier, inputs, truth, labels })
    }

    /// How many examples it has.
    pub fn examples(&self) -> u64 {
        self.inputs.count()
    }

    /// Runs each example from a fresh state, and calls `progress` after it. The best `k` classes
    /// count for [`Evaluation::top_k`].
    ///
    /// # Errors
    /// If a file or an inference fails.
    pub fn evaluate(
        self,
        model: &mut LoadedModel,
        k: usize,
        threads: Option<NonZeroUsize>,
        mut progress: impl FnMut(),
    ) -> Result<Evaluation> {
        let Self { classifier, mut inputs, truth, labels } = self;
        let (mut confusion, mut among_best) = (vec![vec![0; labels.len()]; labels.len()], 0);
        model.run_files(&mut inputs, Reset::EachInference, threads, |frame, origin| {
            let truth = match &truth {
                Truth::OfEachFile(classes) => classes[origin.set],
                Truth::OfEachInference(classes) => classes[origin.index as usize],
            };
            let ranking = classifier.ranking(&frame.outputs[classifier.position])?;
            confusion[truth][ranking[0]] += 1;
            among_best += u64::from(ranking.iter().take(k).any(|&class| class == truth));
            progress();
            Ok::<_, Error>(())
        })?;
        Ok(Evaluation::new(labels, confusion, k, among_best))
    }
}
