//! Several memories, and hints.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use arenite::audit::{Place, Use};
use arenite::{
    Builder, Builtin, Category, Error, Goal, Hint, HintFault, Interpreter, Io, Model, Stager, Tier,
    internals,
};
use arenite_testkit::Network;

use crate::support::*;

const FAST: Tier = Tier::new(0);
const SLOW: Tier = Tier::new(1);

/// The estimated cycles of computing and of waiting, with the default prices of `memories` memories.
fn cost(builder: &Builder<'_, '_>, loaded: &Interpreter<'_, '_>, memories: usize) -> u64 {
    let mut sum = 0;
    internals::estimate(builder, loaded.audit(), &vec![None; memories], |step| {
        sum += step.cycles + step.wait_cycles;
    });
    sum
}

/// Whether a convolution has room to copy its input to.
fn fetches(loaded: &Interpreter<'_, '_>) -> bool {
    let operators = loaded.model().main();
    let is_convolution = |index| operators.operator(index).unwrap().builtin() == Builtin::CONV_2D;
    loaded.audit().segments().any(|segment| {
        let steps = segment.steps().filter(|step| step.operator().is_some_and(is_convolution));
        let mut held =
            steps.flat_map(|step| step.accesses()).filter(|it| it.purpose() == Use::Held);
        held.any(|access| access.range().len() > 1000)
    })
}

fn load<R>(
    builder: &Builder<'_, '_>,
    sizes: &[usize],
    f: impl FnOnce(&mut Interpreter<'_, '_>) -> R,
) -> Result<R, Error> {
    with_memories(sizes, |arena| {
        let built = with_memories(&[builder.load_bytes().unwrap()], |planning| {
            builder.clone().build_checked_with_planning(arena, planning)
        });
        assert!(built.is_ok() || used(arena) == 0);
        Ok(f(&mut built?))
    })
}

#[test]
fn random_memories_caches_and_hints_change_no_answer() {
    let (mut loads, mut refusals) = (0, 0);
    for seed in seeds(150) {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = Network::random(seed, random.usize(1..12));
        let model = Model::new(&file).unwrap();
        let (inputs, count) = (noise(model, seed), random.usize(1..=4));
        let expected = expected(model, &inputs);
        let hints: Vec<_> = (0..random.usize(..3))
            .map(|_| {
                let memory = Tier::new(random.u8(..count as u8));
                match random.u8(..3) {
                    0 => Hint::tensor(random.usize(..model.main().tensor_count()), memory),
                    1 => Hint::operator(random.usize(..model.main().operator_count()), memory),
                    _ => Hint::category(Category::ALL[random.usize(..8)], memory),
                }
            })
            .collect();
        let io = [Io::Arena, Io::Caller, Io::Rows, Io::Streams][random.usize(..4)];
        let mut builder = Interpreter::builder(model).hints(&hints).io(io);
        if random.u8(..4) != 0 {
            builder = builder.cache(random.usize(..4) << random.u8(6..14), 16 << random.u8(..4));
        }
        let plain = needs(&Interpreter::builder(model));
        let scale = plain.persistent(FAST) + plain.activations(FAST);
        let mut sizes: Vec<_> = (0..count).map(|_| random.usize(..scale)).collect();
        let mut has_loaded = false;
        for _ in 0..4 {
            match load(&builder, &sizes, |loaded| infer(loaded, &inputs, u64::MAX - seed % 2)) {
                Ok(answers) => {
                    assert_eq!(answers.as_ref(), Ok(&expected), "seed {seed}");
                    (has_loaded, loads) = (true, loads + 1);
                    sizes[random.usize(..count)] += random.usize(..scale / 4);
                }
                Err(Error::TooSmall { memory, needed, .. }) if !has_loaded => {
                    assert!(needed as usize > sizes[memory], "seed {seed}");
                    (sizes[memory], refusals) = (needed as usize, refusals + 1);
                }
                Err(Error::Hint { .. }) if !has_loaded => break,
                Err(error) => panic!("seed {seed}, {sizes:?}: {error}"),
            }
        }
    }
    assert!(loads > 200 && refusals > 20, "{loads} loads and {refusals} refusals");
}

