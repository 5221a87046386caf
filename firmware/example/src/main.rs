//! Classifies five pictures on a Cortex-M4 that has two memories, with no heap.

#![no_std]
#![no_main]

use arenite::kernels::CortexMDsp;
use arenite::{Arena, Buffer, Error, Interpreter, Model, Single, Tiered};
use semihosting::{io::Write, process::exit};

/// `MODEL`, `Operators` and the arena's sizes, from the build script.
mod shapes {
    include!(concat!(env!("OUT_DIR"), "/shapes.rs"));
}

// A model that outgrows its budget stops the build.
const _: () = assert!(shapes::ARENA_BYTES <= 32 << 10);

const LABELS: [&str; 5] = ["circle", "square", "triangle", "cross", "ring"];

/// Stands for a camera: one picture of each shape, after the header of an `.npy` file.
static PICTURES: &[u8] = include_bytes!("../../../models/shapes/input0.npy").split_at(128).1;

static mut SRAM: Buffer<{ shapes::MEMORY_BYTES[0] }> = Buffer::new();
#[unsafe(link_section = ".psram")]
static mut PSRAM: Buffer<{ shapes::MEMORY_BYTES[1] }> = Buffer::new();

#[cortex_m_rt::entry]
fn main() -> ! {
    let (sram, psram) = (&raw mut SRAM, &raw mut PSRAM);
    // SAFETY: `main` runs once, and nothing else names the buffers.
    let memories = unsafe { [Single::new(&mut *sram), Single::new(&mut *psram)] };
    match classify(&mut Tiered::new(memories)) {
        Ok(()) => exit(0),
        Err(_) => exit(1),
    }
}

fn classify(arena: &mut dyn Arena<'static>) -> Result<(), Error> {
    let mut model = Interpreter::builder(Model::new(shapes::MODEL)?)
        .backend(CortexMDsp)
        .operators::<shapes::Operators>()
        .build_prepared(arena)?;

    for picture in PICTURES.chunks(48 * 48) {
        for (value, &pixel) in model.input_mut::<i8>(0)?.iter_mut().zip(picture) {
            *value = pixel as i8;
        }
        model.invoke()?;
        let scores = model.output::<i8>(0)?.iter().zip(LABELS);
        if let Some((_, label)) = scores.max_by_key(|&(score, _)| score) {
            print_line(label);
        }
    }
    Ok(())
}

/// Stands for a UART.
fn print_line(text: &str) {
    if let Ok(mut host) = semihosting::io::stdout() {
        _ = host.write_all(text.as_bytes()).and_then(|()| host.write_all(b"\n"));
    }
}

/// A handler that ignores its argument keeps all formatting out of the image.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    exit(101)
}
