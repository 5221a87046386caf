//! The emulated boards, and the tools that build for them and run them.

use std::env;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Board {
    /// Cortex-M0 code on mps2-an385, which is told to fault on unaligned accesses
    M0,
    /// Cortex-M4F on mps2-an386
    M4,
    /// Cortex-M33 on mps2-an505, with the DSP extension and without using an FPU
    M33,
    /// Cortex-M55 on mps3-an547
    M55,
    /// RV32IMAC on virt
    Rv32,
    /// Xtensa on sim, with a model of the vector instructions
    Esp32s3,
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

impl Board {
    pub(crate) fn target(self) -> &'static str {
        match self {
            Self::M0 => "thumbv6m-none-eabi",
            Self::M4 => "thumbv7em-none-eabihf",
            Self::M33 => "thumbv8m.main-none-eabi",
            Self::M55 => "thumbv8m.main-none-eabihf",
            Self::Rv32 => "riscv32imac-unknown-none-elf",
            Self::Esp32s3 => "xtensa-qemu-none-elf",
        }
    }

    /// The backends that it runs, the best first, each with its type in `arenite::kernels`.
    pub(crate) fn backends(self) -> &'static [(&'static str, &'static str)] {
        const ALL: &[(&str, &str)] = &[
            ("cortex-m-mve", "CortexMMve"),
            ("cortex-m-dsp", "CortexMDsp"),
            ("portable", "Portable"),
            ("reference", "Reference"),
        ];
        match self {
            Self::M55 => ALL,
            Self::M4 | Self::M33 => &ALL[1..],
            Self::M0 | Self::Rv32 => &ALL[2..],
            Self::Esp32s3 => &const { [("esp32s3", "Esp32S3"), ALL[2], ALL[3]] },
        }
    }

    /// The RAM that `firmware/board/memory` leaves free, the fastest first.
    pub(crate) fn banks(self) -> Vec<Range<u32>> {
        match self {
            Self::M0 | Self::M4 => vec![0x2004_0000..0x2040_0000, 0x2100_0000..0x2200_0000],
            Self::M33 => vec![0x3804_0000..0x3840_0000, 0x8000_0000..0x8100_0000],
            Self::M55 => vec![0x2004_0000..0x2008_0000, 0x6000_0000..0x7000_0000],
            Self::Rv32 => vec![0x8044_0000..0x8080_0000, 0x8080_0000..0x9000_0000],
            Self::Esp32s3 => vec![0x0100_0000..0x0140_0000, 0x0140_0000..0x0800_0000],
        }
    }

    /// A Cargo command in `firmware/`. It builds `core` too, unless rustup has the target.
    pub(crate) fn cargo(self, subcommand: &str) -> Result<Command> {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.current_dir(repository().join("firmware"));
        // These would replace the flags in firmware/.cargo/config.toml.
        cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");
        cargo.args([subcommand, "--release", "--target"]);
        if self == Self::Esp32s3 {
            let has_llvm = || tools().is_some_and(|it| it.join("xtensa/usr/bin/llc-22").exists());
            ensure!(
                has_llvm() || find("llc-22").is_some() || install_tools() && has_llvm(),
                "this board needs LLVM 22 and a linker (on Debian: llvm-22 and binutils-xtensa-lx106)"
            );
            cargo.arg(format!("board/xtensa/{}.json", self.target())).arg("-Zjson-target-spec");
        } else {
            cargo.arg(self.target());
        }
        let sysroot = Command::new("rustc").args(["--print", "sysroot"]).output();
        let sysroot = String::from_utf8(sysroot.context("cannot run rustc")?.stdout)?;
        let libraries = Path::new(sysroot.trim()).join("lib/rustlib");
        if !libraries.join(self.target()).is_dir() {
            let has_sources = || libraries.join("src/rust/library/core").is_dir();
            ensure!(
                has_sources() || install_tools() && has_sources(),
                "Rust has no `core` for this board; run `rustup target add {}`",
                self.target()
            );
            cargo.env("RUSTC_BOOTSTRAP", "1").arg("-Zbuild-std=core");
        }
        Ok(cargo)
    }

    /// A command that runs an ELF file until it exits through semihosting.
    pub(crate) fn qemu(self, image: &Path) -> Result<Command> {
        let (program, machine): (_, &[_]) = match self {
            Self::M0 => ("qemu-system-arm", &["mps2-an385"]),
            Self::M4 => ("qemu-system-arm", &["mps2-an386"]),
            Self::M33 => ("qemu-system-arm", &["mps2-an505"]),
            Self::M55 => ("qemu-system-arm", &["mps3-an547"]),
            Self::Rv32 => ("qemu-system-riscv32", &["virt", "-bios", "none", "-m", "256M"]),
            Self::Esp32s3 => ("qemu-system-xtensa", &["sim", "-cpu", "de233_fpu", "-m", "128M"]),
        };
        let found = find(program).or_else(|| install_tools().then(|| find(program))?);
        let mut qemu = Command::new(found.with_context(|| {
            format!("{program} is missing; install QEMU 7.2 or later (on Debian: qemu-system-arm and qemu-system-misc)")
        })?);
        qemu.arg("-M").args(machine).stdin(Stdio::null());
        for device in ["-display", "-serial", "-monitor", "-nic"] {
            qemu.args([device, "none"]);
        }
        if self == Self::Esp32s3 {
            // A comma would end the name.
            let file = image.to_string_lossy().replace(',', ",,");
            qemu.args(["-semihosting", "-device", &format!("loader,file={file},cpu-num=0")]);
            return Ok(qemu);
        }
        // Time advances with each instruction, so that the board's counters count them.
        let pace = if self == Self::Rv32 { "shift=0,sleep=off" } else { "shift=7,sleep=off" };
        qemu.args(["-icount", pace, "-semihosting", "-kernel"]).arg(image);
        Ok(qemu)
    }
}

/// Where `.ci/tools` unpacks programs.
fn tools() -> Option<PathBuf> {
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = cache.or_else(|| Some(env::home_dir()?.join(".cache")));
    let tools = env::var_os("ARENITE_TOOLS").map(PathBuf::from);
    tools.or_else(|| Some(cache?.join("arenite")))
}

/// A program on the path, or one of QEMU's that `.ci/tools` has unpacked.
fn find(program: &str) -> Option<PathBuf> {
    let unpacked = tools().map(|tools| tools.join("qemu/usr/bin").join(program));
    let runs = |path: &PathBuf| {
        Command::new(path).arg("--version").output().is_ok_and(|output| output.status.success())
    };
    [program.into()].into_iter().chain(unpacked).find(runs)
}

/// Runs `.ci/tools` where that asks for no password: as root, on a system that has apt.
fn install_tools() -> bool {
    let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
    if !(is_root && Path::new("/usr/bin/apt-get").exists()) {
        eprintln!("On Debian, .ci/tools installs what bare-metal builds need.");
        return false;
    }
    eprintln!("Installing what bare-metal builds need, with .ci/tools");
    let mut script = Command::new(repository().join(".ci/tools"));
    script.stdout(std::io::stderr()).status().is_ok_and(|status| status.success())
}
