//! The kernels' parameters, and the recipes of lookup tables.
//!
//! A table takes 256 bytes and its recipe a few dozen, so tables are computed only when the
//! program is written, and straight into it. Those that are composed into others never are.

use arenite_model::Builtin;
use bytemuck::Pod;

use crate::compile::carve::Filling;
use crate::compile::ids::{Id, LookupId, Record};
use crate::program::LOOKUP_BYTES;

/// The entries that are computed at a time. Each level of a recipe holds as many on the stack.
const CHUNK: usize = 16;

/// Some entries of a table, for a function of one or two bytes to compute.
pub(crate) struct Entries<'a> {
    params: &'a [u8],
    /// The first arguments, which the results replace.
    first: &'a mut [i8; CHUNK],
    second: &'a [i8; CHUNK],
}

/// It captures nothing, so equal parameters give equal tables.
pub(crate) type Apply = fn(Entries<'_>);

impl Entries<'_> {
    /// What the operator's lowering passed with the function.
    fn params<P: Pod>(&self) -> P {
        let bytes = self.params.get(..size_of::<P>()).unwrap_or_default();
        bytemuck::try_pod_read_unaligned(bytes).unwrap_or_else(|_| P::zeroed())
    }

    pub(crate) fn map<P: Pod>(self, function: impl Fn(P, i8) -> i8) {
        self.zip(|params, entry, _| function(params, entry));
    }

    /// The same, for a function that is too large to keep and is made from its parameters.
    pub(crate) fn map_with<P: Pod, F>(self, make: impl Fn(P) -> F, apply: impl Fn(&F, i8) -> i8) {
        let function = make(self.params());
        self.first.iter_mut().for_each(|entry| *entry = apply(&function, *entry));
    }

    pub(crate) fn zip<P: Pod>(self, function: impl Fn(P, i8, i8) -> i8) {
        let params = self.params();
        for (entry, &second) in self.first.iter_mut().zip(self.second) {
            *entry = function(params, *entry, second);
        }
    }
}

/// What a table's function is given for the entry of a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Argument {
    Byte,
    Constant(i8),
    /// Another table's entry for that byte.
    Entry(LookupId),
}

/// How to compute a table.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Lookup {
    function: Function,
    arguments: [Argument; 2],
    /// Where the function's parameters start.
    params: u32,
    /// Its code stands for the function, as pointers to those do not compare alike on all targets.
    operator: u16,
    /// Its position among the program's tables, once simplifying has found that a node uses it.
    pub slot: Option<LookupId>,
}

/// Aligned so that its size does not depend on a pointer's.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(8))]
struct Function(Apply);

impl Record for Lookup {
    type Id = LookupId;
}

impl Lookup {
    pub(crate) const BLANK: Self = Self {
        function: Function(|_| {}),
        operator: 0,
        arguments: [Argument::Byte; 2],
        params: 0,
        slot: None,
    };
}

const _: () = assert!(size_of::<Lookup>() == 24);

#[derive(Default)]
pub(crate) struct KernelData<'a> {
    pub params: Filling<'a, u8>,
    pub lookups: Filling<'a, Lookup>,
    pub lookup_params: Filling<'a, u8>,
    /// Of the table that ends `params` if an input slides.
    pub slide_bytes: u16,
}

