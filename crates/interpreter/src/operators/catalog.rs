//! The operators and the backend, as the compiler sees them.

use core::marker::PhantomData;

use arenite_kernels::{Backend, Packing, Shortcut};
use arenite_model::{Builtin, TensorType};

use super::mixed::half;
use super::{OperatorSet, custom, registry};
use crate::compile::{
    Catalog, CategoryPins, KernelSet, Layers, Lower, Lowered, Lowering, Memories, Searching,
    Strategy, Toolchain,
};
use crate::error::Error;
use crate::kernel::{Allowance, KernelNeeds};
use crate::problem::{ProblemKind, Refusal};

/// A backend with the operators of a set.
pub(crate) struct Operators<'a, B, S>(&'a B, PhantomData<S>);

impl<'a, B, S> Operators<'a, B, S> {
    pub(crate) fn new(backend: &'a B) -> Self {
        Self(backend, PhantomData)
    }
}

impl<B: Backend, S: OperatorSet> Catalog for Operators<'_, B, S> {
    fn lowering(&self, builtin: Builtin) -> Option<Lower> {
        let has_signals = const { S::CONTENTS.has_operator(Builtin::SIGNAL_OPERATORS, &[]) };
        if has_signals && builtin == Builtin::CUSTOM {
            return Some(lower_custom_or_signal::<S>);
        }
        let has_mixed = const { S::CONTENTS.has_operator(Builtin::MIXED_OPERATORS, &[]) };
        if has_mixed && builtin.mixed_forms() != [None; 2] {
            return Some(lower_any_form::<S>);
        }
        registry::lowering::<S>(builtin)
    }

    fn is_known(&self, builtin: Builtin) -> bool {
        registry::is_known(builtin)
    }

    fn apply_hints(&self, cx: &mut Lowering<'_>, all: &Memories) -> Result<CategoryPins, Error> {
        if const { S::CONTENTS.streams() } { cx.apply_hints(all) } else { Ok(<_>::default()) }
    }
}

impl<B: Backend, S: OperatorSet> Toolchain for Operators<'_, B, S> {
    fn strategy(&self) -> &'static dyn Strategy {
        const { if S::CONTENTS.streams() { &Searching as &dyn Strategy } else { &Layers } }
    }
}

impl<B: Backend, S: OperatorSet> KernelSet for Operators<'_, B, S> {
    fn is_listed(&self, operator: (Builtin, TensorType), kernel: u8) -> bool {
        let lists = |&builtin: &Builtin| registry::is_listed((builtin, operator.1), kernel);
        !cfg!(debug_assertions)
            || lists(&operator.0)
            || lists(&Builtin::FLOAT16_WEIGHTS)
            || operator.0 == Builtin::CUSTOM && Builtin::SIGNAL_OPERATORS.iter().any(lists)
    }

    fn allows(&self, shortcut: Shortcut) -> bool {
        self.0.allows(shortcut)
            && (const { S::CONTENTS.streams() } || shortcut != Shortcut::DenseInParts)
    }

    fn packing(&self) -> Option<Packing> {
        self.0.packing()
    }

    fn needs(
        &self,
        kernel: u8,
        params: &[u8],
        allowance: Allowance,
    ) -> Option<Result<KernelNeeds, u32>> {
        registry::needs::<S, B>(self.0, kernel, params, allowance)
    }
}

/// A signal operator is a custom one in the file, and has a line of its own in the registry. The
/// user's operators come first.
fn lower_custom_or_signal<S: OperatorSet>(cx: &mut Lowering<'_>) -> Lowered {
    let signal = cx.operator.signal_operator().filter(|_| !custom::is_supplied(cx));
    let lower = registry::lowering::<S>(signal.unwrap_or(Builtin::CUSTOM));
    lower.ok_or(Refusal::new(ProblemKind::NotLinked, "the operator set lacks it"))?(cx)
}

/// A layer's hybrid, `float16` and `uint8` forms have lines of their own in the registry.
fn lower_any_form<S: OperatorSet>(cx: &mut Lowering<'_>) -> Lowered {
    let reads_halves = const { S::CONTENTS.has_operator(&[Builtin::FLOAT16_WEIGHTS], &[]) };
    let form = match cx.subgraph.operator_type(&cx.operator) {
        (_, TensorType::Float32) if reads_halves && half::weights(cx).is_some() => {
            Builtin::FLOAT16_WEIGHTS
        }
        (form, _) => form,
    };
    let lower = registry::lowering::<S>(form);
    lower.ok_or(Refusal::new(ProblemKind::NotLinked, "the operator set lacks it"))?(cx)
}
