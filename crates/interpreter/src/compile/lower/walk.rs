//! Walks over a model's operators, and into the subgraphs that they call.

use arenite_model::{Builtin, TensorType, limits::RANK};

use super::context::Lowering;
use super::draft::{Capacity, Names};
use super::tensor::Lowered;
use crate::compile::graph::{Graph, KernelData};
use crate::compile::job::Job;
use crate::compile::memories::{CategoryPins, Memories};
use crate::error::Error;
use crate::limits;
use crate::problem::{Problem, ProblemKind, Refusal};
use crate::program::Origin;

pub(crate) type Lower = fn(&mut Lowering<'_>) -> Lowered;

/// The operators that are linked.
pub(crate) trait Catalog {
    fn lowering(&self, builtin: Builtin) -> Option<Lower>;

    /// Whether some operator set has it.
    fn is_known(&self, builtin: Builtin) -> bool;

    /// It is reached through here, so that the small compiler does without it.
    fn apply_hints(&self, cx: &mut Lowering<'_>, all: &Memories) -> Result<CategoryPins, Error> {
        cx.apply_hints(all)
    }
}

/// Reports every problem that shows without memory, and counts the most that lowering makes.
#[inline(never)]
pub(crate) fn dry_run(
    job: &Job<'_>,
    catalog: &dyn Catalog,
    report: &mut dyn FnMut(Problem),
    capacity: &mut Capacity,
) {
    let mut lowering = Lowering::new(job);
    lowering.walk(catalog, report);
    *capacity = lowering.draft.count();
}

/// Fills tables of the capacity that a dry run counted, and applies the hints.
#[inline(never)]
pub(crate) fn lower(
    job: &Job<'_>,
    catalog: &dyn Catalog,
    memories: &Memories,
    graph: &mut Graph<'_>,
    data: &mut KernelData<'_>,
    names: Names<'_>,
) -> Result<CategoryPins, Error> {
    let mut lowering = Lowering::new(job);
    lowering.draft.give_room(graph, data, names);
    let mut problem = None;
    lowering.walk(catalog, &mut |found| problem = Some(found));
    if !lowering.draft.is_whole() {
        return Err(Error::Internal("lowering made more than its dry run counted"));
    } else if let Some(first) = problem {
        return Err(Error::Unsupported { first, count: 1 });
    }
    let (pins, filled) = (catalog.apply_hints(&mut lowering, memories)?, lowering.draft.count());
    drop(lowering);
    filled.trim(graph, data);
    Ok(pins)
}

impl Lowering<'_> {
    /// Lowers the whole model. A dry run goes on after a problem, and a real run does not.
    fn walk(&mut self, catalog: &dyn Catalog, report: &mut dyn FnMut(Problem)) {
        let mut outcome = self.begin();
        loop {
            if let Err(refusal) = outcome.and_then(|()| self.check_limits()) {
                let refusal = self.excuse(refusal);
                report(Problem { refusal, origin: self.origin, builtin: self.operator.builtin() });
                if !self.draft.is_dry() || refusal.kind == ProblemKind::Limit {
                    return;
                }
            }
            let index = self.next_operator;
            self.next_operator += 1;
            outcome = match self.subgraph.operator(index) {
                Some(operator) => {
                    self.operator = operator;
                    self.origin = Origin { subgraph: self.subgraph_index, operator: index as u16 };
                    self.lower_operator(catalog)
                }
                None if !self.calls.is_empty() => (self.leave)(self),
                None if index == self.subgraph.operator_count() => self.end(),
                None => return,
            };
        }
    }

    #[inline(never)]
    fn lower_operator(&mut self, catalog: &dyn Catalog) -> Lowered {
        let builtin = self.operator.builtin();
        let lower = catalog.lowering(builtin).ok_or(if catalog.is_known(builtin) {
            Refusal::new(ProblemKind::NotLinked, "the operator set lacks it")
        } else {
            Refusal::new(ProblemKind::Operator, "this operator is not supported")
        })?;
        self.effort += 1 + self.input_count() + self.output_count();
        for position in 0..self.input_count() {
            self.optional_input(position).map_or(Ok(()), |input| input.check_storage())?;
        }
        for position in 0..self.output_count() {
            let output = self.output(position)?;
            output.check_storage()?;
            output
                .damaged("the operator would overwrite a constant")
                .unless(output.constant().is_none())?;
            output
                .form("a variable cannot be an operator's output")
                .unless(!output.file.is_variable())?;
        }
        // An operator of several steps names its outputs before it has read all its inputs.
        let (base, named) = (self.base, self.named_inputs(self.base));
        lower(self)?;
        Refusal::damaged("it reads its own output").unless(self.named_inputs(base) == named)
    }

    /// A file is not damaged whose shapes disagree where they are placeholders, and a composite or
    /// a list is more than unsupported.
    #[inline(never)]
    fn excuse(&self, refusal: Refusal) -> Refusal {
        let is_open = |index: i32| {
            self.subgraph.tensor(index as usize).is_some_and(|tensor| {
                tensor.element_type() == TensorType::Variant
                    || refusal.kind == ProblemKind::Damaged
                        && tensor.shape_signature().iter().take(RANK).any(i32::is_negative)
            })
        };
        let operands = [self.operator.inputs(), self.operator.outputs()];
        if self.operator.builtin() == Builtin::STABLEHLO_COMPOSITE
            || refusal.kind != ProblemKind::Limit
                && operands.iter().any(|list| list.iter().any(is_open))
        {
            let detail = "it is a composite, or has a list or an open shape";
            return Refusal { kind: ProblemKind::Unresolved, detail, ..refusal };
        }
        refusal
    }

    /// How many of the operator's inputs have a value, among the tensors that start at `base`.
    #[inline(never)]
    fn named_inputs(&self, base: usize) -> usize {
        let bindings = self.draft.bindings.get(base..).unwrap_or_default();
        let is_named = |&index: &i32| bindings.get(index as usize).is_some_and(Option::is_some);
        self.operator.inputs().iter().filter(is_named).count()
    }

    fn check_limits(&self) -> Lowered {
        let draft = &self.draft;
        Refusal::limit("it takes more than 60,000 steps").unless(
            draft.nodes.len().max(draft.data.lookups.len()) <= limits::STEPS
                && draft.values.len().max(draft.windows.len()) < usize::from(u16::MAX),
        )?;
        Refusal::limit("it has more than 1,024 variables")
            .unless(draft.named.len() <= limits::VARIABLES)?;
        Refusal::limit("its subgraphs, once inlined, name more than 2,000,000 tensors")
            .unless(self.effort <= limits::INLINED_OPERANDS)
    }
}

#[cfg(test)]
mod tests;
