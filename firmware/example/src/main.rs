//! Classifies pictures on a Cortex-M4 that has two memories, with no heap.

#![no_std]
#![no_main]

use arenite::kernels::CortexMDsp;
use arenite::{Arena, Buffer, Error, Input, Interpreter, Model, Output, Single, Tiered};
use semihosting::{io::Write, process::exit};

/// `MODEL`, `ExactOperators` and the arena's sizes, from the build script.
mod prepared {
    include!(concat!(env!("OUT_DIR"), "/model.rs"));
}

// A model that outgrows its budget stops the build.
const _: () = assert!(prepared::ARENA_BYTES <= 32 << 10);

// Change these two with the model.
const LABELS: [&str; 5] = ["circle", "square", "triangle", "cross", "ring"];
const INPUT_BYTES: usize = 48 * 48;

/// Stands for a camera: int8 pictures, after the 128 bytes of an `.npy` file's header.
static PICTURES: &[u8] = include_bytes!("../inputs.npy").split_at(128).1;

static mut SRAM: Buffer<{ prepared::MEMORY_BYTES[0] }> = Buffer::new();
#[unsafe(link_section = ".psram")]
static mut PSRAM: Buffer<{ prepared::MEMORY_BYTES[1] }> = Buffer::new();

#[cortex_m_rt::entry]
fn main() -> ! {
    let (sram, psram) = (&raw mut SRAM, &raw mut PSRAM);
    // SAFETY: `main` runs once, and nothing else names the buffers.
    let memories = unsafe { [Single::new(&mut *sram), Single::new(&mut *psram)] };
    match classify(&mut Tiered::new(memories)) {
        Ok(()) => exit(0),
        Err(_error) => {
            #[cfg(feature = "messages")]
            semihosting::println!("{_error}");
            #[cfg(not(feature = "messages"))]
            print_line("the model failed; build with --features messages to see why");
            exit(1)
        }
    }
}

fn classify(arena: &mut dyn Arena<'static>) -> Result<(), Error> {
    // `build_prepared` would return it by value, which takes a kilobyte more stack.
    let mut slot = None;
    let model = Interpreter::builder(Model::new(prepared::MODEL)?)
        .backend(CortexMDsp)
        .operators::<prepared::ExactOperators>()
        .build_prepared_into(&mut slot, arena)?;

    for picture in PICTURES.chunks(INPUT_BYTES) {
        // Both lengths are checked against the model's.
        let mut scores = [0i8; LABELS.len()];
        model.start(&[Input::bytes(picture)], &mut [Output::new(&mut scores)])?.finish()?;
        // Reversed, so that the first of equal scores wins.
        if let Some((_, label)) = scores.iter().zip(LABELS).rev().max_by_key(|&(score, _)| score) {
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
