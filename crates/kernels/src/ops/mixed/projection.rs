//! Rows of inputs times filters, in tiles that fit the scratch.
//!
//! ```text
//! scratch   | sums: rows × filters | staged weights: filters × terms | patches: rows × depth |
//! ```

use core::ops::Range;

use bytemuck::Pod;

use crate::fault::require;
use crate::ops::walk;
use crate::{Budget, ConvSpec, DenseSpec, Fault, Gemm, Matrix, Product, Unaligned};

/// How one kind of layer gets to and from the types of a product.
pub trait Scheme: Copy {
    /// What is multiplied. An input value has its size.
    type Factor: Pod;
    /// Of four bytes.
    type Sum: Pod;
    type Output: Pod;
    /// What [`output`](Self::output) needs to know of a channel.
    type Channel: Copy;

    /// The byte of an input that stands for zero.
    fn padding(&self) -> u8;

    /// Turns the inputs of a patch into factors. Returns what that adds to each of its sums.
    #[inline(always)]
    fn load(&self, _patch: &mut [u8]) -> i32 {
        0
    }

    /// The filters, if they are rows of factors as they are stored.
    #[inline(always)]
    fn filters(&self) -> Option<&[u8]> {
        None
    }

    /// Fills `factors` from a filter of `depth` weights, starting at one of them.
    fn stage(
        &self,
        unit: usize,
        depth: usize,
        term: usize,
        factors: &mut [u8],
    ) -> Result<(), Fault>;

    fn multiply(
        &self,
        gemm: &impl Gemm,
        product: Product<'_, Self::Factor, Self::Sum>,
    ) -> Result<(), Fault>;

    fn channel(&self, unit: usize) -> Self::Channel;

    /// The output for a sum, and what [`load`](Self::load) returned.
    fn output(&self, channel: Self::Channel, sum: Self::Sum, extra: i32) -> Self::Output;

    /// The same for the units of one row, from the `first` on.
    #[inline(always)]
    fn finish(
        &self,
        (first, extra): (usize, i32),
        sums: &[Self::Sum],
        output: &mut [Unaligned<Self::Output>],
    ) {
        finish_each(self, (first, extra), sums, output);
    }

    /// Applies what [`output`](Self::output) leaves of the activation.
    #[inline(always)]
    fn limit(&self, _outputs: &mut [Unaligned<Self::Output>]) {}
}

/// The most rows in a tile.
const ROWS: usize = 16;

/// How much is multiplied at a time.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub(super) rows: usize,
    filters: usize,
    /// The weights of a filter that are staged at once.
    terms: usize,
    depth: usize,
    /// The scratch of one patch, and of one staged weight. Either may be 0.
    patch_bytes: usize,
    weight_bytes: usize,
}

impl Tiling {
    /// For a convolution whose factors have `bytes[0]`, and whose staged weights have `bytes[1]`.
    pub fn of_conv(spec: &ConvSpec, bytes: [usize; 2], budget: Budget) -> Self {
        let pixels = spec.y.output().saturating_mul(spec.x.output());
        Self::new([pixels, spec.group_channels().1, spec.patch_len()], bytes, budget)
    }

    /// The same for a dense layer. If its rows are multiplied where they lie, `bytes[0]` is 0.
    pub fn of_dense(spec: &DenseSpec, bytes: [usize; 2], budget: Budget) -> Self {
        Self::new([spec.rows(), spec.units(), spec.depth()], bytes, budget)
    }

    pub(super) fn new(sizes: [usize; 3], [value, weight]: [usize; 2], budget: Budget) -> Self {
        /// What a generous layer takes for its patches, and again for its staged weights.
        const ROOM: usize = 4096;
        let [rows, units, depth] = sizes.map(|size| size.max(1));
        let within = |most: [usize; 3]| Self {
            rows: rows.min(most[0]),
            filters: units.min(most[1]),
            terms: most[2].checked_div(weight).map_or(depth, |terms| terms.min(depth)),
            depth,
            patch_bytes: depth.saturating_mul(value),
            weight_bytes: weight,
        };
        // Tuned products take four filters at once.
        let fours = |bytes: usize, most: usize| (ROOM / bytes.max(1) / 4 * 4).clamp(4, most);
        let line = depth.saturating_mul(weight).min(ROOM / 4);
        let generous =
            within([fours(depth.saturating_mul(value), ROWS), fours(line, 64), ROOM / 4]);
        let choices = [generous, within([2, 8, 128])];
        let mut choices = choices.into_iter().skip(budget.is_frugal().into());
        choices.find(|it| it.scratch() <= budget.scratch_limit()).unwrap_or(within([1, 1, 16]))
    }

    fn parts(&self) -> [usize; 3] {
        let staged = self.filters * self.terms.saturating_mul(self.weight_bytes);
        [4 * self.rows * self.filters, staged, self.rows.saturating_mul(self.patch_bytes)]
    }

    /// The scratch that it takes.
    pub fn scratch(&self) -> usize {
        self.parts().into_iter().fold(0, usize::saturating_add)
    }
}