#[test]
fn a_far_input_that_takes_many_passes_is_fetched_in_any_room() {
    let file = Network::convolution([16, 16, 48], 96);
    let model = Model::new(&file).unwrap();
    let (inputs, hints) = (noise(model, 0), [Hint::tensor(0, SLOW)]);
    let expected = expected(model, &inputs);
    let builder = Interpreter::builder(model).hints(&hints).cache(2048, 32);
    let mut costs = Vec::new();
    for (room, is_fetched) in [(2000, false), (5000, true), (9000, true), (20_000, true)] {
        load(&builder, &[room, PLENTY], |loaded| {
            assert_eq!(fetches(loaded), is_fetched, "{room}");
            for work in [u64::MAX, 100_000] {
                assert_eq!(infer(loaded, &inputs, work).as_ref(), Ok(&expected), "{room}");
            }
            costs.push(cost(&builder, loaded, 2));
        })
        .unwrap();
    }
    assert!(costs.is_sorted_by(|less_room, more_room| less_room > more_room), "{costs:?}");
}

/// The cost of running layer by layer with the smallest buffers in the fast memory, for as long as
/// they fit side by side, and everything else in the slowest, behind no cache.
fn small_first(model: Model<'_>, sizes: &[usize]) -> u64 {
    let (slow, builder) =
        (16 * (sizes.len() as u64 - 1) - 1, Interpreter::builder(model).cache(0, 0));
    load(&builder, &[PLENTY], |loaded| {
        // The bytes and the traffic of each buffer, in order of their writing.
        let mut buffers: Vec<_> =
            internals::placed_inputs(loaded.audit()).map(|(.., range)| (range, 0)).collect();
        let (mut fixed, mut last_tensor, mut last_output) = (cost(&builder, loaded, 1), None, 0);
        for segment in loaded.audit().segments() {
            let mut accesses: Vec<_> = segment.steps().flat_map(|step| step.accesses()).collect();
            accesses.reverse();
            // A step's own records.
            fixed += 160 * slow;
            let tensor = segment.steps().next().unwrap().tensor();
            let is_part = std::mem::replace(&mut last_tensor, tensor) == tensor;
            for access in accesses {
                let (range, traffic) = (access.range(), access.traffic());
                match (access.place(), access.purpose()) {
                    (Place::Activations(_), Use::Input) => {
                        // The audit counts a tensor once, even if the step has it as two inputs.
                        let traffic = if traffic == 0 { range.len() as u64 } else { traffic };
                        buffers
                            .iter_mut()
                            .rfind(|(known, _)| known.start == range.start)
                            .unwrap()
                            .1 += traffic;
                    }
                    (Place::Activations(_), Use::Output) if is_part => {
                        let whole: &mut (Range<usize>, u64) = &mut buffers[last_output];
                        (whole.0.end, whole.1) = (range.end, whole.1 + traffic);
                    }
                    (Place::Activations(_), Use::Output) => {
                        last_output = buffers.len();
                        buffers.push((range, traffic));
                    }
                    // The audit counts scratch once, and the estimate as written and read.
                    (Place::Activations(_), _) => buffers.push((range, 2 * traffic)),
                    _ => fixed += slow * traffic,
                }
            }
        }
        buffers.sort_by_key(|(range, _)| range.len());
        let mut taken = 0;
        buffers.iter().fold(fixed, |cost, (range, traffic)| {
            taken += range.len().next_multiple_of(16);
            cost + traffic * if taken <= sizes[0] { 0 } else { slow }
        })
    })
    .unwrap()
}

#[test]
fn the_cost_is_never_above_all_slow_or_small_first() {
    for seed in seeds(80) {
        let mut random = fastrand::Rng::with_seed(seed);
        let file = Network::random(seed, random.usize(2..12));
        let model = Model::new(&file).unwrap();
        let (cache, count) = (random.usize(..2) << random.u8(9..16), random.usize(2..=4));
        let builder = Interpreter::builder(model).cache(cache, 32);
        let scale = needs(&builder).activations(FAST);
        let mut sizes: Vec<_> = (0..count).map(|_| random.usize(..scale)).collect();
        sizes[count - 1] = 4 * scale + 65536;
        let chosen = load(&builder, &sizes, |loaded| cost(&builder, loaded, count)).unwrap();

        let mut only_slow = vec![0; count];
        only_slow[count - 1] = sizes[count - 1];
        assert!(
            chosen <= load(&builder, &only_slow, |loaded| cost(&builder, loaded, count)).unwrap(),
            "seed {seed}"
        );
        let baseline = small_first(model, &sizes);
        assert!(cache != 0 || chosen <= baseline, "seed {seed}: {chosen} against {baseline}");
    }
}

