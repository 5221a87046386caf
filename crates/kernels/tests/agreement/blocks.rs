//! The order in which the portable kernels read filters.

use std::cell::RefCell;

use arenite_kernels::{Arithmetic, Axis, Backend, ConvJob, ConvSpec, DenseJob, DenseSpec, Fault};
use arenite_kernels::{Constants, FilterBlock, Gemm, Layer, Precision, Product, Rows, RowsMut};

const DEPTH: usize = 18;
const FILTERS: usize = 22;
const BLOCK: FilterBlock = FilterBlock::of_bytes(9 * DEPTH);

/// Notes the block of each product, where every weight is the number of its filter.
#[derive(Default)]
struct Watcher(RefCell<Vec<i8>>);

impl Gemm for Watcher {
    fn multiply_int8(&self, product: Product<'_, i8, i32>, _: i16) -> Result<(), Fault> {
        let weights = product.weights();
        self.0.borrow_mut().extend((0..weights.rows()).map(|row| weights.row(row)[0] / 8));
        Ok(())
    }
}

impl Backend for Watcher {
    fn name(&self) -> &'static str {
        "watcher"
    }
}

/// The blocks that `run` visits, in order.
fn visits(run: impl Fn(&Watcher, Constants<'_>) -> Result<(), Fault>) -> Vec<i8> {
    let weights: Vec<u8> = (0..FILTERS * DEPTH).map(|at| (at / DEPTH) as u8).collect();
    let watcher = Watcher::default();
    run(&watcher, Constants::new(&weights, &[], &1f32.to_le_bytes())).unwrap();
    let mut visits = watcher.0.take();
    visits.dedup();
    visits
}

#[test]
fn a_job_never_returns_to_a_block() {
    let (axis, arithmetic) = (Axis::same(5, 3, 1), Arithmetic::new(Precision::Int8, false));
    let spec = &ConvSpec::new(axis, axis, [2, FILTERS as u16], arithmetic);
    assert_eq!((BLOCK.filters(Layer::Conv(spec)), BLOCK.passes(Layer::Conv(spec))), (8, 3));
    for kernel in [Watcher::conv_int8, Watcher::transposed_conv_int8] {
        let blocks = visits(|watcher, constants| {
            let (mut output, mut scratch) = ([0; 25 * FILTERS], [0; 2 * DEPTH]);
            let (from, to) = (Rows::whole(&[0; 50], 5), RowsMut::whole(&mut output, 5));
            let mut job = ConvJob::new(spec, constants, &[], from, to, &mut scratch);
            job.block = BLOCK;
            kernel(watcher, job)
        });
        assert_eq!(blocks, [0, 1, 2]);
    }
    let spec = &DenseSpec::new(40, DEPTH as u32, FILTERS as u32, arithmetic);
    let blocks = visits(|watcher, constants| {
        let mut output = [0; 40 * FILTERS];
        let mut job = DenseJob::new(spec, constants, &[], &[0; 40 * DEPTH], &mut output, &mut []);
        job.block = BLOCK;
        watcher.dense_int8(job)
    });
    assert_eq!(blocks, [0, 1, 2]);
}