/// The scratch of a layer, and what is staged in it.
#[derive(Debug)]
pub struct Projection<'a> {
    pub(super) tiling: Tiling,
    sums: &'a mut [u8],
    staged: &'a mut [u8],
    /// The first unit and the first term of the staged weights.
    held: Option<[usize; 2]>,
    extras: [i32; ROWS],
}

impl<'a> Projection<'a> {
    /// Takes its part of `scratch`, which is aligned to four, and returns the room for patches.
    pub fn new(tiling: Tiling, scratch: &'a mut [u8]) -> Result<(Self, &'a mut [u8]), Fault> {
        let mut rest = scratch;
        let mut take = |bytes: usize| rest.split_off_mut(..bytes).ok_or(Fault::Shape);
        let [sums, staged, patches] = tiling.parts();
        let (sums, staged, patches) = (take(sums)?, take(staged)?, take(patches)?);
        Ok((Self { tiling, sums, staged, held: None, extras: [0; ROWS] }, patches))
    }

    /// Turns a tile's patches into factors.
    #[inline(always)]
    pub(super) fn load<S: Scheme>(&mut self, scheme: &S, patches: &mut [u8]) {
        let patches = patches.chunks_exact_mut(self.tiling.patch_bytes.max(1));
        self.extras.iter_mut().zip(patches).for_each(|(extra, patch)| *extra = scheme.load(patch));
    }

    /// Computes `units` of a dense layer for rows of `input`. They are copied to `patches`, unless
    /// the tiling has no room for any.
    pub fn dense<S: Scheme>(
        &mut self,
        (gemm, scheme): (&impl Gemm, &S),
        (input, patches): (&[u8], &mut [u8]),
        units: Range<usize>,
        output: &mut [u8],
    ) -> Result<(), Fault> {
        let Tiling { rows, depth, .. } = self.tiling;
        let tile = |len: usize, bytes: usize| len.saturating_mul(bytes * rows).max(1);
        let outputs = output.chunks_mut(tile(units.len(), size_of::<S::Output>()));
        for (mut input, output) in input.chunks(tile(depth, size_of::<S::Factor>())).zip(outputs) {
            if let Some(patches) = patches.get_mut(..input.len()) {
                patches.copy_from_slice(input);
                self.load(scheme, patches);
                input = patches;
            }
            self.project((gemm, scheme), input, units.clone(), (output, units.len()))?;
        }
        Ok(())
    }

    /// Computes `units` for a tile of loaded patches, whose outputs lie `stride` values apart.
    pub(super) fn project<S: Scheme>(
        &mut self,
        (gemm, scheme): (&impl Gemm, &S),
        patches: &[u8],
        units: Range<usize>,
        (output, stride): (&mut [u8], usize),
    ) -> Result<(), Fault> {
        let Tiling { filters, terms, depth, .. } = self.tiling;
        let (patches, output) = (factors::<S>(patches)?, Unaligned::slice_mut(output));
        let rows = patches.len() / depth;
        require(rows <= self.tiling.rows && stride != 0)?;
        for first in units.clone().step_by(filters) {
            let count = filters.min(units.end - first);
            let sums = walk::part_mut(self.sums, 0, 4 * rows * count)?;
            sums.fill(0);
            let sums = bytemuck::try_cast_slice_mut(sums).map_err(|_| Fault::Shape)?;
            for term in (0..depth).step_by(terms) {
                let len = terms.min(depth - term);
                let weights = if let Some(all) = scheme.filters() {
                    let start = first.saturating_mul(depth).saturating_add(term);
                    let own = factors::<S>(all)?.get(start..).unwrap_or_default();
                    Matrix::new(own, count, len, depth)?
                } else {
                    let line = len * size_of::<S::Factor>();
                    let staged = walk::part_mut(self.staged, 0, count * line)?;
                    if self.held.replace([first, term]) != Some([first, term]) {
                        for (unit, factors) in (first..).zip(staged.chunks_exact_mut(line)) {
                            scheme.stage(unit, depth, term, factors)?;
                        }
                    }
                    Matrix::new(factors::<S>(staged)?, count, len, len)?
                };
                let inputs =
                    Matrix::new(patches.get(term..).unwrap_or_default(), rows, len, depth)?;
                scheme.multiply(gemm, Product::new(inputs, weights, sums, count)?)?;
            }
            let mut start = first - units.start;
            for (sums, &extra) in sums.chunks_exact(count).zip(&self.extras) {
                let output = walk::part_mut(output, start, count)?;
                scheme.finish((first, extra), sums, output);
                scheme.limit(output);
                start = start.saturating_add(stride);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn factors<S: Scheme>(bytes: &[u8]) -> Result<&[S::Factor], Fault> {
    bytemuck::try_cast_slice(bytes).map_err(|_| Fault::Shape)
}

/// Finishes the sums of one row, for the units from the `first` on.
#[inline(never)]
pub(super) fn finish_each<S: Scheme>(
    &scheme: &S,
    (first, extra): (usize, i32),
    sums: &[S::Sum],
    output: &mut [Unaligned<S::Output>],
) {
    for (index, (&sum, output)) in sums.iter().zip(output).enumerate() {
        output.set(scheme.output(scheme.channel(first.wrapping_add(index)), sum, extra));
    }
}
