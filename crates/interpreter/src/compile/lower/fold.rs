//! Rewrites that look back at the step which made an input: composed tables and folded padding.
//!
//! The earlier step stays, and is dropped later if nothing else reads it. A dry run cannot look
//! back, so it counts the most that either outcome adds.

use arenite_model::{Builtin, Operator, TensorType};
use bytemuck::Pod;

use super::context::{Lowering, Tabulated};
use super::tensor::{Lowered, Slot, Tensor};
use crate::compile::graph::{Apply, Argument, Source, Storage};
use crate::program::Window;

/// One byte tensor, as a function of another.
#[derive(Clone, Copy)]
struct Function {
    root: Slot,
    of_byte: Argument,
}

impl<'a> Lowering<'a> {
    /// Lowers an operator from one 8-bit tensor to another of as many elements, as a table that
    /// the step which makes `input` can apply. For `uint8`, the bytes are passed as they are.
    ///
    /// An operator has one function, so all that tells its tables apart must be in `params`.
    #[inline]
    pub(crate) fn table(
        &mut self,
        (input, output): (&Tensor<'_>, &Tensor<'_>),
        params: &impl Pod,
        function: Apply,
    ) -> Lowered {
        let recipe = (function, bytemuck::bytes_of(params));
        self.table_of_one(input, output, recipe, |entry| [entry, Argument::Constant(0)])
    }

    /// The same for two 8-bit inputs, where one is a single constant or both are functions of one
    /// tensor. Returns false, having done nothing, if that is not so.
    #[inline(never)]
    pub(crate) fn table_of_pair(
        &mut self,
        ([a, b], output): ([&Tensor<'_>; 2], &Tensor<'_>),
        params: &[u8],
        function: Apply,
    ) -> Lowered<bool> {
        let recipe = (function, params);
        let scalar = |t: &Tensor<'_>| {
            t.constant().filter(|data| data.len() == 1)?.cast().get(0).map(Argument::Constant)
        };
        if let Some(y) = scalar(b) {
            return self.table_of_one(a, output, recipe, |x| [x, y]).map(|()| true);
        } else if let Some(x) = scalar(a) {
            return self.table_of_one(b, output, recipe, |y| [x, y]).map(|()| true);
        }
        let whole = |t: &Tensor<'_>| t.bytes() == output.bytes() && t.constant().is_none();
        // A dry run must tell which pairs may fold, or it would count a table for every one.
        let [x, y] = [a, b].map(|tensor| self.history(tensor));
        let may_share = x.root == y.root || x.input == b.index || y.input == a.index;
        if !(may_share && whole(a) && whole(b)) {
            return Ok(false);
        }
        self.remember(a, output);
        if self.draft.is_dry() {
            self.draft.data.lookup(
                (self.operator.builtin(), function),
                params,
                [Argument::Byte; 2],
            );
            self.mapped_parts.insert_if(self.may_come_from_parts(a.index), output.index);
            let (rows, row_bytes) = (a.rows(), a.bytes() / a.rows());
            self.draft.window(Window { row_bytes, ..Window::same(rows) }, true);
            return Ok(false);
        }
        let (x, y) = (self.identity(a)?, self.identity(b)?);
        let (mut f, mut g) = (self.through_table(&x), self.through_table(&y));
        if f.root.source != g.root.source {
            (f, g) = (x, y);
        }
        if f.root.source != g.root.source {
            return Ok(false);
        }
        self.add_table(&f.root, output, recipe, [f.of_byte, g.of_byte]).map(|()| true)
    }

    #[inline]
    fn table_of_one(
        &mut self,
        input: &Tensor<'_>,
        output: &Tensor<'_>,
        recipe: (Apply, &[u8]),
        arguments: impl FnOnce(Argument) -> [Argument; 2],
    ) -> Lowered {
        let Function { root, of_byte } = self.through_table(&self.identity(input)?);
        self.remember(input, output);
        self.add_table(&root, output, recipe, arguments(of_byte))
    }

    /// What a dry run can know of the tables that a tensor has come through.
    fn history(&self, &Tensor { index, .. }: &Tensor<'_>) -> Tabulated {
        let recent = self.recent_tables.iter().find(|recent| recent.output == index);
        recent.copied().unwrap_or(Tabulated { output: index, input: index, root: index })
    }

    fn remember(&mut self, input: &Tensor<'_>, output: &Tensor<'_>) {
        let root = self.history(input).root;
        self.recent_tables.copy_within(..3, 1);
        self.recent_tables[0] = Tabulated { output: output.index, input: input.index, root };
    }

