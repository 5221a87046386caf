//! How fast this processor can multiply at all, and timing for ratios on a busy machine.

use std::time::{Duration, Instant};

use arenite::kernels::{Avx2, Avx512};

const TURNS: usize = 20_000;

/// The calls in a second of each function, from its fastest call. They take turns, so that whatever
/// else the machine does falls on all alike.
pub fn best_rate<const N: usize>(mut calls: [&mut dyn FnMut(); N]) -> [f64; N] {
    let (mut best, start, mut rounds) = ([Duration::MAX; N], Instant::now(), 0);
    while rounds < 15 || start.elapsed() < Duration::from_secs(1) {
        for (call, best) in calls.iter_mut().zip(&mut best) {
            let begun = Instant::now();
            call();
            *best = begun.elapsed().min(*best);
        }
        rounds += 1;
    }
    best.map(|time| 1.0 / time.as_secs_f64())
}

/// The multiply-adds of one call of [`multiply`], if the peak of this processor is known.
pub fn multiply_adds(float: bool) -> Option<f64> {
    let [floats, bytes] = Avx512::new().map(|_| [16, 64]).or(Avx2::new().map(|_| [8, 16]))?;
    Some((TURNS * 12 * if float { floats } else { bytes }) as f64)
}

/// Runs nothing but independent multiplications in the widest registers: `vfmadd231ps`, or the
/// widest integer one that cannot saturate.
pub fn multiply(float: bool) {
    #[cfg(target_arch = "x86_64")]
    macro_rules! spin {
        ($instruction:literal, $class:literal) => {
            // SAFETY: the processor has the instruction, and every register used is declared.
            unsafe {
                std::arch::asm!(
                    "vzeroall",
                    "2:",
                    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11",
                    concat!($instruction, " ", $class, "\\n, ", $class, "14, ", $class, "15"),
                    ".endr",
                    "dec rcx",
                    "jnz 2b",
                    "vzeroupper",
                    inout("rcx") TURNS => _,
                    clobber_abi("sysv64"),
                    options(nomem, nostack),
                )
            }
        };
    }
    if multiply_adds(float).is_some() {
        #[cfg(target_arch = "x86_64")]
        #[expect(unsafe_code, reason = "a compiler would optimise such a loop away")]
        match (float, Avx512::new().is_some()) {
            (true, true) => spin!("vfmadd231ps", "zmm"),
            (false, true) => spin!("vpdpbusd", "zmm"),
            (true, false) => spin!("vfmadd231ps", "ymm"),
            (false, false) => spin!("vpmaddwd", "ymm"),
        }
    }
}
