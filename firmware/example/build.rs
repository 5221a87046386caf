//! Compiles the model for this chip's memories and kernels, and hands the linker `memory.x`.

use std::{env, error::Error, fs, path::PathBuf};

use arenite::kernels::CortexMDsp;
use arenite_prepare::Preparation;

const MODEL: &str = "model.tflite";

fn main() {
    if let Err(error) = prepare() {
        println!("cargo::error={MODEL}: {}", error.to_string().replace('\n', "\ncargo::error="));
    }
}

fn prepare() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Preparation::new(&fs::read(MODEL)?)
        .backend(&CortexMDsp)
        .memory("sram", 4 << 10, Some(1))
        .memory("psram", 1 << 20, Some(8))
        .prepare()?
        .write_module(out.join("model.rs"))?;
    fs::copy("memory.x", out.join("memory.x"))?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed=memory.x");
    println!("cargo::rerun-if-changed={MODEL}");
    Ok(())
}
