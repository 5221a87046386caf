//! Assembles the ESP32-S3's loops, in firmware that asks for them. Rust has no stable `asm!` for Xtensa.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "esp32s3")]
    if std::env::var("TARGET").is_ok_and(|target| target.starts_with("xtensa-esp")) {
        let folder = std::path::Path::new("src/esp32s3/asm");
        println!("cargo::rerun-if-changed={}", folder.display());
        let files = ["add.s", "depthwise.s", "dots.s", "lines.s", "project.s"];
        cc::Build::new()
            // The default, `xtensa-esp-elf-gcc`, does not know this chip's instructions.
            .compiler("xtensa-esp32s3-elf-gcc")
            .flag(format!("-Wa,-I{}", folder.display()))
            .files(files.map(|file| folder.join(file)))
            .compile("arenite_esp32s3");
    }
}
