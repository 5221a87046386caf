//! The two instruction sets, as the drivers see them.

use crate::mcu::profile::Profile;

#[cfg(any(feature = "cortex-m-dsp", not(target_os = "none")))]
pub(super) const DSP: Profile =
    Profile { widens: true, folds: false, lanes: 4, adds_aligned: false, clamps: false };

#[cfg(any(feature = "cortex-m-mve", not(target_os = "none")))]
pub(super) const MVE: Profile =
    Profile { widens: false, folds: true, lanes: 8, adds_aligned: true, clamps: true };

#[cfg(test)]
mod tests {
    use crate::{Arithmetic, Axis, Backend, Budget, ConvSpec, CortexMDsp, CortexMMve, DenseSpec};
    use crate::{Layer, Needs, Precision};

    #[test]
    fn sizes_are_those_that_prepared_programs_rely_on() {
        let mut arithmetic = Arithmetic::new(Precision::Int8, true);
        arithmetic.input_zero_point = -128;
        let axis = Axis::same(8, 3, 1);
        let conv = ConvSpec::new(axis, axis, [16, 16], arithmetic);
        let (direct, fanned) = (conv.grouped(16), ConvSpec::new(axis, axis, [1, 8], arithmetic));
        let dense = DenseSpec { rows: 1, depth: 640, units: 128, arithmetic };
        let (generous, frugal) = (Budget::GENEROUS, Budget::FRUGAL);
        for (layer, budget, dsp, mve) in [
            (Layer::Conv(&conv), generous, (4 * 288 + 12 * 144, 80), (12 * 144, 144)),
            (Layer::Conv(&conv), frugal, (2 * 288 + 2 * 144, 80), (4 * 144, 80)),
            (Layer::Conv(&conv), generous.with_scratch_limit(1), (144, 80), (144, 144)),
            (Layer::Depthwise(&direct), generous, (0, 80), (0, 80)),
            (Layer::Depthwise(&fanned), frugal, (2 * 72, 40), (2 * 72, 40)),
            (Layer::Dense(&dense), generous, (0, 640), (0, 640 + 512)),
        ] {
            let sizes = |needs: Needs| (needs.scratch, needs.derived);
            assert_eq!(sizes(CortexMDsp.needs(layer, budget)), dsp, "{layer:?}");
            assert_eq!(sizes(CortexMMve.needs(layer, budget)), mve, "{layer:?}");
        }
    }
}
