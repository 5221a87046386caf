//! Rewrites that look back at the step which made an input: composed tables and folded padding.
//!
//! The earlier step stays, and is dropped later if nothing else reads it. A dry run cannot look
//! back, so it counts the most that either outcome adds.

use arenite_model::{Builtin, TensorType};

use super::{Lowered, Lowering, Slot, Tensor};
use crate::compile::graph::{NONE, Node};
use crate::program::Region;

/// One byte tensor, as a function of another.
#[derive(Clone, Copy)]
struct Function {
    root: Slot,
    /// [`NONE`] for the identity.
    lookup: u16,
}

impl<'a> Lowering<'a> {
    /// Lowers an operator from one 8-bit tensor to another of as many elements, as a table that
    /// the step which makes `input` can apply. For `uint8`, the bytes are passed as they are.
    pub(crate) fn table(
        &mut self,
        input: &Tensor<'_>,
        output: &Tensor<'_>,
        f: &dyn Fn(i8) -> i8,
    ) -> Lowered {
        let function = self.function_of(input)?;
        self.recent_tables.copy_within(..3, 1);
        self.recent_tables[0] = output.index;
        self.add_table([function; 2], output, &|x, _| f(x))
    }

    /// The same for two 8-bit inputs, where one is a single constant or both are functions of one
    /// tensor. Returns false, having done nothing, if that is not so.
    pub(crate) fn table_of_pair(
        &mut self,
        [a, b]: [&Tensor<'_>; 2],
        output: &Tensor<'_>,
        f: &dyn Fn(i8, i8) -> i8,
    ) -> Lowered<bool> {
        let scalar =
            |t: &Tensor<'_>| t.constant().filter(|data| data.len() == 1)?.cast::<i8>().get(0);
        if let Some(y) = scalar(b) {
            self.table(a, output, &|x| f(x, y))?;
        } else if let Some(x) = scalar(a) {
            self.table(b, output, &|y| f(x, y))?;
        } else {
            let whole = |t: &Tensor<'_>| t.bytes() == output.bytes() && t.constant().is_none();
            // A dry run must tell which pairs may fold, or it would count a table for every one.
            let may_share =
                a.index == b.index || [a, b].iter().any(|t| self.recent_tables.contains(&t.index));
            if !(may_share && whole(a) && whole(b)) {
                return Ok(false);
            } else if self.draft.is_dry {
                self.draft.lookups.reserve();
                return Ok(false);
            }
            let direct = |cx: &Self, t| cx.direct(t);
            let (first, second) = (self.function_of(a)?, self.function_of(b)?);
            let pairs = [[first, second], [direct(self, a)?, direct(self, b)?]];
            let shared = pairs.into_iter().find(|[x, y]| x.root.value == y.root.value);
            let Some(pair) = shared else { return Ok(false) };
            self.add_table(pair, output, f)?;
        }
        Ok(true)
    }

    fn direct(&self, tensor: &Tensor<'_>) -> Lowered<Function> {
        let mut root = Slot::from(tensor);
        if root.constant.is_none() && root.bytes != 0 {
            root.value = self.value_of(root)?;
        }
        Ok(Function { root, lookup: NONE })
    }

    fn function_of(&self, tensor: &Tensor<'_>) -> Lowered<Function> {
        let direct = self.direct(tensor)?;
        let composed =
            self.maker_of(direct.root.value).filter(|node| node.lookup != NONE).and_then(|node| {
                let input = self.draft.inputs.filled().get(node.inputs().start)?;
                let value = (input.region == Region::VALUE).then_some(input.offset as u16)?;
                let is_steady = self.draft.value(value)?.region != Region::VARIABLES;
                is_steady.then_some(Function {
                    root: Slot { value, ..direct.root },
                    lookup: node.lookup,
                })
            });
        Ok(composed.unwrap_or(direct))
    }

    /// The rows in which a tensor is written, which a reshape may have hidden. A dry run cannot
    /// tell, and counts as if there were several.
    pub(crate) fn rows_written(&mut self, tensor: &Tensor<'_>) -> u32 {
        self.draft.census.streams = true;
        let maker = self.value_of(tensor.into()).ok().and_then(|value| self.maker_of(value));
        let rows =
            maker.map(|node| node.rows).filter(|&rows| tensor.elements().is_multiple_of(rows));
        rows.unwrap_or(tensor.rows())
    }

    fn maker_of(&self, value: u16) -> Option<&Node> {
        self.draft.nodes.filled().get(usize::from(self.draft.value(value)?.made))
    }

    fn add_table(
        &mut self,
        pair: [Function; 2],
        output: &Tensor<'_>,
        f: &dyn Fn(i8, i8) -> i8,
    ) -> Lowered {
        let root = pair[0].root;
        output.damaged("its size is not that of the input").unless(root.bytes == output.bytes())?;
        let index = self.draft.lookups.reserve();
        if let Some((table, earlier)) = self.draft.lookups.filled_mut().split_last_mut() {
            for (byte, entry) in table.iter_mut().enumerate() {
                let apply = |function: Function| {
                    earlier.get(usize::from(function.lookup)).map_or(byte as i8, |t| t[byte] as i8)
                };
                *entry = f(apply(pair[0]), apply(pair[1])) as u8;
            }
        }
        self.duplicate(root).lookup(index as u16).writes(output)
    }

    /// For a convolution: the image to read, and the zeros `[top, bottom, left, right]` that a PAD
    /// had put around it. The step that follows must have the same inputs either way.
    pub(crate) fn unpadded(&mut self, image: &Tensor<'a>) -> (Tensor<'a>, [u32; 4]) {
        self.draft.shapes_may_change = true;
        self.padding_of(image).unwrap_or((*image, [0; 4]))
    }

    fn padding_of(&self, image: &Tensor<'a>) -> Option<(Tensor<'a>, [u32; 4])> {
        let origin = self.maker_of(self.value_of(image.into()).ok()?)?.origin;
        let pad = self.subgraph.operator(origin.operator.into())?;
        let is_direct =
            origin.subgraph == self.origin.subgraph && pad.outputs().get(0)? == image.index.into();
        if !is_direct || pad.builtin() != Builtin::PAD || pad.inputs().len() != 2 {
            return None;
        }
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
