//! Seeded properties of every planner, against oracles that share no code with them.

use std::collections::BTreeSet;

use arenite_plan::{
    Buffer, Error, Greedy, Linear, Outcome, Planner, Search, check, check_scratch_bytes,
    lower_bound, lower_bound_scratch_bytes,
};
use fastrand::Rng;

const SEARCH: Search = Search::new().with_effort(300_000);
const PLANNERS: [&dyn Planner; 3] = [&Linear, &Greedy, &SEARCH];

fn random(rng: &mut Rng, count: usize, steps: u32, sizes: u64, alignments: &[u32]) -> Vec<Buffer> {
    let buffer = |_| {
        let start = rng.u32(0..steps);
        let longest = rng.u32(1..=steps);
        Buffer::new(rng.u64(1..=sizes), start..start + rng.u32(1..=longest))
            .with_alignment(*rng.choice(alignments).unwrap())
    };
    (0..count).map(buffer).collect()
}

/// Keeps `load` bytes live at every step, which leaves a layout no slack.
fn tight(rng: &mut Rng, load: u64, most: usize, alignments: &[u32]) -> Vec<Buffer> {
    let mut buffers: Vec<Buffer> = Vec::new();
    for step in 0.. {
        let live = buffers.iter().filter(|buffer| buffer.end() > step).map(Buffer::size);
        let mut free = load - live.sum::<u64>();
        while free > 0 {
            let size = rng.u64(1..=load / 2).min(free);
            let buffer = Buffer::new(size, step..step + rng.u32(1..=3));
            buffers.push(buffer.with_alignment(*rng.choice(alignments).unwrap()));
            free -= size;
        }
        if buffers.len() >= most {
            break;
        }
    }
    buffers.truncate(most);
    buffers
}

/// Exactly the scratch that was asked for, dirty and at any address.
fn with_scratch<R>(bytes: usize, f: impl FnOnce(&mut [u8]) -> R) -> R {
    let skew = bytes / 4 % 4;
    f(&mut vec![0xA5; bytes + skew][skew..])
}

fn plan(planner: &dyn Planner, buffers: &[Buffer]) -> (u64, Vec<u64>) {
    let mut offsets = vec![u64::MAX; buffers.len()];
    let height = with_scratch(planner.scratch_bytes(buffers.len()), |scratch| {
        planner.plan(buffers, &mut offsets, None, scratch).unwrap()
    });
    assert_eq!(checked(buffers, &offsets), Ok(height), "{buffers:?}");
    (height, offsets)
}

fn solve(search: Search, buffers: &[Buffer], capacity: Option<u64>) -> Outcome {
    let mut offsets = vec![u64::MAX; buffers.len()];
    let outcome = with_scratch(search.scratch_bytes(buffers.len()), |scratch| {
        search.solve(buffers, &mut offsets, capacity, scratch, |_| {}).unwrap()
    });
    assert_eq!(checked(buffers, &offsets), Ok(outcome.height()), "{buffers:?}");
    outcome
}

fn checked(buffers: &[Buffer], offsets: &[u64]) -> Result<u64, Error> {
    with_scratch(check_scratch_bytes(buffers.len()), |scratch| check(buffers, offsets, scratch))
}

fn bound(buffers: &[Buffer]) -> u64 {
    with_scratch(lower_bound_scratch_bytes(buffers.len()), |s| lower_bound(buffers, s).unwrap())
}

fn collides(buffers: &[Buffer], offsets: &[u64], index: usize, offset: u64) -> bool {
    let buffer = buffers[index];
    buffers.iter().zip(&offsets[..index]).any(|(other, &base)| {
        buffer.conflicts_with(other)
            && base < offset + buffer.size()
            && offset < base + other.size()
    })
}

/// Tries every offset for every buffer, by rising start, and keeps each distinct arrangement of
/// the buffers that are still live.
fn fits(buffers: &[Buffer], capacity: u64) -> bool {
    let mut arrangements = BTreeSet::from([Vec::<(u64, u64, u32)>::new()]);
    for buffer in buffers {
        let mut next = BTreeSet::new();
        for mut live in arrangements {
            live.retain(|&(.., end)| end > buffer.start());
            for offset in (0..capacity).step_by(buffer.alignment() as usize) {
                let top = offset + buffer.size();
                if top <= capacity
                    && live.iter().all(|&(low, high, _)| high <= offset || top <= low)
                {
                    let mut extended = live.clone();
                    extended.push((offset, top, buffer.end()));
                    extended.sort_unstable();
                    next.insert(extended);
                }
            }
        }
        arrangements = next;
    }
    !arrangements.is_empty()
}

/// Compares with brute force, and says whether the optimum is above the fullest moment.
fn search_is_exact(mut buffers: Vec<Buffer>) -> bool {
    let search = Search::new().with_effort(100_000_000);
    let outcome = solve(search, &buffers, None);
    let height = outcome.height();
    assert!(outcome.is_optimal() && outcome.lower_bound() == height, "{buffers:?}");
    assert_eq!(solve(search, &buffers, Some(height)).height(), height, "{buffers:?}");
    assert_eq!(solve(search, &buffers, Some(height - 1)).lower_bound(), height, "{buffers:?}");
    buffers.sort_by_key(Buffer::start);
    let above = height > bound(&buffers);
    assert!(!above || !fits(&buffers, height - 1), "{buffers:?}");
    above
}

