//! Damages valid programs, repairs their checksums and runs them. The checker must refuse every one
//! that then answers otherwise.

use std::sync::LazyLock;

use arenite::{Error, Interpreter, Model, internals};
use fastrand::Rng;

use crate::branching;
use crate::records::{self, CONTINUES, JUMP, Operand, Place, Records, Step, WHOLE, role};
use crate::subject::{Answers, PLENTY, Subject, with_memories};

/// The damaged programs of each kind that are made of each valid one.
const MUTANTS: usize = 24;

/// So many of each kind must be seen to do harm. After that, only those that the checker accepts
/// are run, as only they can fail the test.
const HARMFUL: usize = 40;

struct Valid {
    subject: Subject,
    prepared: Vec<u8>,
    answers: Answers,
}

static VALID: LazyLock<Vec<Valid>> = LazyLock::new(|| {
    let valid = |seed| {
        let subject = Subject::new(seed);
        // From too little for the activations, to enough for staging weights beside them.
        let fast = subject.least_bytes() * (2 + seed as usize % 5) / 3;
        Valid::new(subject, fast)
    };
    let skips = (3..15).map(|pools| Subject::streaming(branching::long_skip(pools)));
    crate::seeds(48).map(valid).chain(skips.map(|subject| Valid::new(subject, PLENTY))).collect()
});

/// What a damaged program does.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Harm {
    None,
    /// The device does not load it, and it was not run.
    Refused,
    /// An inference ends in an error.
    Fails,
    /// Every inference succeeds, and an answer is wrong.
    WrongAnswer,
}

impl Valid {
    fn new(subject: Subject, fast_bytes: usize) -> Self {
        let answers = with_memories([PLENTY], |arena| {
            subject.answers(&mut subject.builder().build(arena).unwrap()).unwrap()
        });
        Self { prepared: subject.prepare(fast_bytes), subject, answers }
    }

    /// If `is_forced`, it also runs a program that the device's verifier refuses.
    fn run(&self, mutant: &[u8], is_forced: bool) -> Harm {
        let (mutant, intact) = (Model::new(mutant).unwrap(), Model::new(&self.prepared).unwrap());
        with_memories([PLENTY, PLENTY], |arena| {
            let mut loaded = match Interpreter::builder(mutant).build_prepared(arena) {
                Ok(loaded) => loaded,
                Err(Error::Damaged(_)) if is_forced => {
                    let mut loaded = Interpreter::builder(intact).build_prepared(arena).unwrap();
                    internals::swap_unverified(&mut loaded, mutant).unwrap();
                    loaded
                }
                Err(_) => return Harm::Refused,
            };
            match self.subject.answers(&mut loaded) {
                Ok(answers) if answers == self.answers => Harm::None,
                Ok(_) => Harm::WrongAnswer,
                Err(_) => Harm::Fails,
            }
        })
    }
}

/// Tries mutants of every valid program, enough of which must do the `wanted` harm.
fn refuses_all_harm(
    wanted: Harm,
    is_forced: bool,
    mutate: impl Fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
) {
    let (mut accepted, mut refused, mut harmful) = (0, 0, 0);
    for (seed, valid) in VALID.iter().enumerate() {
        let random = &mut Rng::with_seed(seed as u64);
        for number in 0..MUTANTS {
            let Some(mut mutant) = mutate(&valid.prepared, random) else { continue };
            let program = records::program_of(&mut mutant);
            if arenite_check::check_stored(&valid.subject.builder(), program).is_ok() {
                let harm = valid.run(&mutant, is_forced);
                let is_harmless = matches!(harm, Harm::None | Harm::Refused);
                assert!(is_harmless, "mutant {number} of seed {seed} was accepted: {harm:?}");
                accepted += 1;
            } else {
                refused += 1;
                if harmful < HARMFUL {
                    harmful += usize::from(valid.run(&mutant, is_forced) == wanted);
                }
            }
        }
    }
    println!("{refused} mutants were refused, and {accepted} were accepted and did no harm");
    assert_eq!(harmful, HARMFUL, "too few mutants did the harm {wanted:?}");
}

/// The same for an edit of the records, which gives `None` if it finds nothing to damage.
fn refuses(wanted: Harm, edit: impl Fn(&mut Records, &mut Rng) -> Option<()>) {
    refuses_all_harm(wanted, true, |prepared, random| {
        let mut records = Records::new(prepared);
        edit(&mut records, random).map(|()| records.into_file())
    });
}

