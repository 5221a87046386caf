//! The checker and the device's verifier on whole programs, right and wrong.

mod branching;
mod damage;
mod device;
mod records;
mod sliding;
mod subject;
mod valid;

/// The seeds that a property tries. `ARENITE_SEEDS` asks for more.
fn seeds(default: u64) -> std::ops::Range<u64> {
    0..std::env::var("ARENITE_SEEDS").map_or(default, |count| count.parse().unwrap())
}
