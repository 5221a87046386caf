//! What is to be compiled.

use arenite_kernels::{Packing, Shortcut};
use arenite_model::{Builtin, Model, TensorType};
use arenite_plan::{Greedy, Planner};

use super::graph::{Graph, KernelData};
use crate::custom::CustomOperator;
use crate::error::Error;
use crate::kernel::{Allowance, KernelNeeds};
use crate::options::Options;

/// The kernels that are linked, and their backend.
pub(crate) trait KernelSet {
    /// Whether a set with only this operator links the kernel. Only debug builds look it up.
    fn is_listed(&self, operator: (Builtin, TensorType), kernel: u8) -> bool;

    /// Whether the backend lets layers take it.
    fn allows(&self, shortcut: Shortcut) -> bool;

    /// The order of the weights that the backend's packed kernels read.
    fn packing(&self) -> Option<Packing>;

    /// `None` if the kernel is not linked. The error is the least scratch that would do.
    fn needs(
        &self,
        kernel: u8,
        params: &[u8],
        allowance: Allowance,
    ) -> Option<Result<KernelNeeds, u32>>;
}

pub(crate) struct Job<'a> {
    pub model: Model<'a>,
    pub options: &'a Options<'a>,
    pub custom_operators: &'a [&'a dyn CustomOperator],
    pub kernels: &'a dyn KernelSet,
    /// The program will lie in the model's file.
    pub is_stored: bool,
    /// There is one if `options.slide` is not 0.
    pub slide: Option<SlidePass>,
}

/// Plans what a sliding input lets a graph reuse. Only firmware that asks for it names it.
pub(crate) type SlidePass = fn(&Job<'_>, &mut Graph<'_>, &mut KernelData<'_>) -> Result<(), Error>;

impl<'a> Job<'a> {
    pub(crate) fn planner(&self) -> &'a dyn Planner {
        self.options.planner.unwrap_or(&Greedy)
    }

    pub(crate) fn loop_limit(&self) -> u32 {
        /// Enough for any real loop, and few enough that a small endless one ends within seconds.
        const DEFAULT: u32 = 100_000;
        self.options.loop_limit.unwrap_or(DEFAULT)
    }

    /// Refuses options that name what the model lacks.
    #[inline(never)]
    pub(crate) fn check_options(&self) -> Result<(), Error> {
        let (main, Options { kept, feedback, .. }) = (self.model.main(), self.options);
        if let Some(&index) = kept.iter().find(|&&index| index >= main.tensor_count()) {
            return Err(Error::NoSuchTensor { index });
        }
        let form = |index: Option<i32>| {
            main.tensor(index? as usize).map(|t| (t.element_type(), t.byte_count()))
        };
        for (index, link) in feedback.iter().enumerate() {
            let input = form(main.inputs().get(link.input));
            let first = feedback.iter().position(|other| other.input == link.input);
            if input.is_none()
                || input != form(main.outputs().get(link.output))
                || first != Some(index)
            {
                return Err(Error::Feedback { index });
            }
        }
        Ok(())
    }
}
