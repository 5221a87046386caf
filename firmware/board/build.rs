//! Tells the target's board, and hands the linker its memory map.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let (board, map) = match env::var("TARGET")?.as_str() {
        "thumbv6m-none-eabi" => ("m0", Some("mps2")),
        "thumbv7em-none-eabihf" => ("m4", Some("mps2")),
        "thumbv8m.main-none-eabi" => ("m33", Some("an505")),
        "thumbv8m.main-none-eabihf" => ("m55", Some("mps3")),
        "riscv32imac-unknown-none-elf" => ("rv32", Some("virt")),
        "xtensa-qemu-none-elf" => ("esp32s3", None),
        other => return Err(format!("no board runs {other}; build with `cargo xtask`").into()),
    };
    if let Some(map) = map {
        let out = env::var("OUT_DIR")?;
        fs::copy(format!("memory/{map}.x"), Path::new(&out).join("memory.x"))?;
        println!("cargo::rustc-link-search={out}");
    } else {
        // `xtensa/link` reads these.
        println!("cargo::rerun-if-changed=xtensa");
        println!("cargo::rerun-if-changed=../pie/src");
        println!("cargo::rerun-if-changed=../../crates/kernels/src/esp32s3/asm");
    }
    println!("cargo::rustc-check-cfg=cfg(board, values(any()))");
    println!("cargo::rustc-cfg=board=\"{board}\"");
    println!("cargo::rerun-if-changed=memory");
    Ok(())
}
