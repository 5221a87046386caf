//! Seeded damage to every model of the catalog.

use std::panic::catch_unwind;

use arenite_testkit::catalog;

use crate::exercise::exercise;

const MUTANTS_OF_EACH: usize = 200;

/// Words that sizes, indices, options and scales are often wrong by.
const WORDS: [u32; 12] =
    [0, 1, 2, 3, 4, 9, 0x100, 0x1_0000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff, 0x7f7f_ffff];

fn damage(file: &mut [u8], rng: &mut fastrand::Rng) {
    let at = rng.usize(..file.len());
    match rng.u8(..4) {
        0 => file[at] = rng.u8(..),
        1 => file[at] = file[at].wrapping_add_signed(rng.i8(-2..=2)),
        _ => {
            file[at / 4 * 4..][..4].copy_from_slice(&WORDS[rng.usize(..WORDS.len())].to_le_bytes())
        }
    }
}

#[test]
fn a_damaged_model_is_refused_or_runs() {
    let (mut rng, cases) = (fastrand::Rng::with_seed(4), catalog::cases());
    let (mut ran, mut failed) = (0, Vec::new());
    for case in &cases {
        for index in 0..MUTANTS_OF_EACH {
            let mut file = case.model.clone();
            (0..rng.u8(1..=2)).for_each(|_| damage(&mut file, &mut rng));
            match catch_unwind(|| exercise(&file)) {
                Ok(finished) => ran += usize::from(finished),
                Err(_) => failed.push(format!("{} mutant {index}", case.name)),
            }
        }
    }
    assert!(failed.is_empty(), "{failed:?}");
    assert!(ran > cases.len() * MUTANTS_OF_EACH / 10, "only {ran} mutants reached the kernels");
}
