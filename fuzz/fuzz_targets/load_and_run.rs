//! Any bytes as a model, under three schedules and with a tuned backend.

#![no_main]

#[path = "../../crates/interpreter/tests/operators/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    exercise::exercise(file);
});
