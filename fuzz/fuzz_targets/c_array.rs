//! Any bytes as C source.

#![no_main]

// The reader needs nothing else of its crate, whose dependencies are slow to instrument.
#[path = "../../crates/host/src/c_array.rs"]
mod c_array;

libfuzzer_sys::fuzz_target!(|source: &[u8]| {
    if let Ok(Some(model)) = c_array::model_in(&String::from_utf8_lossy(source)) {
        assert_eq!(model.get(4..8), Some(&b"TFL3"[..]));
    }
});