fn shapes() -> Builder<'static, 'static> {
    Interpreter::builder(Model::new(SHAPES).unwrap())
}

#[test]
fn hints_are_kept() {
    let input = Model::new(SHAPES).unwrap().main().inputs().get(0).unwrap() as usize;
    let hints = [
        Hint::tensor(input, SLOW),
        Hint::operator(1, SLOW),
        Hint::category(Category::Operators, SLOW),
    ];
    load(&shapes().hints(&hints), &[PLENTY, PLENTY], |loaded| {
        let audit = loaded.audit();
        assert_eq!(internals::placed_inputs(audit).next().unwrap().1, SLOW);
        assert!(loaded.needs().persistent(SLOW) > 0);
        for segment in audit.segments() {
            for step in
                segment.steps().filter(|step| step.operator().is_some_and(|index| index < 2))
            {
                let output =
                    step.accesses().find(|access| access.purpose() == Use::Output).unwrap();
                assert_eq!(
                    output.place(),
                    Place::Activations(if step.operator() == Some(1) { SLOW } else { FAST })
                );
            }
        }
    })
    .unwrap();
}

#[test]
fn a_hint_that_cannot_be_kept_is_an_error() {
    let refusal = |hints: &[Hint<'_>], sizes: &[usize]| {
        load(&shapes().hints(hints), sizes, |_| ()).unwrap_err()
    };
    let fault = |hints: &[Hint<'_>], memories: usize| match refusal(hints, &vec![PLENTY; memories])
    {
        Error::Hint { hint, fault, .. } => (hint, fault),
        other => panic!("{other}"),
    };
    assert_eq!(fault(&[Hint::tensor_named("absent", FAST)], 1), (0, HintFault::NamesNothing));
    assert_eq!(fault(&[Hint::operator(999, FAST)], 1), (0, HintFault::NamesNothing));
    assert_eq!(fault(&[Hint::operator(0, SLOW)], 1), (0, HintFault::NoSuchMemory));
    assert_eq!(
        fault(&[Hint::operator(0, SLOW), Hint::operator(0, FAST)], 2),
        (1, HintFault::Conflict)
    );
    let too_small = refusal(&[Hint::category(Category::Activations, FAST)], &[64, PLENTY]);
    assert!(matches!(too_small, Error::TooSmall { memory: 0, available: 64, .. }));
}

struct Counting(AtomicUsize);

impl Stager for Counting {
    fn stage(&self, from: &[u8], to: &mut [u8]) {
        assert!(to.as_ptr().addr().is_multiple_of(64), "it does not start on a line");
        self.0.fetch_add(from.len(), Ordering::Relaxed);
        to.copy_from_slice(from);
    }
}

#[test]
fn weights_are_staged_through_the_users_stager() {
    let (model, stager) = (Model::new(SHAPES).unwrap(), Counting(AtomicUsize::new(0)));
    let inputs = noise(model, 1);
    let builder = Interpreter::builder(model).model_cost(50).cache(512, 64).stager(&stager);
    let least = needs(&builder.clone().goal(Goal::Ram)).activations(FAST);
    load(&builder, &[least + 3000, PLENTY], |loaded| {
        assert_eq!(infer(loaded, &inputs, u64::MAX).unwrap(), expected(model, &inputs));
        let mut planned = 0;
        for segment in loaded.audit().segments() {
            let accesses = segment.steps().flat_map(|step| step.accesses());
            planned += accesses
                .filter(|access| access.purpose() == Use::StageFrom)
                .map(|access| access.range().len())
                .sum::<usize>();
        }
        assert!(planned > 0);
        assert_eq!(stager.0.load(Ordering::Relaxed), planned);
    })
    .unwrap();
}
