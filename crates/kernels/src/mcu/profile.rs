//! What sets an instruction set apart, and the memory that its layers need on every host.
//!
//! Derived bytes are the portable multipliers, and then perhaps biases with the input's zero point
//! folded in. Scratch holds, each if needed: widened patches, patches, and staged filters.

use crate::fault::require;
use crate::job::element;
use crate::portable::{self, conv::patch_bytes};
use crate::{Budget, Constants, ConvSpec, Fault, Layer, Needs, Precision, Unaligned};

/// The most pixels that share a load of weights, where patches are widened.
pub(crate) const GROUP: usize = 3;
/// The same where weights are packed.
pub(super) const PACKED_GROUP: usize = 2;
/// The pixels for which a generous layer asks for scratch, and the step in which it asks for more.
const TILE: usize = 4;
/// The most taps of a depthwise layer that is computed in place.
pub(super) const MAX_TAPS: usize = 64;
/// The most filters that are staged at once.
pub(super) const MAX_STAGED: usize = 8;
/// Gathering more bytes of patches at once gains little.
const MAX_GATHERED_BYTES: usize = 2048;

/// What sets one instruction set apart from another.
#[derive(Clone, Copy)]
pub(crate) struct Profile {
    /// Whether patches are widened to 16 bits, which takes in the zero point at no cost.
    pub widens: bool,
    /// Whether folded biases save time.
    pub folds: bool,
    /// The channels that a depthwise loop takes at once: at most 16.
    pub lanes: usize,
    /// Whether the loop of an addition needs aligned values.
    pub adds_aligned: bool,
    /// Whether all loops clamp. Otherwise most only saturate, and the driver clamps afterwards.
    pub clamps: bool,
}

/// The bytes of a widened patch.
#[inline]
pub(crate) fn wide_bytes(depth: usize) -> usize {
    depth.div_ceil(4).saturating_mul(8)
}

/// Whether a layer's weights must be rearranged to be rows of bytes.
#[inline]
pub(super) fn stages(layer: Layer<'_>) -> bool {
    matches!(layer, Layer::Depthwise(_)) || layer.arithmetic().precision() != Precision::Int8
}

#[inline]
fn is_tuned(layer: Layer<'_>) -> bool {
    layer.arithmetic().precision().value_bytes() == 1 && !matches!(layer, Layer::TransposedConv(_))
}

impl Profile {
    /// Whether a depthwise layer is computed in place, and not as a grouped convolution.
    #[inline]
    pub(super) fn is_direct(self, spec: &ConvSpec) -> bool {
        spec.arithmetic.precision() == Precision::Int8 && self.fills_lanes(spec)
    }

    /// Whether a depthwise layer has the shape for that.
    #[inline]
    pub(super) fn fills_lanes(self, spec: &ConvSpec) -> bool {
        spec.input_channels == spec.output_channels
            && usize::from(spec.output_channels) >= self.lanes
            && usize::from(spec.y.filter) * usize::from(spec.x.filter) <= MAX_TAPS
    }

    /// Whether a layer's only multiplier is derived too: working it out can take as long as a small layer.
    #[inline]
    fn keeps_only_multiplier(self, layer: Layer<'_>) -> bool {
        self.folds && is_tuned(layer) && !layer.arithmetic().per_channel()
    }

    #[inline]
    fn multipliers(self, layer: Layer<'_>) -> usize {
        if self.keeps_only_multiplier(layer) { 5 } else { portable::derived::size(layer) }
    }

    /// The bytes of a layer's folded biases, if it has any.
    #[inline]
    fn folded(self, layer: Layer<'_>) -> usize {
        let arithmetic = layer.arithmetic();
        let folds =
            self.folds && is_tuned(layer) && !stages(layer) && arithmetic.input_zero_point != 0;
        if folds && arithmetic.weight_zero_point == 0 {
            layer.channels().saturating_mul(4)
        } else {
            0
        }
    }

    #[inline]
    pub(crate) fn needs(self, layer: Layer<'_>, budget: Budget) -> Needs {
        if !is_tuned(layer) {
            return portable::needs(layer, budget, 0);
        }
        let folded = if budget.is_frugal() { 0 } else { self.folded(layer) };
        Needs::new(self.scratch(layer, budget), self.multipliers(layer).saturating_add(folded))
    }

    #[inline]
    fn scratch(self, layer: Layer<'_>, budget: Budget) -> usize {
        let (pixels, patch, filters) = match layer {
            Layer::Depthwise(spec) if self.is_direct(spec) => return 0,
            Layer::Conv(spec) | Layer::Depthwise(spec) | Layer::TransposedConv(spec) => {
                let pixels = (spec.y.output as usize).saturating_mul(spec.x.output as usize);
                (pixels, patch_bytes(spec), if stages(layer) { spec.group_channels().1 } else { 0 })
            }
            Layer::Dense(spec) => (spec.rows as usize, 0, 0),
        };
        let (tile, gathered) = match budget.is_frugal() {
            true if self.widens => (2, 2),
            true => (0, 4),
            false => {
                (TILE, (MAX_GATHERED_BYTES / patch.max(1) / TILE * TILE).clamp(TILE, 8 * TILE))
            }
        };
        // A lone pixel is widened in registers.
        let widened = if self.widens && pixels > 1 { tile.min(pixels) } else { 0 };
        let wide = wide_bytes(layer.depth()).saturating_mul(widened);
        let patches = wide.saturating_add(patch.saturating_mul(gathered.min(pixels)));
        // Staged filters take at most half of the scratch.
        let staged = layer.depth().saturating_mul(filters.min(MAX_STAGED));
        patches.max(staged).saturating_add(staged).min(budget.scratch_limit()).max(patch)
    }

    /// `sum` adds up the `i8` weights of a filter.
    #[inline]
    pub(crate) fn derive(
        self,
        layer: Layer<'_>,
        constants: Constants<'_>,
        derived: &mut [u8],
        sum: impl Fn(&[u8]) -> i32,
    ) -> Result<(), Fault> {
        let (front, biases) =
            derived.split_at_mut_checked(self.multipliers(layer)).ok_or(Fault::Shape)?;
        if let [mantissa @ .., shift] = front
            && self.keeps_only_multiplier(layer)
        {
            require(constants.scales.len() >= 4)?;
            let only = constants.multiplier(layer.arithmetic(), 0);
            Unaligned::slice_mut(mantissa).fill(Unaligned::new(only.mantissa));
            *shift = only.shift.min(31) as u8;
        }
        portable::derived::derive(layer, constants, front)?;
        if self.folds && !biases.is_empty() { fold(layer, &constants, biases, sum) } else { Ok(()) }
    }
}

fn fold(
    layer: Layer<'_>,
    constants: &Constants<'_>,
    biases: &mut [u8],
    sum: impl Fn(&[u8]) -> i32,
) -> Result<(), Fault> {
    constants.check(Precision::Int8, layer.channels(), layer.depth())?;
    require(biases.len() / 4 == layer.channels())?;
    let zero_point = i32::from(layer.arithmetic().input_zero_point);
    let mut weights = constants.weights;
    for (channel, bias) in Unaligned::slice_mut(biases).iter_mut().enumerate() {
        let filter = weights.split_off(..layer.depth()).ok_or(Fault::Shape)?;
        let total = sum(filter);
        bias.set(
            element::<i32>(constants.bias, channel).wrapping_sub(total.wrapping_mul(zero_point)),
        );
    }
    Ok(())
}
