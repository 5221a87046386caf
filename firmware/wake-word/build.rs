//! Compiles the model, and lays out the sound that stands for a microphone.
//!
//! `WAKE_MODEL` may name one of ESPHome's wake words, and `WAKE_SOUND` a file of raw 16-bit mono
//! samples at 16 kHz. Without them, a made-up model listens for a whistle in made-up sound.

use std::{env, error::Error, fs, path::PathBuf};

use arenite::kernels::CortexMDsp;
use arenite::{Model, TensorType};
use arenite_prepare::Preparation;
use arenite_testkit::{bytes_of, whistle};

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let model = file_or("WAKE_MODEL", whistle::model)?;
    Preparation::new(&model).backend(&CortexMDsp).prepare()?.write_module(out.join("model.rs"))?;
    fs::write(out.join("input.rs"), input_constants(&model).ok_or("the input is not int8")?)?;
    Ok(fs::write(
        out.join("sound.raw"),
        file_or("WAKE_SOUND", || bytes_of(&whistle::sound(16_000)))?,
    )?)
}

fn file_or(variable: &str, default: fn() -> Vec<u8>) -> Result<Vec<u8>, Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={variable}");
    let Ok(path) = env::var(variable) else { return Ok(default()) };
    println!("cargo::rerun-if-changed={path}");
    Ok(fs::read(&path).map_err(|error| format!("{variable}={path}: {error}"))?)
}

fn input_constants(model: &[u8]) -> Option<String> {
    let graph = Model::new(model).ok()?.main();
    let input = graph.tensor(graph.inputs().get(0)? as usize)?;
    let scale = input.quantization().scales().get(0)?;
    let zero_point = input.quantization().zero_points().get(0)?;
    (input.element_type() == TensorType::Int8).then(|| {
        format!(
            "pub const LEN: usize = {};\npub const SCALE: f32 = {scale:?};\n\
             pub const ZERO_POINT: i8 = {zero_point};\n",
            input.element_count()
        )
    })
}
