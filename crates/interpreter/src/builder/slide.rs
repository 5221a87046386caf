//! The choice of a sliding input. It alone names the pass that plans for one.

use super::Builder;
use crate::Error;
use crate::compile::{Graph, Job, KernelData, slide};
use crate::operators::treats_rows_alike;

impl<B, S> Builder<'_, '_, B, S> {
    /// Makes input 0 a window over a stream, which moves by `values` between inferences. Push those
    /// with [`Interpreter::slide`](crate::Interpreter::slide), and only what they change is computed.
    ///
    /// The window becomes state: it starts as zeros, and `reset` clears it. 0 values turn this off.
    pub fn slide(mut self, values: usize) -> Self {
        self.options.slide = values.try_into().unwrap_or(u32::MAX);
        self.slide = (values != 0).then_some(plan);
        self
    }
}

fn plan(job: &Job<'_>, graph: &mut Graph<'_>, data: &mut KernelData<'_>) -> Result<(), Error> {
    let main = job.model.main();
    let window = main.inputs().get(0).and_then(|index| main.tensor(index as usize));
    let is_fed_back = job.options.feedback.iter().any(|feedback| feedback.input == 0);
    let window = window.filter(|_| !is_fed_back).ok_or(Error::CannotSlide)?;
    let hop = job.options.slide.saturating_mul(window.element_type().bits().div_ceil(8) as u32);
    data.slide_bytes = slide::plan(graph, &mut data.params, hop, treats_rows_alike);
    Ok(())
}
