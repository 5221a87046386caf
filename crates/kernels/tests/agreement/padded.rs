//! Layers with padded filters, against the reference with the same in order.

use arenite_kernels::{Arithmetic, Axis, Backend, Budget, Constants, ConvJob, ConvSpec, DenseJob};
use arenite_kernels::{DenseSpec, Esp32S3, Fault, Layer, Packing, Precision, Reference};
use arenite_kernels::{Rows, RowsMut};
use fastrand::Rng;

use crate::draw::{self, Stored, assert_same};

/// Lends `bytes` on a boundary of 16 or, in one draw of three, past one.
fn placed<'a>(rng: &mut Rng, store: &'a mut Vec<u8>, bytes: &[u8]) -> &'a mut [u8] {
    store.resize(bytes.len() + 32, 0x33);
    let start = store.as_ptr().align_offset(16) + [0, 0, rng.usize(1..16)][rng.usize(..3)];
    let place = &mut store[start..][..bytes.len()];
    place.copy_from_slice(bytes);
    place
}

/// Computes an output from constants, derived bytes, an input and scratch, packed or not.
type Run<'f> =
    dyn Fn(bool, Constants<'_>, &[u8], &[u8], &mut [u8], &mut [u8]) -> Result<(), Fault> + 'f;

fn compare(rng: &mut Rng, layer: Layer<'_>, [inputs, outputs]: [usize; 2], run: &Run<'_>) {
    let (filters, depth) = (layer.channels(), layer.depth());
    let stored = Stored::new(rng, Precision::Int8, filters, depth);
    let (constants, input) = (stored.constants(), draw::values(rng, inputs, 1));
    let mut want = vec![0; outputs];
    run(false, constants, &[], &input, &mut want, &mut []).unwrap();

    assert!(Packing::Padded.suits(layer, constants));
    let mut weights = vec![0x55; Packing::Padded.bytes(filters, depth)];
    Packing::Padded.pack(depth, constants.weights, &mut weights);
    let limited = Budget::GENEROUS.with_scratch_limit(depth * rng.usize(1..4));
    for budget in [Budget::GENEROUS, Budget::FRUGAL, limited] {
        let (needs, [a, b, c]) = (Esp32S3.needs(layer, budget), &mut [const { Vec::new() }; 3]);
        assert!(needs.scratch <= budget.scratch_limit());
        let mut packed = Constants::new(placed(rng, a, &weights), constants.bias, constants.scales);
        let (derived, got) = (&mut vec![0; needs.derived], &mut vec![0; outputs]);
        Esp32S3.derive(layer, packed, derived).unwrap();
        let (input, scratch) = (placed(rng, b, &input), placed(rng, c, &vec![0x77; needs.scratch]));
        run(true, packed, derived, input, got, scratch).unwrap();
        assert_same(got, &want, 1, &|| format!("{layer:?} {needs:?}"));

        packed.weights = &packed.weights[..weights.len() - 1];
        assert_eq!(run(true, packed, derived, input, got, scratch), Err(Fault::Shape));
    }
}

fn arithmetic(rng: &mut Rng) -> Arithmetic {
    let mut drawn = std::iter::repeat_with(|| draw::arithmetic(rng));
    drawn.find(|it| it.precision() == Precision::Int8).unwrap()
}

#[test]
fn convolutions() {
    let rng = &mut Rng::with_seed(1);
    for round in 0..300 {
        let mut axes = [draw::axis(rng, 7), draw::axis(rng, 21)];
        if round % 3 == 0 {
            axes = axes.map(|it| Axis::same(it.input() as u32, 1, it.stride() as u16));
        }
        let ([y, x], channels) = (axes, [draw::channels(rng).max(4), draw::channels(rng)]);
        let plain = &ConvSpec::new(y, x, channels, arithmetic(rng));
        let spec = &plain.packed();
        let sizes = [
            y.input() * x.input() * spec.input_channels(),
            y.output() * x.output() * spec.output_channels(),
        ];
        compare(rng, Layer::Conv(spec), sizes, &|packs, constants, derived, from, to, scratch| {
            let (from, to) = (Rows::whole(from, y.input()), RowsMut::whole(to, y.output()));
            let spec = if packs { spec } else { plain };
            let job = ConvJob::new(spec, constants, derived, from, to, scratch);
            if packs { Esp32S3.conv_packed(job) } else { Reference.conv_int8(job) }
        });
    }
}

#[test]
fn dense_layers() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..300 {
        // The last is too deep for the loop.
        let depth = [rng.usize(4..300), 16 * rng.usize(1..20), 8200][rng.usize(..41) / 20];
        let (rows, units) = ([1, 1, 2, 37][rng.usize(..4)], usize::from(draw::channels(rng)));
        let plain = &DenseSpec::new(rows as u32, depth as u32, units as u32, arithmetic(rng));
        let (spec, first) = (&plain.packed(), rng.usize(..units) * rng.usize(..2));
        let sizes = [rows * depth, rows * (units - first)];
        compare(rng, Layer::Dense(spec), sizes, &|packs, constants, derived, from, to, scratch| {
            let spec = if packs { spec } else { plain };
            let mut job = DenseJob::new(spec, constants, derived, from, to, scratch);
            job.units.start = first;
            if packs { Esp32S3.dense_packed(job) } else { Reference.dense_int8(job) }
        });
    }
}
