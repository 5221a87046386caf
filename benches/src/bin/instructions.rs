//! Counts each allocator's instructions for one small request with callgrind, and fails if an arena
//! is over its limit.

use std::error::Error;
use std::hint::black_box;
use std::process::Command;
use std::{env, fs, process};

use arenite_benches::arenas::{contenders, small_layouts};

const ROUNDS: usize = 100;
/// The most instructions that an arena may take, as a multiple of bumpalo's.
const LIMITS: [(&str, f64); 4] =
    [("Single", 1.0), ("Split", 1.5), ("Tiered", 1.5), ("Recording", 1.5)];

fn serve(name: &str, rounds: usize) {
    let layouts = small_layouts();
    for (_, mut contender) in contenders().into_iter().filter(|(other, _)| *other == name) {
        (0..rounds).for_each(|_| contender.small(black_box(&layouts)));
    }
}

fn count(name: &str, rounds: usize) -> Result<f64, Box<dyn Error>> {
    let program = env::current_exe()?;
    let file = program.with_extension(format!("callgrind.{}", process::id()));
    let status = Command::new("valgrind")
        .args(["--tool=callgrind", "--quiet", &format!("--callgrind-out-file={}", file.display())])
        .arg(program)
        .args([name, &rounds.to_string()])
        .status()
        .map_err(|error| format!("cannot run valgrind ({error}); install it"))?;
    let profile = fs::read_to_string(&file)?;
    fs::remove_file(file)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("summary: "));
    Ok(total.filter(|_| status.success()).ok_or("callgrind failed")?.parse()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    if let [_, name, rounds] = &env::args().collect::<Vec<_>>()[..] {
        serve(name, rounds.parse()?);
        return Ok(());
    }
    if cfg!(debug_assertions) {
        return Err("the counts mean something only with --release".into());
    }
    // The difference between two runs leaves out everything but the rounds themselves.
    let requests = (ROUNDS * small_layouts().len()) as f64;
    let each = |name| Ok((count(name, 2 * ROUNDS)? - count(name, ROUNDS)?) / requests);
    let baseline: Result<f64, Box<dyn Error>> = each("bumpalo");
    let (baseline, mut over) = (baseline?, Vec::<(&str, f64)>::new());
    println!("allocator              instructions  to bumpalo");
    for (name, _) in contenders() {
        let instructions = each(name)?;
        let ratio = instructions / baseline;
        println!("{name:<22} {instructions:>12.1} {ratio:>11.2}");
        over.extend(LIMITS.iter().filter(|&&(limited, limit)| limited == name && ratio > limit));
    }
    match over[..] {
        [] => Ok(()),
        [(name, limit), ..] => {
            Err(format!("{name} takes over {limit} times bumpalo's count").into())
        }
    }
}