impl KernelData<'_> {
    /// A table of `function`, which `operator` must always use. An equal one is shared.
    pub(crate) fn lookup(
        &mut self,
        (operator, function): (Builtin, Apply),
        params: &[u8],
        arguments: [Argument; 2],
    ) -> LookupId {
        /// Looking no further back keeps lowering linear.
        const RECENT: usize = 256;
        let operator = operator.code() as u16;
        let is_same = |known: &Lookup| {
            (known.operator, known.arguments) == (operator, arguments)
                && self.params_of(known).starts_with(params)
        };
        let known = self.lookups.find_recent(RECENT, is_same);
        LookupId::new(known.unwrap_or_else(|| {
            let (function, params) = (Function(function), self.lookup_params.extend(params) as u32);
            self.lookups.push(Lookup { function, arguments, params, operator, slot: None })
        }))
    }

    /// Whether a further table may take this one as an argument.
    pub(crate) fn can_compose(&self, lookup: LookupId) -> bool {
        /// Bounds the time and the stack that computing a table takes.
        const MOST_FUNCTIONS: u8 = 12;
        self.size_of(Argument::Entry(lookup)) < MOST_FUNCTIONS
    }

    /// The functions that an entry goes through.
    fn size_of(&self, argument: Argument) -> u8 {
        let Argument::Entry(id) = argument else { return 0 };
        let [first, second] = self.lookups.filled()[id].arguments;
        1 + self.size_of(first) + self.size_of(second)
    }

    /// And whatever follows them.
    fn params_of(&self, lookup: &Lookup) -> &[u8] {
        self.lookup_params.filled().get(lookup.params as usize..).unwrap_or_default()
    }

    /// The number of tables that have a slot.
    pub(crate) fn slots(&self) -> usize {
        self.lookups.filled().iter().filter(|lookup| lookup.slot.is_some()).count()
    }

    /// Where a table that has a slot lies among them.
    pub(crate) fn offset_of(&self, lookup: LookupId) -> usize {
        self.lookups.filled()[lookup].slot.map_or(0, Id::index) * LOOKUP_BYTES
    }

    pub(crate) fn write_params(&self, table: &mut [u8]) {
        Filling::new(table).extend(self.params.filled());
    }

    /// Computes the tables that have a slot.
    pub(crate) fn write_lookups(&self, tables: &mut [u8]) {
        let tables = bytemuck::cast_slice_mut::<u8, i8>(tables).as_chunks_mut::<LOOKUP_BYTES>().0;
        for (index, lookup) in self.lookups.filled().iter().enumerate() {
            let Some(table) = lookup.slot.and_then(|slot| tables.get_mut(slot.index())) else {
                continue;
            };
            for (nth, entries) in table.as_chunks_mut().0.iter_mut().enumerate() {
                self.evaluate(Argument::Entry(LookupId::new(index)), nth * CHUNK, entries);
            }
        }
    }

    fn evaluate(&self, argument: Argument, first_byte: usize, entries: &mut [i8; CHUNK]) {
        match argument {
            Argument::Byte => *entries = core::array::from_fn(|nth| (first_byte + nth) as i8),
            Argument::Constant(constant) => entries.fill(constant),
            Argument::Entry(id) => {
                let (lookup, mut second) = (&self.lookups.filled()[id], [0; CHUNK]);
                self.evaluate(lookup.arguments[0], first_byte, entries);
                self.evaluate(lookup.arguments[1], first_byte, &mut second);
                let params = self.params_of(lookup);
                (lookup.function.0)(Entries { params, first: entries, second: &second });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::graph::testing::kernel_data;

    const ADD: (Builtin, Apply) = (Builtin::ADD, |entries| {
        entries.zip(|bias: i8, a, b| a.wrapping_add(b).wrapping_add(bias))
    });

    #[test]
    fn equal_recipes_are_one_table() {
        let mut data = kernel_data();
        let arguments = [Argument::Byte, Argument::Constant(3)];
        let first = data.lookup(ADD, &[1], arguments);
        assert_eq!(data.lookup(ADD, &[1], arguments), first);
        assert_ne!(data.lookup(ADD, &[2], arguments), first);
        assert_ne!(data.lookup(ADD, &[1], [Argument::Byte; 2]), first);
        assert_ne!(data.lookup((Builtin::SUB, ADD.1), &[1], arguments), first);
    }

    #[test]
    fn a_table_is_computed_through_those_that_it_is_composed_of() {
        let mut data = kernel_data();
        let inner = data.lookup(ADD, &[1], [Argument::Byte, Argument::Constant(3)]);
        let outer = data.lookup(ADD, &[0], [Argument::Entry(inner), Argument::Byte]);
        data.lookups.filled_mut()[outer].slot = Some(LookupId::new(0));
        let mut table = [0; LOOKUP_BYTES];
        data.write_lookups(&mut table);
        assert_eq!(table, core::array::from_fn(|byte| (2 * byte + 4) as u8));
    }

    #[test]
    fn composing_ends_before_a_recipe_grows_large() {
        let mut data = kernel_data();
        let first = data.lookup(ADD, &[0], [Argument::Byte; 2]);
        let doubled = core::iter::successors(Some(first), |&last| {
            data.can_compose(last).then(|| data.lookup(ADD, &[0], [Argument::Entry(last); 2]))
        });
        assert_eq!(doubled.count(), 4);
    }
}
