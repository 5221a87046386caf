//! Tells the target's board, and hands the linker its memory map.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let (board, map) = match env::var("TARGET")?.as_str() {
        "thumbv6m-none-eabi" => ("m0", "mps2"),
        "thumbv7em-none-eabihf" => ("m4", "mps2"),
        "thumbv8m.main-none-eabi" => ("m33", "an505"),
        "thumbv8m.main-none-eabihf" => ("m55", "mps3"),
        "riscv32imac-unknown-none-elf" => ("rv32", "virt"),
        other => return Err(format!("no board runs {other}; build with `cargo xtask`").into()),
    };
    let out = env::var("OUT_DIR")?;
    fs::copy(format!("memory/{map}.x"), Path::new(&out).join("memory.x"))?;
    println!("cargo::rustc-link-search={out}");
    println!(
        "cargo::rustc-check-cfg=cfg(board, values(\"m0\", \"m4\", \"m33\", \"m55\", \"rv32\"))"
    );
    println!("cargo::rustc-cfg=board=\"{board}\"");
    println!("cargo::rerun-if-changed=memory");
    Ok(())
}
