//! Prepares two releases of the model, and hands the linker `memory.x`.

use std::{env, error::Error, fs, path::PathBuf};

use arenite::Goal;
use arenite::kernels::CortexMDsp;
use arenite_prepare::Preparation;

const MODEL: &str = "../../models/shapes/model.tflite";
const MEMORY: &str = "../board/memory/mps2.x";

fn main() -> Result<(), Box<dyn Error>> {
    let (out, file) = (PathBuf::from(env::var("OUT_DIR")?), fs::read(MODEL)?);
    for (name, goal) in [("fast.rs", Goal::Speed), ("small.rs", Goal::Ram)] {
        let prepared = Preparation::new(&file).backend(&CortexMDsp).goal(goal).prepare()?;
        fs::write(out.join(name), prepared.rust_source())?;
    }
    fs::copy(MEMORY, out.join("memory.x"))?;
    println!("cargo::rustc-link-search={}", out.display());
    println!("cargo::rerun-if-changed={MEMORY}");
    println!("cargo::rerun-if-changed={MODEL}");
    Ok(())
}