    fn identity(&self, tensor: &Tensor<'_>) -> Lowered<Function> {
        let mut root = Slot::from(tensor);
        if !root.is_constant() && root.bytes != 0 {
            root.source = Some(Source::Value(self.value_of(root)?));
        }
        Ok(Function { root, of_byte: Argument::Byte })
    }

    /// If a table made a tensor, that table and its input. Otherwise the `identity`.
    fn through_table(&self, identity: &Function) -> Function {
        let composed = || {
            let Some(Source::Value(value)) = identity.root.source else { return None };
            let writer = self.draft.writer_of(value)?;
            let lookup = writer.lookup.filter(|&lookup| self.draft.data.can_compose(lookup))?;
            let input = self.draft.inputs.filled().get(writer.inputs().start)?.value()?;
            // A variable may have changed since.
            (self.draft.value(input)?.storage != Storage::Variable).then_some(Function {
                root: Slot { source: Some(Source::Value(input)), ..identity.root },
                of_byte: Argument::Entry(lookup),
            })
        };
        composed().unwrap_or(*identity)
    }

    /// The rows in which a tensor is written, which a reshape may have hidden.
    pub(crate) fn rows_written(&mut self, tensor: &Tensor<'_>) -> u32 {
        self.looked_back = true;
        let writer = self.value_of(tensor.into()).ok().and_then(|id| self.draft.writer_of(id));
        let rows =
            writer.map(|node| node.rows).filter(|&rows| tensor.elements().is_multiple_of(rows));
        rows.unwrap_or(tensor.rows())
    }

    fn add_table(
        &mut self,
        root: &Slot,
        output: &Tensor<'_>,
        (function, params): (Apply, &[u8]),
        arguments: [Argument; 2],
    ) -> Lowered {
        output.damaged("its size is not that of the input").unless(root.bytes == output.bytes())?;
        let lookup = self.draft.data.lookup((self.operator.builtin(), function), params, arguments);
        self.duplicate(*root).lookup(Some(lookup)).writes(output)
    }

    /// For a convolution: the image to read, and the zeros `[top, bottom, left, right]` that a PAD
    /// had put around it. The step that follows must have the same inputs either way.
    pub(crate) fn unpadded(&mut self, image: &Tensor<'a>) -> (Tensor<'a>, [u32; 4]) {
        self.looked_back = true;
        self.padding_of(image).unwrap_or((*image, [0; 4]))
    }

    /// Marks the next step as one that depends on earlier ones.
    pub(crate) fn look_back(&mut self) {
        self.looked_back = true;
    }

    /// The constant that a DEQUANTIZE has made `tensor` of. The step that follows must have no more
    /// inputs and parameters for it.
    pub(crate) fn dequantized(&mut self, tensor: &Tensor<'_>) -> Option<Tensor<'a>> {
        self.look_back();
        let source =
            self.tensor(self.maker(tensor, Builtin::DEQUANTIZE)?.inputs().get(0)? as usize);
        source.filter(|source| source.constant().is_some())
    }

    /// The operator of this subgraph whose step wrote `tensor`, if it is a `builtin`.
    #[inline(always)]
    fn maker(&self, tensor: &Tensor<'_>, builtin: Builtin) -> Option<Operator<'a>> {
        let origin = self.draft.writer_of(self.value_of(tensor.into()).ok()?)?.origin;
        let maker = self.subgraph.operator(origin.operator.into())?;
        let is_direct = origin.subgraph == self.origin.subgraph
            && maker.outputs().get(0)? == tensor.index.into();
        (is_direct && maker.builtin() == builtin).then_some(maker)
    }

    fn padding_of(&self, image: &Tensor<'a>) -> Option<(Tensor<'a>, [u32; 4])> {
        let pad = self.maker(image, Builtin::PAD).filter(|pad| pad.inputs().len() == 2)?;
        let source = self.tensor(pad.inputs().get(0)? as usize)?;
        let mut sizes = self.tensor(pad.inputs().get(1)? as usize)?.integers().ok()?;
        let sizes: [_; 9] =
            core::array::from_fn(|_| sizes.next().and_then(|size| u8::try_from(size).ok()));
        let [Some(0), Some(0), top, bottom, left, right, Some(0), Some(0), None] = sizes else {
            return None;
        };
        let same_zero = image.element() == TensorType::Float32
            || source.affine().ok()? == image.affine().ok()?;
        let usable = same_zero && source.elements() != 0 && !source.file.is_variable();
        usable.then_some((source, [top?, bottom?, left?, right?].map(u32::from)))
    }
}
