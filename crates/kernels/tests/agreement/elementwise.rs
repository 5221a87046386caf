//! Pools, addition and tables.

use arenite_kernels::ops::binary::{Pairing, Product, SquaredDifference};
use arenite_kernels::ops::number::Affine;
use arenite_kernels::ops::pool::{self, Average, Max};
use arenite_kernels::{
    AddJob, AddSpec, Axis, Backend, PoolJob, PoolSpec, Reference, Rows, RowsMut,
};
use arenite_kernels::{AnyBackend, Clamp};
use fastrand::Rng;

use crate::backends;
use crate::draw::{self, Stage};

fn run_pool(backend: &dyn Backend, greatest: bool, job: PoolJob<'_>) {
    if greatest { backend.max_pool_int8(job) } else { backend.average_pool_int8(job) }.unwrap();
}

#[test]
fn pools() {
    let rng = &mut Rng::with_seed(7);
    for round in 0..900 {
        let [y, x] = [9, 25].map(|widest| {
            let axis = draw::axis(rng, widest).with_dilation(1);
            let global =
                Axis::new(axis.input() as u32, 1, axis.input() as u16, axis.stride() as u16);
            if round % 4 == 0 { global } else { axis }
        });
        let (channels, greatest) = (usize::from(draw::channels(rng)), rng.bool());
        let spec = &PoolSpec::new(y, x, channels as u32, draw::clamp(rng, 1));
        let (input_row, output_row) = (x.input() * channels, x.output() * channels);
        let (input_rows, output_rows) = (2 * y.input(), 2 * y.output());
        let input = draw::values(rng, input_rows * input_row, 1);
        let mut want = vec![0; output_rows * output_row];
        let (from, to) = (Rows::whole(&input, input_rows), RowsMut::whole(&mut want, output_rows));
        run_pool(&Reference, greatest, PoolJob::new(spec, from, to));

        for backend in backends() {
            let (height, mut got) = (rng.usize(1..=output_rows), Vec::new());
            for first in (0..output_rows).step_by(height) {
                let band = first..output_rows.min(first + height);
                let from = Stage::holding(
                    rng,
                    draw::rows_read(&y, band.clone(), false),
                    input_row,
                    &input,
                );
                let mut to = Stage::new(rng, band, output_row);
                run_pool(&*backend, greatest, PoolJob::new(spec, from.rows(), to.rows_mut()));
                got.extend(to.contents());
            }
            assert_eq!(got, want, "{} {spec:?}", backend.name());
        }
        if round % 4 == 0 {
            let image = &input[..input.len() / 2];
            let by_rows = if greatest { row_by_row::<Max> } else { row_by_row::<Average> };
            assert_eq!(by_rows(spec, image), want[..channels]);
        }
    }
}

fn row_by_row<R: pool::Reduction<i8>>(spec: &PoolSpec, image: &[u8]) -> Vec<u8> {
    let channels = spec.channels();
    let (mut states, mut output) = (vec![R::START; channels], vec![0; channels]);
    for row in image.chunks(spec.x().input() * channels) {
        pool::accumulate::<i8, R>(&mut states, row).unwrap();
    }
    pool::finish::<i8, R>(&states, image.len() / channels, spec.clamp(), &mut output).unwrap();
    output
}

#[test]
fn additions() {
    let rng = &mut Rng::with_seed(8);
    for round in 0..3000 {
        let scales = [(); 3].map(|()| match round % 4 {
            0 => 2f32.powi(rng.i32(-3..3)),
            1 => 2f32.powf(rng.f32() * 40.0 - 20.0),
            _ => 0.2 + rng.f32(),
        });
        let (zero_points, clamp) = ([(); 3].map(|()| rng.i16(-128..128)), draw::clamp(rng, 1));
        let make = if rng.bool() { AddSpec::add } else { AddSpec::sub };
        let (spec, len) = (&make(1, scales, zero_points, clamp), rng.usize(..300));
        let [left, right] = [(); 2].map(|()| draw::values(rng, len, 1));
        let apply = |(&a, &b): (&u8, &u8)| spec.apply((a as i8).into(), (b as i8).into()) as u8;
        let want: Vec<u8> = left.iter().zip(&right).map(apply).collect();
        for backend in backends() {
            for (a, b, start) in [(true, true, &left), (false, true, &left), (true, false, &right)]
            {
                let mut got = start.clone();
                let job = AddJob::new(spec, a.then_some(&left), b.then_some(&right), &mut got);
                backend.add_int8(job).unwrap();
                assert_eq!(got, want, "{} {spec:?}", backend.name());
            }
        }
    }
}

#[test]
fn products_and_squared_differences() {
    let rng = &mut Rng::with_seed(10);
    for round in 0..2000 {
        let [a, b, output] = [(); 3].map(|()| {
            let exponent =
                if round % 3 == 0 { rng.i8(-9..2).into() } else { rng.f32() * 9.0 - 8.0 };
            Affine { scale: 2f32.powf(exponent), zero: rng.i32(-128..128) }
        });
        let function = match rng.bool() {
            true => Pairing::Mul(Product::for_mul([a, b], output, draw::clamp(rng, 1))),
            false => Pairing::Squared(SquaredDifference::new::<i8>([a, b], output)),
        };
        let len = rng.usize(..200);
        let [left, right, mut want, mut got] = [(); 4].map(|()| draw::values(rng, len, 1));
        Reference.combine_int8(function, [&left, &right], &mut want).unwrap();
        for backend in backends() {
            got.fill(7);
            backend.combine_int8(function, [&left, &right], &mut got).unwrap();
            assert_eq!(got, want, "{} {function:?}", backend.name());
        }
    }
}

/// Vector backends estimate a sum, and must notice each estimate that could round the other way.
#[test]
fn every_pair_of_operands_adds_alike() {
    let (rng, fastest) = (&mut Rng::with_seed(11), AnyBackend::fastest());
    let [left, right] =
        [0, 8].map(|shift| (0..65536).map(|pair| (pair >> shift) as u8).collect::<Vec<_>>());
    for _ in 0..150 {
        let scales = [(); 3].map(|()| 2f32.powf(rng.f32() * 4.0));
        let make = if rng.bool() { AddSpec::add } else { AddSpec::sub };
        let spec = make(1, scales, [(); 3].map(|()| rng.i16(-128..128)), Clamp::INT8);
        let [want, got] = [&Reference as &dyn Backend, &fastest].map(|backend| {
            let mut output = left.clone();
            backend.add_int8(AddJob::new(&spec, None, Some(&right), &mut output)).unwrap();
            output
        });
        assert!(got == want, "{spec:?}");
    }
}

#[test]
fn tables() {
    let rng = &mut Rng::with_seed(9);
    for len in 0..400 {
        let table: [u8; 256] = std::array::from_fn(|_| rng.u8(..));
        let values = draw::values(rng, len, 1);
        let want: Vec<u8> = values.iter().map(|&value| table[usize::from(value)]).collect();
        for backend in backends() {
            let mut got = values.clone();
            backend.lookup(&table, &mut got);
            assert_eq!(got, want, "{}", backend.name());
        }
    }
}
