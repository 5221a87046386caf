//! Layers whose weights are packed for the backend, against the reference with the same in order.

use arenite_kernels::{Backend, Budget, Constants, ConvJob, ConvSpec, DenseJob, DenseSpec, Fault};
use arenite_kernels::{Layer, Precision, Reference, Rows, RowsMut};

use crate::cases::{Case, Image, compare, with_scratch};
use crate::draw::{self, Store};

pub(crate) const ALL: [(&str, Case); 2] =
    [("packed convolutions", convolution), ("packed dense layers", dense)];

/// Computes an output from constants and derived bytes, with scratch after it. It is told if the
/// weights are packed.
type Run<'f> =
    dyn FnMut(bool, Constants<'_>, &[u8], &mut [u8], &mut [u8]) -> Result<(), Fault> + 'f;

fn compare_packed(
    backend: &dyn Backend,
    store: &mut Store<'_>,
    (layer, len): (Layer<'_>, usize),
    run: &mut Run<'_>,
) -> Option<()> {
    let (packing, filters, depth) = (backend.packing()?, layer.channels(), layer.depth());
    let constants = store.packable(filters, depth)?;
    packing.suits(layer, constants).then_some(())?;
    let weights = store.bytes(packing.bytes(filters, depth))?;
    packing.pack(depth, constants.weights, weights);
    let packed = Constants::new(weights, constants.bias, constants.scales);
    let limited = Budget::GENEROUS.with_scratch_limit(store.rng.usize(..16 * depth));
    let budget = [Budget::GENEROUS, Budget::FRUGAL, limited][store.rng.usize(..3)];
    let needs = backend.needs(layer, budget);
    let derived = store.bytes(needs.derived)?;
    let outcome = backend.derive(layer, packed, derived);
    with_scratch(store, (&layer, needs.scratch), |store, scratch| {
        compare(backend, store, (&(layer, needs), len), &mut |backend, output| {
            let packs = backend.packing().is_some();
            outcome?;
            run(packs, if packs { packed } else { constants }, derived, output, scratch)
        })
    })
}

fn convolution(backend: &dyn Backend, store: &mut Store<'_>) -> Option<()> {
    let rng = &mut *store.rng;
    let (y, x) = (draw::axis(rng, 4, true), draw::axis(rng, 11, true));
    let least = 4usize.div_ceil(y.filter() * x.filter()) as u16;
    let channels = [rng.u16(least..20), 4 * rng.u16(1..10)];
    let spec = &ConvSpec::new(y, x, channels, draw::arithmetic(rng, Some(Precision::Int8)));
    let rows = [x.input() * usize::from(channels[0]), x.output() * usize::from(channels[1])];
    let [from, to] = Image::pair(store, &y, rows);
    let (input, block) = (store.bytes(from.bytes)?, draw::block(store.rng, spec.patch_len()));
    let layer = (Layer::Conv(spec), to.bytes);
    compare_packed(backend, store, layer, &mut |packs, constants, derived, output, scratch| {
        let input = Rows::new(input, from.ring.clone())?;
        let output = RowsMut::new(output, to.ring.clone())?;
        let mut job = ConvJob::new(spec, constants, derived, input, output, scratch);
        job.block = block;
        if packs { backend.conv_packed(job) } else { Reference.conv_int8(job) }
    })
}

fn dense(backend: &dyn Backend, store: &mut Store<'_>) -> Option<()> {
    let rng = &mut *store.rng;
    let (depth, fours, rows) =
        (3 + rng.usize(1..20) * rng.usize(1..20), rng.usize(1..12), rng.usize(1..6));
    let (units, first) = (4 * fours, 4 * rng.usize(..fours) * rng.usize(..2));
    let arithmetic = draw::arithmetic(rng, Some(Precision::Int8));
    let spec = &DenseSpec::new(rows as u32, depth as u32, units as u32, arithmetic);
    let (block, input) = (draw::block(rng, depth), store.bytes(rows * depth)?);
    let layer = (Layer::Dense(spec), rows * (units - first));
    compare_packed(backend, store, layer, &mut |packs, constants, derived, output, scratch| {
        let mut job = DenseJob::new(spec, constants, derived, input, output, scratch);
        (job.units.start, job.block) = (first, block);
        if packs { backend.dense_packed(job) } else { Reference.dense_int8(job) }
    })
}