fn is_in_memory(operand: &Operand) -> bool {
    operand.place.region < 2 && operand.place.bytes != 0
}

/// An operand with one of some roles that lies in a memory: its step, its position and its place.
fn pick(records: &Records, roles: &[u8], random: &mut Rng) -> Option<(usize, usize, Place)> {
    let found = records.find(|_, operand| roles.contains(&operand.role) && is_in_memory(operand));
    random.choice(found).map(|(step, at)| (step, at, records.operands[step][at].place))
}

/// An aligned place of the same length inside a memory.
fn anywhere(records: &Records, place: Place, region: u8, random: &mut Rng) -> Option<Place> {
    let room = records.header.activations[usize::from(region)].checked_sub(place.bytes)?;
    Some(Place { offset: random.u32(..=room) / 16 * 16, region, ..place })
}

fn pick_step(records: &Records, random: &mut Rng, wanted: fn(&Step) -> bool) -> Option<usize> {
    random.choice(Vec::from_iter((0..records.steps.len()).filter(|&i| wanted(&records.steps[i]))))
}

fn nudge(random: &mut Rng) -> i32 {
    [-2, -1, 1, 2][random.usize(..4)]
}

#[test]
fn a_moved_output() {
    refuses(Harm::WrongAnswer, |records, random| {
        let (step, _, place) = pick(records, &[role::OUTPUT], random)?;
        records.operands[step][0].place = anywhere(records, place, place.region, random)?;
        Some(())
    });
}

#[test]
fn an_output_moved_together_with_its_readers() {
    refuses(Harm::WrongAnswer, |records, random| {
        let (step, _, place) = pick(records, &[role::OUTPUT], random)?;
        records.relocate(step, anywhere(records, place, place.region, random)?);
        Some(())
    });
}

fn shorten_ring(records: &mut Records, random: &mut Rng) -> Option<()> {
    let step = random.choice(records.rings())?;
    let (place, row_bytes) = (records.operands[step][0].place, records.steps[step].row_bytes);
    let bytes = place.bytes.checked_sub(row_bytes * random.u32(1..3))?;
    (bytes != 0).then(|| records.relocate(step, Place { bytes, ..place }))
}

/// Mostly a band no longer fits, and its kernel says so.
#[test]
fn a_ring_too_short_for_a_band() {
    refuses(Harm::Fails, shorten_ring);
}

#[test]
fn a_ring_too_short_for_a_late_reader() {
    refuses(Harm::WrongAnswer, shorten_ring);
}

#[test]
fn a_swapped_step() {
    refuses(Harm::WrongAnswer, |records, random| {
        let first = random.usize(..records.steps.len());
        let second = Some(first + random.usize(1..3)).filter(|&step| step < records.steps.len())?;
        // The segments stay as they were.
        let ticks = (records.steps[first].tick, records.steps[second].tick);
        records.steps.swap(first, second);
        records.operands.swap(first, second);
        (records.steps[first].tick, records.steps[second].tick) = ticks;
        records.renumber();
        Some(())
    });
}

#[test]
fn a_stale_operand() {
    refuses(Harm::WrongAnswer, |records, random| {
        let (step, at, place) = pick(records, &[role::INPUT], random)?;
        let earlier = records.operands[..step].iter().flatten().map(|operand| operand.place);
        let alike = earlier.filter(|other| { other.bytes } == { place.bytes } && *other != place);
        records.operands[step][at].place = random.choice(alike.collect::<Vec<_>>())?;
        Some(())
    });
}

#[test]
fn a_wrong_memory() {
    refuses(Harm::WrongAnswer, |records, random| {
        let (step, at, place) = pick(records, &[role::OUTPUT, role::INPUT], random)?;
        let elsewhere = anywhere(records, place, place.region ^ 1, random)?;
        if at == 0 && random.bool() {
            records.relocate(step, elsewhere);
        } else {
            records.operands[step][at].place = elsewhere;
        }
        Some(())
    });
}

#[test]
fn misplaced_scratch_or_carry() {
    refuses(Harm::WrongAnswer, |records, random| {
        let (step, at, place) = pick(records, &[role::SCRATCH, role::CARRY], random)?;
        records.operands[step][at].place = anywhere(records, place, place.region, random)?;
        Some(())
    });
}

