//! A comparison of a backend with the reference, to be run once on a new board.

mod operands;
mod outcome;
mod trial;

pub use self::outcome::{SelfTestError, SelfTestTiming};
use self::trial::{Shape, Trial, Window};
use crate::{Backend, Budget, Precision};

/// One built-in layer, on which any backend must give the results of [`Reference`](crate::Reference).
///
/// ```
/// use arenite_kernels::{Portable, SelfTest};
///
/// # let cycle_counter = || 0;
/// let mut memory = [0; SelfTest::MEMORY];
/// for layer in SelfTest::all() {
///     let timing = layer.run(&Portable, &mut memory, &mut || cycle_counter())?;
///     println!("{}: {} cycles, reference {}", layer.name(), timing.backend, timing.reference);
/// }
/// # Ok::<(), arenite_kernels::SelfTestError>(())
/// ```
#[derive(Debug)]
pub struct SelfTest {
    name: &'static str,
    precision: Precision,
    shape: Shape,
}

impl SelfTest {
    /// The bytes that do for every layer on every backend of this crate.
    pub const MEMORY: usize = 32 << 10;

    /// The layers: convolutions, dense layers, pools, sums and a table, in each type.
    pub const fn all() -> &'static [Self] {
        LAYERS
    }

    /// A few words, such as `int8 max pool`.
    pub const fn name(&self) -> &'static str {
        self.name
    }

    /// Runs it twice on both: with aligned operands and generous scratch, which is timed, and then
    /// at odd addresses with frugal scratch. `clock` may wrap.
    ///
    /// # Errors
    /// The first difference, or why there was nothing to compare.
    pub fn run(
        &self,
        backend: &dyn Backend,
        memory: &mut [u8],
        clock: &mut dyn FnMut() -> u32,
    ) -> Result<SelfTestTiming, SelfTestError> {
        let generous = Budget::GENEROUS.with_scratch_limit(Self::MEMORY / 4);
        let trial = Trial::new(self.precision, self.shape);
        let timing = trial.compare(backend, generous, memory, true, clock)?;
        trial.compare(backend, Budget::FRUGAL, memory, false, clock)?;
        Ok(timing)
    }
}

/// The depths and channels differ so that each of a backend's loops meets one.
const LAYERS: &[SelfTest] = {
    use Precision::{Float32, Int8, Int16};
    use Shape::{Add, AveragePool, Conv, Dense, Depthwise, Lookup, MaxPool};

    const fn layer(name: &'static str, precision: Precision, shape: Shape) -> SelfTest {
        SelfTest { name, precision, shape }
    }
    const fn window(size: u32, filter: u16, stride: u16) -> Window {
        Window { size, filter, stride }
    }
    &[
        layer("int8 1x1 convolution of 8 channels", Int8, Conv(window(9, 1, 1), [8, 16])),
        layer("int8 1x1 convolution of 64 channels", Int8, Conv(window(6, 1, 1), [64, 32])),
        layer("int8 1x1 convolution of 128 channels", Int8, Conv(window(5, 1, 1), [128, 19])),
        layer("int8 3x3 convolution of 3 channels", Int8, Conv(window(16, 3, 2), [3, 8])),
        layer("int8 3x3 convolution of 16 channels", Int8, Conv(window(7, 3, 1), [16, 16])),
        layer("int8 3x3 depthwise of 32 channels", Int8, Depthwise(window(8, 3, 1), [32, 32])),
        layer("int8 5x5 depthwise of 20 channels", Int8, Depthwise(window(9, 5, 2), [20, 20])),
        layer("int8 3x3 depthwise of 1 channel", Int8, Depthwise(window(12, 3, 2), [1, 8])),
        layer("int8 dense layer of 1 row", Int8, Dense { rows: 1, depth: 250, units: 14 }),
        layer("int8 dense layer of 5 rows", Int8, Dense { rows: 5, depth: 90, units: 21 }),
        layer("int8 max pool", Int8, MaxPool(window(7, 3, 2), 32)),
        layer("int8 average pool", Int8, AveragePool(window(7, 3, 2), 32)),
        layer("int8 addition", Int8, Add(1003)),
        layer("lookup table", Int8, Lookup(1003)),
        layer("16x8 convolution", Int16, Conv(window(6, 3, 1), [9, 10])),
        layer("16x8 depthwise", Int16, Depthwise(window(6, 3, 1), [18, 18])),
        layer("16x8 dense layer", Int16, Dense { rows: 1, depth: 100, units: 14 }),
        layer("int16 max pool", Int16, MaxPool(window(7, 3, 2), 18)),
        layer("int16 average pool", Int16, AveragePool(window(7, 3, 2), 18)),
        layer("int16 addition", Int16, Add(501)),
        layer("float convolution", Float32, Conv(window(5, 3, 1), [5, 9])),
        layer("float depthwise", Float32, Depthwise(window(5, 3, 1), [18, 18])),
        layer("float dense layer", Float32, Dense { rows: 1, depth: 70, units: 10 }),
    ]
};
