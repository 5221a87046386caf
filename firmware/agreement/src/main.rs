//! Compares a board's kernels with the reference: random shapes, extreme values, every budget, rings
//! that wrap, and operands at odd addresses.

#![no_std]
#![no_main]

mod cases;
mod draw;
mod failure;
mod packed;

use arenite_kernels::Backend;
use semihosting::{println, process::exit};

use failure::fail;

const ROUNDS: u64 = 600;

/// Runs every case.
#[board::entry]
fn main() -> ! {
    board::start();
    let bytes = &mut [0; 160 << 10];
    let backend: &dyn Backend = &board::Best;
    let packed = packed::ALL.into_iter().filter(|_| backend.packing().is_some());
    for (name, case) in cases::ALL.into_iter().chain(packed) {
        let fitted = (0..ROUNDS).filter_map(|seed| {
            case(
                backend,
                &mut draw::Store {
                    free: bytes,
                    rng: &mut fastrand::Rng::with_seed(seed),
                    aligns: seed % 2 == 0,
                },
            )
        });
        let count = fitted.count() as u64;
        if count < ROUNDS * 9 / 10 {
            fail(format_args!("only {count} {name} fit in memory"));
        }
        println!("{}: {count} {name} agree", backend.name());
    }
    exit(0)
}