#[test]
fn wrong_timing() {
    refuses(Harm::WrongAnswer, |records, random| {
        let index = pick_step(records, random, |step| step.tick != WHOLE)?;
        let step = &mut records.steps[index];
        match random.u8(..5) {
            0 => step.pitch = step.pitch * random.u32(2..7) / 4,
            1 if step.tick == CONTINUES => step.tick = random.u8(10..22),
            1 => step.tick = step.tick.saturating_add_signed(nudge(random) as i8),
            _ => step.start += nudge(random) * (step.pitch >> random.u8(..2)) as i32,
        }
        Some(())
    });
}

/// Kernels ask for rows by number, so they miss the rows that a wrong window leaves out.
#[test]
fn a_wrong_window() {
    refuses(Harm::Fails, |records, random| {
        random.choice(&mut records.windows)?[random.usize(..6)] += nudge(random);
        Some(())
    });
}

#[test]
fn a_wrong_jump() {
    refuses(Harm::WrongAnswer, |records, random| {
        let index = pick_step(records, random, |step| step.kernel >= JUMP)?;
        let step = &mut records.steps[index];
        match random.u8(..4) {
            0 => step.kernel = JUMP,
            _ => step.params = step.params.saturating_add_signed(nudge(random)),
        }
        Some(())
    });
}

/// Drops a copy, or shifts the place that it is made from or to.
fn damage_copy(records: &mut Records, roles: &[u8], random: &mut Rng) -> Option<()> {
    let (step, at) = random.choice(records.find(|_, operand| roles.contains(&operand.role)))?;
    let operands = &mut records.operands[step];
    let partner = if operands[at].role == role::MOVE_OUT { 0 } else { operands[at].link.into() };
    if random.u8(..4) == 0 {
        operands.remove(at);
        records.renumber();
    } else {
        let place = &mut operands[if random.bool() { at } else { partner }].place;
        place.offset = place.offset.checked_add_signed(16 * nudge(random))?;
    }
    Some(())
}

#[test]
fn a_wrong_move() {
    refuses(Harm::WrongAnswer, |records, random| {
        damage_copy(records, &[role::MOVE_IN, role::MOVE_OUT], random)
    });
}

#[test]
fn wrong_staging() {
    refuses(Harm::WrongAnswer, |records, random| damage_copy(records, &[role::STAGE], random));
}

#[test]
fn a_wrong_port() {
    refuses(Harm::WrongAnswer, |records, random| {
        let port = random.choice(&mut records.ports)?;
        match random.u8(..4) {
            0 => port.fill ^= 1,
            1 => port.region ^= 1,
            _ => port.offset = port.offset.checked_add_signed(16 * nudge(random))?,
        }
        Some(())
    });
}

#[test]
fn wrong_parameters_or_tables() {
    refuses(Harm::WrongAnswer, |records, random| {
        let tables = [&mut records.params, &mut records.lookups, &mut records.derived];
        let table = random.choice(tables)?;
        *random.choice(table)? ^= 1 << random.u8(..8);
        Some(())
    });
}

#[test]
fn any_change_to_any_field() {
    refuses_all_harm(Harm::WrongAnswer, false, |prepared, random| {
        let mut file = prepared.to_vec();
        let program = records::program_of(&mut file);
        // Half of the changes hit the header, the steps, the ports, the windows and the operands.
        let [params, lookups, steps, tensors, ..] = Records::new(prepared).header.table_bytes;
        let first = (160 + params + lookups) as usize;
        let records = first..first + (steps + tensors) as usize;
        let among = match random.u8(..8) {
            0 => 48..160,
            1..4 => records,
            _ => 8..program.len(),
        };
        let at = random.usize(among);
        let old = program[at];
        program[at] = [0, 0xff, old ^ 16, old.wrapping_add(1), random.u8(..)][random.usize(..5)];
        records::repair_checksum(program);
        Some(file)
    });
}

#[test]
fn the_undamaged_programs_are_right_and_use_every_feature() {
    let (mut rings, mut jumps, mut overwrites, mut in_two_memories) = (0, 0, 0, 0);
    for valid in VALID.iter() {
        let records = Records::new(&valid.prepared);
        assert_eq!(records.clone().into_file(), valid.prepared);
        assert_eq!(valid.run(&valid.prepared, false), Harm::None);
        rings += records.rings().len();
        jumps += records.steps.iter().filter(|step| step.kernel >= JUMP).count();
        overwrites += records.find(|_, operand| operand.role == role::MOVE_IN).len();
        in_two_memories += usize::from(!records.header.activations[..2].contains(&0));
    }
    let counts = [rings, jumps, overwrites, in_two_memories];
    assert!(counts.iter().all(|&count| count >= 5), "{counts:?}");
}
