//! How fast this processor can multiply at all, and timing for ratios on a busy machine.

use std::time::{Duration, Instant};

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
    arenite::kernels::Avx2::new().map(|_| (TURNS * 12 * if float { 8 } else { 16 }) as f64)
}

/// Runs nothing but independent AVX2 multiplications: `vfmadd231ps`, or `vpmaddwd`, the widest
/// integer one that cannot saturate.
pub fn multiply(float: bool) {
    #[cfg(target_arch = "x86_64")]
    macro_rules! spin {
        ($instruction:literal) => {
            // SAFETY: the processor has AVX2 and FMA, and every register used is declared.
            unsafe {
                std::arch::asm!(
                    "vzeroall",
                    "2:",
                    ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11",
                    concat!($instruction, " ymm\\n, ymm14, ymm15"),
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
        if float { spin!("vfmadd231ps") } else { spin!("vpmaddwd") }
    }
}
