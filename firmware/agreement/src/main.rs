//! Compares a board's kernels with the reference: random shapes, extreme values, every budget, rings
//! that wrap, and operands at odd addresses.

#![no_std]
#![no_main]

mod cases;
#[cfg(target_arch = "xtensa")]
mod counting;
mod draw;
mod failure;
mod packed;
mod self_test;

use arenite_kernels::Backend;
use board::{exit, println};

use failure::fail;

/// Of each case. The variable `ROUNDS` of the build sets another number.
const ROUNDS: u64 = match option_env!("ROUNDS") {
    Some(text) if let Ok(rounds) = u64::from_str_radix(text, 10) => rounds,
    _ => 600,
};

/// Runs every case.
#[cfg_attr(not(target_arch = "xtensa"), board::entry)]
#[cfg_attr(target_arch = "xtensa", unsafe(no_mangle))]
fn main() -> ! {
    board::start();
    let bytes = &mut [0; 160 << 10];
    #[cfg(target_arch = "xtensa")]
    counting::run();
    self_test::run(bytes);
    let backend: &dyn Backend = &board::Best;
    let packed = packed::ALL.into_iter().filter(|_| backend.packing().is_some());
    for (name, case) in cases::ALL.into_iter().chain(packed) {
        let fitted = (0..ROUNDS).filter_map(|seed| {
            let (rng, aligns) = (&mut fastrand::Rng::with_seed(seed), seed % 2 == 0);
            case(backend, &mut draw::Store::new(bytes, rng, aligns))
        });
        let count = fitted.count() as u64;
        if count < ROUNDS * 9 / 10 {
            fail(format_args!("only {count} {name} fit in memory"));
        }
        println!("{}: {count} {name} agree", backend.name());
    }
    exit(0)
}
