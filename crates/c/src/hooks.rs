//! The firmware's code that an inference calls: a stager and an observer.

use core::ffi::c_void;
use core::ops::Range;

use arenite::audit::Step;
use arenite::{Model, Observer, Stager};

/// Brings constants into a faster memory, such as by DMA.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_stager {
    /// Fills `to`, which is on a 16-byte boundary, before it returns.
    pub stage: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            to: *mut c_void,
            from: *const c_void,
            bytes: usize,
        ),
    >,
    /// Passed to it.
    pub context: *mut c_void,
}

/// A stager that has its function, and keeps the header's contract.
#[repr(transparent)]
pub(crate) struct Staging(arenite_stager);

impl Staging {
    pub(crate) fn of(stager: &arenite_stager) -> Option<&Self> {
        // SAFETY: the two types have one layout.
        stager.stage.map(|_| unsafe { &*core::ptr::from_ref(stager).cast() })
    }
}

// SAFETY: only its model calls it, and by the header's contract, one thread at a time uses that.
unsafe impl Sync for Staging {}

impl Stager for Staging {
    fn stage(&self, from: &[u8], to: &mut [u8]) {
        let bytes = from.len().min(to.len());
        if let Some(stage) = self.0.stage {
            // SAFETY: the header's contract; and both have so many bytes.
            unsafe { stage(self.0.context, to.as_mut_ptr().cast(), from.as_ptr().cast(), bytes) }
        }
    }
}

/// Some rows of one step, which is a kernel with its buffers. Most operators are one step.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct arenite_band {
    /// The step's position in the program.
    pub step: usize,
    /// The subgraph of its operator.
    pub subgraph: usize,
    /// Its operator's position there; or -1 if it only moves an input or an output.
    pub operator_index: i32,
    /// That operator's number in the `.tflite` schema, or -1. See `arenite_builtin_name`.
    pub builtin: i32,
    /// The first row.
    pub first_row: usize,
    /// The number of rows.
    pub rows: usize,
}

/// Hears of a band.
pub type arenite_notify =
    Option<unsafe extern "C" fn(context: *mut c_void, band: *const arenite_band)>;

/// Hears of every band that an inference computes, for timing operators with any clock.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_observer {
    /// Before it is computed. It may be null.
    pub begin: arenite_notify,
    /// After. It may be null.
    pub end: arenite_notify,
    /// Passed to both.
    pub context: *mut c_void,
}

/// An observer that keeps the header's contract.
pub(crate) struct Observing {
    observer: arenite_observer,
    model: Model<'static>,
    band: arenite_band,
}

impl Observing {
    pub(crate) fn new(observer: arenite_observer, model: Model<'static>) -> Self {
        Self { observer, model, band: arenite_band::default() }
    }

    fn notify(&self, function: arenite_notify) {
        if let Some(function) = function {
            // SAFETY: the header's contract.
            unsafe { function(self.observer.context, &self.band) }
        }
    }
}

impl Observer for Observing {
    fn begin(&mut self, step: Step<'_>, rows: Range<usize>) {
        let graph = self.model.subgraph(step.subgraph());
        let operator = graph.zip(step.operator()).and_then(|(graph, index)| graph.operator(index));
        self.band = arenite_band {
            step: step.index(),
            subgraph: step.subgraph(),
            operator_index: step.operator().map_or(-1, |index| index as i32),
            builtin: operator.map_or(-1, |operator| operator.builtin().code()),
            first_row: rows.start,
            rows: rows.len(),
        };
        self.notify(self.observer.begin);
    }

    fn end(&mut self, _: Step<'_>) {
        self.notify(self.observer.end);
    }
}