#[test]
fn search_equals_brute_force_with_alignments() {
    let mut rng = Rng::with_seed(1);
    let proofs = (0..1500).filter(|round| {
        let alignments: &[u32] = [&[1, 2, 4][..], &[1, 1, 3, 4], &[2], &[1, 1, 1, 8]][round % 4];
        let count = rng.usize(1..=6);
        search_is_exact(match round % 3 {
            0 => random(&mut rng, count, 6, 3, alignments),
            _ => tight(&mut rng, 6, count + 5, alignments),
        })
    });
    assert!(proofs.count() > 500);
}

#[test]
fn search_equals_brute_force_without_slack() {
    let mut rng = Rng::with_seed(2);
    let problems = (0..2000).map(|round| tight(&mut rng, 6 + round % 4, 50, &[1]));
    let proofs = problems.filter(|buffers| search_is_exact(buffers.clone())).count();
    assert!(proofs > 10, "{proofs}");
}

/// Cuts a rectangle into buffers by stacking them, so that a layout without waste exists.
fn jigsaw(rng: &mut Rng, steps: usize, height: u64) -> Vec<Buffer> {
    let (mut skyline, mut buffers) = (vec![0; steps], Vec::new());
    while let Some(floor) = skyline.iter().copied().min().filter(|&floor| floor < height) {
        let first = skyline.iter().position(|&level| level == floor).unwrap();
        let width = skyline[first..].iter().take_while(|&&level| level == floor).count();
        let end = first + rng.usize(1..=width);
        let to_neighbour = skyline[first.saturating_sub(1)] - floor;
        let size =
            if to_neighbour > 0 && rng.bool() { to_neighbour } else { rng.u64(1..height / 3) };
        let size = size.min(height - floor);
        skyline[first..end].fill(floor + size);
        buffers.push(Buffer::new(size, first as u32..end as u32));
    }
    rng.shuffle(&mut buffers);
    buffers
}

#[test]
fn search_solves_jigsaws_that_greedy_does_not() {
    let mut rng = Rng::with_seed(3);
    let beaten = (0..60).filter(|_| {
        let buffers = jigsaw(&mut rng, 16, 1000);
        assert_eq!(solve(Search::new().with_effort(1 << 30), &buffers, None).height(), 1000);
        plan(&Greedy, &buffers).0 > 1000
    });
    assert!(beaten.count() > 30);
}

#[test]
fn every_layout_passes_the_checker() {
    let mut rng = Rng::with_seed(4);
    for round in 0..300 {
        let count = if round % 30 == 0 { rng.usize(1020..1500) } else { rng.usize(0..60) };
        let sizes = [3, 1000, 1 << 50][round % 3];
        let alignments: &[u32] = if rng.bool() { &[1] } else { &[0, 1, 3, 16, u32::MAX] };
        let steps = rng.u32(1..400);
        let mut buffers = random(&mut rng, count, steps, sizes, alignments);
        if rng.bool() {
            buffers.extend([Buffer::new(0, 0..9), Buffer::new(rng.u64(..4 * sizes), 3..3)]);
            buffers.push(Buffer::new(1, 7..u32::MAX));
        }
        let [linear, greedy, search] = PLANNERS.map(|planner| plan(planner, &buffers).0);
        assert!(bound(&buffers) <= search && search <= greedy.min(linear), "round {round}");
    }
}

#[test]
fn the_checker_agrees_with_comparing_every_pair() {
    let mut rng = Rng::with_seed(5);
    let wrong = (0..2000).filter(|_| {
        let buffers = random(&mut rng, 12, 10, 9, &[1]);
        let mut offsets = plan(&Greedy, &buffers).1;
        offsets[rng.usize(..12)] = rng.u64(..50);
        let overlaps = (0..12).any(|index| collides(&buffers, &offsets, index, offsets[index]));
        assert_eq!(checked(&buffers, &offsets).is_err(), overlaps);
        overlaps
    });
    assert!((500..1500).contains(&wrong.count()));
}

#[test]
fn effort_bounds_the_search_and_fixes_its_result() {
    let buffers = tight(&mut Rng::with_seed(6), 1000, 300, &[1, 16]);
    for effort in [0, 10_000, 3_000_000] {
        let search = Search::new().with_effort(effort);
        let outcome = solve(search, &buffers, None);
        assert!(outcome.steps() <= effort + 50_000, "{outcome:?}");
        assert_eq!(plan(&search, &buffers), plan(&search, &buffers));
    }
}

#[test]
fn the_largest_problem_is_planned_and_a_larger_one_refused() {
    let mut buffers = jigsaw(&mut Rng::with_seed(7), 12, 1000);
    let scale = (1 << 62) / buffers.iter().map(Buffer::size).sum::<u64>();
    buffers.iter_mut().for_each(|b| *b = Buffer::new(b.size() * scale, b.lifetime()));
    assert_eq!(plan(&Search::new(), &buffers).0, 1000 * scale);

    let huge = [Buffer::new(u64::MAX, 0..1)];
    for planner in PLANNERS {
        assert_eq!(planner.plan(&huge, &mut [0], None, &mut [0; 4096]), Err(Error::TooLarge));
    }
}

#[test]
fn scratch_is_as_documented_and_one_byte_less_is_refused() {
    assert_eq!([1024, 1025].map(|n| Greedy.scratch_bytes(n)), [16 * 1024 + 4, 72 * 1025 + 4]);
    assert_eq!(SEARCH.scratch_bytes(100), 196 * 100 + 2024);
    for planner in &PLANNERS[1..] {
        let needed = planner.scratch_bytes(1);
        let refusal =
            planner.plan(&[Buffer::new(1, 0..1)], &mut [0], None, &mut vec![0; needed - 1]);
        assert_eq!(refusal, Err(Error::scratch(needed, needed - 1)));
    }
}
