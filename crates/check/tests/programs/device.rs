//! Each refusal of the verifier that a device runs when it opens a prepared file.

use arenite::{Error, Goal, Interpreter, Io, Model, Stale};
use arenite_prepare::Preparation;
use arenite_testkit::{Builtin, Graph, Operator, Tensor, TensorType};

use crate::branching;
use crate::records::{self, CONTINUES, FEED, JUMP, Place, Records, Step, role};
use crate::subject::{PLENTY, with_memories};

fn prepared(file: &[u8], io: Io) -> Records {
    Records::new(Preparation::new(file).goal(Goal::Ram).io(io).prepare().unwrap().bytes())
}

fn open(file: &[u8]) -> Result<(), Error> {
    let builder = Interpreter::builder(Model::new(file).unwrap());
    with_memories([PLENTY], |arena| builder.build_prepared(arena).map(drop))
}

#[track_caller]
fn assert_refused(valid: &Records, flaw: &'static str, edit: impl FnOnce(&mut Records)) {
    assert_eq!(open(&valid.clone().into_file()), Ok(()));
    let mut records = valid.clone();
    edit(&mut records);
    assert_eq!(open(&records.into_file()), Err(Error::Damaged(flaw)));
}

/// Three pools in one segment, with a ring after the first and the second. The last has a lookup
/// table.
fn pools(io: Io) -> Records {
    let image = || Tensor::new(TensorType::Int8, &[1, 64, 8, 8]).quantized(0.5, 3);
    let mut graph = Graph::new();
    let mut last = graph.input(image());
    for builtin in [[Builtin::MAX_POOL_2D; 3].as_slice(), &[Builtin::LEAKY_RELU]].concat() {
        let output = graph.tensor(image());
        let operator = Operator::new(builtin, &[last], &[output]);
        graph.operator(match builtin {
            Builtin::LEAKY_RELU => operator.option(0, 0.25f32),
            _ => operator.option(1, 1).option(2, 1).option(3, 3).option(4, 3),
        });
        last = output;
    }
    graph.mark_output(last);
    let records = prepared(&graph.build(), io);
    assert!(records.steps[1..].iter().all(|step| step.tick == CONTINUES));
    records
}

#[test]
fn the_seal_and_the_ports_tie_a_program_to_its_release_and_model() {
    let valid = pools(Io::Caller).into_file();
    for (at, is_repaired, error) in [
        (0, true, Error::Damaged("its checksum is wrong")),
        (170, false, Error::Damaged("its checksum is wrong")),
        (8, true, Error::Stale(Stale::Release)),
        (12, true, Error::Stale(Stale::Release)),
        (16, true, Error::Stale(Stale::Backend)),
        (20, true, Error::Stale(Stale::Backend)),
        (24, true, Error::Stale(Stale::Model)),
        (28, true, Error::Stale(Stale::Model)),
        // The length of the first table.
        (80, true, Error::Damaged("its header is wrong")),
    ] {
        let mut file = valid.clone();
        let program = records::program_of(&mut file);
        program[at] ^= 2;
        if is_repaired {
            records::repair_checksum(program);
        }
        assert_eq!(open(&file), Err(error), "byte {at}");
    }
    let mut records = Records::new(&valid);
    records.ports[1].tensor -= 1;
    assert_eq!(open(&records.into_file()), Err(Error::Stale(Stale::Model)));
}

#[test]
fn tables_must_be_whole_and_buffers_inside_their_memories() {
    let valid = &pools(Io::Caller);
    assert_refused(valid, "a table is shorter than its header says", |r| r.header.steps += 9);
    assert_refused(valid, "a buffer lies outside its memory", |r| r.ports[0].offset += 1 << 20);
    assert_refused(valid, "a buffer lies outside its memory", |r| {
        r.operands[1][0].place.region = 1
    });
    assert_refused(valid, "two steps share operands", |r| r.steps[1].first_operand = 0);
}

#[test]
fn each_step_must_be_well_formed() {
    let valid = &pools(Io::Caller);
    let (step, lookup) = valid.find(|_, operand| operand.role == role::LOOKUP)[0];
    assert_refused(valid, "a step has no output", |r| r.operands[0][0].role = role::INPUT);
    assert_refused(valid, "a step's rows do not match its output", |r| r.steps[0].rows = 0);
    assert_refused(valid, "a step's rows do not match its output", |r| r.steps[0].row_bytes *= 99);
    assert_refused(valid, "an input has no window", |r| r.operands[0][1].link = 99);
    assert_refused(valid, "a window does not match its input", |r| r.windows[0][0] = 0);
    assert_refused(valid, "a lookup table is not 256 bytes", |r| {
        r.operands[step][lookup].place.bytes = 16;
    });
    assert_refused(valid, "a copy has no target of its size", |r| {
        (r.operands[step][lookup].role, r.operands[step][lookup].link) = (role::STAGE, 99);
    });

    let fed = &pools(Io::Rows);
    assert_eq!(fed.steps[0].kernel, FEED);
    assert_refused(fed, "it takes rows of an input that has none", |r| r.steps[0].params = 1);
}

#[test]
fn a_jump_must_stay_between_segments() {
    let has_segment = |records: &Records| records.steps.iter().any(|step| step.tick == CONTINUES);
    let valid =
        (0..50).map(|seed| prepared(&branching::network(seed), Io::Arena)).find(has_segment);
    let valid = &valid.unwrap();
    let first = |wanted: fn(&Step) -> bool| valid.steps.iter().position(wanted).unwrap();
    let (jump, inner) = (first(|step| step.kernel >= JUMP), first(|step| step.tick == CONTINUES));
    assert_refused(valid, "a jump is inside a segment", |r| r.steps[jump].tick = CONTINUES);
    assert_refused(valid, "a jump enters a segment", |r| r.steps[jump].params = inner as u32);
}

#[test]
fn the_bands_of_a_segment_are_replayed() {
    let valid = &pools(Io::Caller);
    let (ring, frame) = (valid.operands[0][0].place, 64 * valid.steps[0].pitch as i32);
    assert_refused(valid, "a segment is too long", |r| r.steps[0].tick = 31);
    assert_refused(valid, "a row is read before it is made", |r| r.steps[1].start -= frame);
    assert_refused(valid, "a ring is too small", |r| r.relocate(0, Place { bytes: 128, ..ring }));
    assert_refused(valid, "a ring is written twice", |r| r.relocate(1, ring));
    assert_refused(valid, "a ring loses its rows between ticks", |r| r.operands[2][0].place = ring);
    assert_refused(valid, "an input is needed whole before it is complete", |r| {
        r.operands[1][1].link = u16::MAX;
    });
    assert_refused(valid, "an output overtakes the input that it overwrites", |r| {
        r.operands[0][1].place = r.operands[2][0].place;
        r.steps[2].start -= frame;
    });
    assert_refused(valid, "an input is overwritten", |r| {
        let output = r.operands[2][0].place;
        (r.operands[0][1].place, r.operands[1][0].place) = (output, output);
    });
}
