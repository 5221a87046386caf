//! Estimates of the time that a layer takes.

use crate::{Budget, FilterBlock, Layer, Precision};

/// The processor cycles that a layer takes, if no memory makes the core wait. It is an estimate.
///
/// ```
/// use arenite_kernels::{Backend, Budget, Cycles, Gemm, Layer};
///
/// /// Does 64 multiply-adds in a cycle, and takes 200 cycles to start.
/// struct Accelerator;
///
/// impl Gemm for Accelerator {}
///
/// impl Backend for Accelerator {
///     fn name(&self) -> &'static str {
///         "accelerator"
///     }
///
///     fn cycles(&self, layer: Layer<'_>, _: Budget) -> Cycles {
///         let each_pixel = layer.channels() as u64 * layer.depth() as u64;
///         Cycles::new(layer.pixels() * each_pixel / 64, 200)
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cycles {
    /// For all its rows, however they are divided into bands.
    pub rows: u64,
    /// For starting each band.
    pub each_band: u32,
}

impl Cycles {
    /// The two parts, as the fields describe them.
    pub const fn new(rows: u64, each_band: u32) -> Self {
        Self { rows, each_band }
    }
}

/// The cycles of one kind of loop.
#[derive(Clone, Copy)]
pub(crate) struct Rate {
    /// For a hundred multiply-adds.
    products: u16,
    /// For rescaling and storing one output.
    output: u16,
}

const fn rate(products: u16, output: u16) -> Rate {
    Rate { products, output }
}

/// The speed of a backend's loops on its core.
pub(crate) struct Rates {
    /// Products of `i8` values over several pixels: with generous scratch, and with frugal.
    int8: [Rate; 2],
    /// The same over one pixel, which shares its weights with no other.
    lone: Rate,
    /// Both again, with packed weights.
    packed: Rate,
    lone_packed: Rate,
    depthwise: Rate,
    int16: Rate,
    float: Rate,
    lone_float: Rate,
    float_depthwise: Rate,
    /// For bringing a hundred values of a patch into the form that the loops take.
    gathering: u16,
    /// For finding each line of a patch, unless the patch is one pixel.
    each_line: u16,
    each_band: u16,
}

impl Rates {
    /// Instructions on RV32, which is where the portable kernels are the only ones.
    pub(crate) const PORTABLE: Self = Self {
        int8: [rate(295, 23), rate(310, 25)],
        lone: rate(370, 35),
        packed: rate(295, 23),
        lone_packed: rate(370, 35),
        depthwise: rate(540, 25),
        int16: rate(900, 60),
        float: rate(8000, 100),
        lone_float: rate(8000, 100),
        float_depthwise: rate(8000, 100),
        gathering: 60,
        each_line: 30,
        each_band: 500,
    };

    /// By the timings of Arm's manual for the Cortex-M4.
    #[cfg(any(feature = "cortex-m-dsp", not(target_os = "none")))]
    pub(crate) const DSP: Self = Self {
        int8: [rate(121, 15), rate(128, 19)],
        lone: rate(163, 35),
        packed: rate(98, 15),
        lone_packed: rate(133, 20),
        depthwise: rate(330, 20),
        int16: rate(250, 60),
        float: rate(320, 28),
        lone_float: rate(390, 30),
        float_depthwise: rate(540, 10),
        gathering: 210,
        each_line: 45,
        each_band: 900,
    };

    /// Instructions on the Cortex-M55, most of which take a cycle.
    #[cfg(any(feature = "cortex-m-mve", not(target_os = "none")))]
    pub(crate) const MVE: Self = Self {
        int8: [rate(16, 7), rate(16, 8)],
        lone: rate(20, 12),
        packed: rate(16, 7),
        lone_packed: rate(20, 12),
        depthwise: rate(90, 6),
        int16: rate(40, 30),
        float: rate(80, 12),
        lone_float: rate(80, 12),
        float_depthwise: rate(400, 20),
        gathering: 30,
        each_line: 25,
        each_band: 700,
    };

    /// Instructions on the ESP32-S3. Those for floats are a guess: the emulated board has no unit for them.
    #[cfg(any(feature = "esp32s3", not(target_os = "none")))]
    pub(crate) const ESP32S3: Self = Self {
        int8: [rate(14, 14), rate(19, 36)],
        lone: rate(32, 80),
        packed: rate(14, 14),
        lone_packed: rate(32, 80),
        depthwise: rate(40, 19),
        int16: rate(1600, 60),
        float: rate(600, 30),
        lone_float: rate(600, 30),
        float_depthwise: rate(900, 30),
        gathering: 50,
        each_line: 25,
        each_band: 1000,
    };

    pub(crate) fn of(&self, layer: Layer<'_>, budget: Budget) -> Cycles {
        let (pixels, mut depth) = (layer.pixels(), layer.depth() as u64);
        if let Layer::TransposedConv(spec) = layer {
            // Each output meets only every stride-th tap.
            depth = depth.div_ceil((spec.y().stride() * spec.x().stride()).max(1) as u64);
        }
        // Filters that share an input channel run as those of a convolution do.
        let is_depthwise = matches!(layer, Layer::Depthwise(spec) if spec.group_channels().1 == 1);
        let lines = match layer {
            Layer::Conv(spec) | Layer::Depthwise(spec)
                if spec.y().filter() * spec.x().filter() > 1 =>
            {
                spec.y().filter() as u64
            }
            _ => 0,
        };
        let rate = match (layer.arithmetic().precision(), is_depthwise) {
            (Precision::Float32, true) => self.float_depthwise,
            (Precision::Float32, _) if pixels == 1 => self.lone_float,
            (Precision::Float32, _) => self.float,
            (_, true) => self.depthwise,
            (Precision::Int16 | Precision::Int16Bias32, _) => self.int16,
            _ if layer.arithmetic().is_packed() && pixels == 1 => self.lone_packed,
            _ if layer.arithmetic().is_packed() => self.packed,
            _ if pixels == 1 => self.lone,
            _ => self.int8[usize::from(budget.is_frugal())],
        };
        let passes = if is_depthwise { 0 } else { FilterBlock::DEFAULT.passes(layer) as u64 };
        let each_value =
            layer.channels() as u64 * u64::from(rate.products) + passes * u64::from(self.gathering);
        let each_pixel = each_value.saturating_mul(depth) / 100
            + layer.channels() as u64 * u64::from(rate.output)
            + passes * lines * u64::from(self.each_line);
        Cycles::new(each_pixel.saturating_mul(pixels), self.each_band.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Arithmetic, Axis, ConvSpec};

    #[test]
    fn a_layer_costs_its_products_its_outputs_and_its_patches() {
        let axis = Axis::same(10, 1, 1);
        let spec = ConvSpec::new(axis, axis, [100, 8], Arithmetic::new(Precision::Int8, true));
        let cycles = [Budget::GENEROUS, Budget::FRUGAL]
            .map(|it| Rates::PORTABLE.of(Layer::Conv(&spec), it).rows);
        assert_eq!(cycles, [100 * (8 * (295 + 23) + 60), 100 * (8 * (310 + 25) + 60)]);
    }
}
