//! A model that runs.

use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use arenite_host::files::Extent;
use arenite_host::{Frame, LoadedModel, Purpose};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::error::refusal;
use crate::file::File;

/// How often a batch looks for Ctrl-C. Each look waits for Python's lock.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

/// Its lock is taken only while Python's is not held, so the two cannot wait for each other.
#[pyclass(frozen, module = "arenite._native")]
pub(crate) struct Loaded(Mutex<LoadedModel>);

/// What ends a batch: a refusal, or an exception from a signal's handler.
struct Stop(PyErr);

impl From<arenite_host::Error> for Stop {
    fn from(error: arenite_host::Error) -> Self {
        Self(refusal(error))
    }
}

impl Loaded {
    fn model(&self) -> MutexGuard<'_, LoadedModel> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Loaded {
    /// The tensors in `kept` stay readable after an inference.
    #[new]
    fn new(py: Python<'_>, file: &File, flags: Vec<String>, kept: Vec<usize>) -> PyResult<Self> {
        py.detach(|| {
            let setup = file.setup(flags, Purpose::Run)?;
            let setup = if kept.is_empty() { Ok(setup) } else { setup.keeping(kept) };
            setup
                .and_then(|setup| LoadedModel::new(&setup))
                .map(|model| Self(Mutex::new(model)))
                .map_err(refusal)
        })
    }

    /// How many inputs of `shape` an array of the shape `given` holds, if it has an axis of them,
    /// and whether that axis takes the place of a leading 1.
    #[staticmethod]
    fn extent(given: Vec<u64>, shape: Vec<u64>) -> PyResult<(Option<u64>, bool)> {
        let extent = Extent::of_array(&given, &shape).map_err(refusal)?;
        Ok((extent.sequence(), matches!(extent, Extent::Batch(_))))
    }

    /// Each of `inputs` has `count` values of one input, and each answer as many of one output.
    fn run(
        &self,
        py: Python<'_>,
        inputs: Vec<PyBackedBytes>,
        count: usize,
        threads: Option<NonZeroUsize>,
        resets: bool,
    ) -> PyResult<Vec<Vec<u8>>> {
        let outcome = py.detach(|| {
            let mut model = self.model();
            let mut outputs = vec![Vec::new(); model.interface().outputs.len()];
            let (mut next, mut looked) = (0, Instant::now());
            let mut read = |frame: &mut Frame| {
                for (bytes, all) in frame.inputs.iter_mut().zip(&inputs) {
                    // A wrong length is the model's to refuse.
                    let each = all.len() / count;
                    all[next * each..][..each].clone_into(bytes);
                }
                next += 1;
                Ok(())
            };
            let mut write = |frame: &Frame| {
                for (all, bytes) in outputs.iter_mut().zip(&frame.outputs) {
                    all.try_reserve(bytes.len())
                        .map_err(|cause| arenite_host::Error::NoRoomForFrame { cause })?;
                    all.extend(bytes);
                }
                if looked.elapsed() > SIGNAL_INTERVAL {
                    Python::attach(|py| py.check_signals()).map_err(Stop)?;
                    looked = Instant::now();
                }
                Ok::<_, Stop>(())
            };
            if resets && model.has_state() {
                for _ in 0..count {
                    model.reset();
                    model.run_sequence(1, threads, &mut read, &mut write)?;
                }
            } else {
                model.run_sequence(count as u64, threads, read, write)?;
            }
            Ok(outputs)
        });
        outcome.map_err(|Stop(error)| error)
    }

    fn reset(&self, py: Python<'_>) {
        py.detach(|| self.model().reset());
    }

    fn kept(&self, py: Python<'_>, tensor: usize) -> PyResult<Vec<u8>> {
        py.detach(|| self.model().kept(tensor).map(Vec::from)).map_err(refusal)
    }
}
