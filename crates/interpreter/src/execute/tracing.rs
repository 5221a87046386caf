//! Tests that the audit's traffic is true, by counting the slices that kernels are really handed.
//!
//! A slice's memory follows from its address, so nothing here relies on the program's regions.

use core::ops::Range;
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::vec;
use std::vec::Vec;

use arenite_arena::{Single, Tier, Tiered, lend};
use arenite_model::Model;
use arenite_testkit::Network;

use crate::kernel::{Band, Inputs};
use crate::program::{Operand, Role, Step};
use crate::{Goal, Input, Interpreter, Io, Output};

#[derive(Default)]
struct Trace {
    /// Addresses and lengths.
    counted: Vec<(usize, usize)>,
    /// What counts once, however often it is handed over: a step, an operand's address and a row.
    seen: BTreeSet<(usize, (u8, u32), usize)>,
}

std::thread_local! {
    static TRACE: RefCell<Trace> = RefCell::default();
}

pub(super) fn count(bytes: &[u8]) {
    TRACE.with_borrow_mut(|trace| trace.counted.push((bytes.as_ptr().addr(), bytes.len())));
}

fn count_once(step: &Step, operand: &Operand, row: usize, bytes: &[u8]) {
    let key =
        (core::ptr::from_ref(step).addr(), (bytemuck::cast(operand.region), operand.offset), row);
    if TRACE.with_borrow_mut(|trace| trace.seen.insert(key)) {
        count(bytes);
    }
}

pub(super) fn derivation(inputs: Inputs<'_>) {
    for (index, _) in inputs.operands.iter().enumerate().filter(|(_, o)| o.role == Role::SCALES) {
        count(inputs.whole(index).unwrap());
    }
}

pub(super) fn band(step: &Step, band: &mut Band<'_>) {
    if step.row_bytes != 0 || band.rows.end > band.last_row {
        band.output.range().for_each(|row| count(band.output.row(row).unwrap()));
    }
    [&*band.scratch, band.carry, band.derived, band.lookup].into_iter().for_each(count);
    let operands = band.inputs.operands;
    for (index, operand) in operands.iter().enumerate().filter(|(_, o)| o.role.is_input()) {
        let is_staged =
            operands.iter().any(|o| o.role == Role::STAGE && usize::from(o.link) == index + 1);
        if band.inputs.is_in_place(index) {
            band.rows
                .clone()
                .for_each(|row| count_once(step, operand, row, band.output.row(row).unwrap()));
        } else if operand.link == Operand::ALL_ROWS
            && (is_staged || operand.region == crate::program::Region::MODEL)
        {
            count(band.inputs.whole(index).unwrap());
        } else {
            let rows = band.inputs.rows(index).unwrap();
            rows.range().for_each(|row| count_once(step, operand, row, rows.row(row).unwrap()));
        }
    }
}

fn addresses(bytes: &[u8]) -> Range<usize> {
    bytes.as_ptr().addr()..bytes.as_ptr().addr() + bytes.len()
}

// Those of `Network::random`. With all operators, this test takes twice as long to build.
crate::operator_set!(Random = [
    ADD: Int8, AVERAGE_POOL_2D: Int8, CONCATENATION: Int8, CONV_2D: Int8, DEPTHWISE_CONV_2D: Int8,
    FULLY_CONNECTED: Int8, LOGISTIC: Int8, MAX_POOL_2D: Int8, MEAN: Int8, MUL: Int8, PAD: Int8,
    RELU: Int8, RESHAPE: Int8, RESIZE_BILINEAR: Int8, RESIZE_NEAREST_NEIGHBOR: Int8, SLICE: Int8,
    TRANSPOSE: Int8,
]);

#[test]
fn the_audits_traffic_is_what_kernels_are_handed() {
    let mut roles = BTreeSet::new();
    for seed in 0..120 {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = Network::random(seed, 10);
        let (mut fast, mut slow) = (vec![0; random.usize(..6000)], vec![0; 1 << 20]);
        let places = [addresses(&fast), addresses(&slow), addresses(&file)];
        let builder = Interpreter::builder(Model::new(&file).unwrap())
            .operators::<Random>()
            .goal(if seed % 3 == 0 { Goal::Ram } else { Goal::Speed })
            .io([Io::Arena, Io::Arena, Io::Caller, Io::Rows][seed as usize % 4]);
        let stated = lend(&mut fast, |fast| {
            lend(&mut slow, |slow| {
                let mut model = builder
                    .build(&mut Tiered::new([Single::new(fast), Single::new(slow)]))
                    .unwrap();
                let inputs: Vec<_> = (0..)
                    .map_while(|i| model.input_info(i).ok())
                    .map(|i| vec![1; i.bytes()])
                    .collect();
                let mut outputs: Vec<_> = (0..)
                    .map_while(|i| model.output_info(i).ok())
                    .map(|i| vec![0; i.bytes()])
                    .collect();
                let inputs: Vec<_> = inputs.iter().map(|bytes| Input::bytes(bytes)).collect();
                let mut outputs: Vec<_> =
                    outputs.iter_mut().map(|bytes| Output::bytes(bytes)).collect();
                TRACE.take();
                model.start(&inputs, &mut outputs).unwrap().finish().unwrap();
                roles.extend(
                    model
                        .parts
                        .image
                        .program()
                        .operands
                        .iter()
                        .map(|o| bytemuck::cast::<_, u8>(o.role)),
                );
                let audit = model.audit();
                [audit.traffic(Tier::new(0)), audit.traffic(Tier::new(1)), audit.model_traffic()]
            })
        });
        let counted = TRACE.take().counted;
        let inside = |place: Range<usize>| {
            counted
                .iter()
                .filter(|(at, _)| place.contains(at))
                .map(|&(_, bytes)| bytes as u64)
                .sum::<u64>()
        };
        assert_eq!(stated, places.map(inside), "seed {seed}");
    }
    assert_eq!(roles.len(), 12, "every role but STATE should occur: {roles:?}");
}
