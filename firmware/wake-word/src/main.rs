//! Listens for a wake word on a Cortex-M4, with no heap, and prints what that costs.

#![no_std]
#![no_main]

use core::hint::black_box;

use arenite::kernels::CortexMDsp;
use arenite::{Buffer, Input, Interpreter, Model, Output, Single};
use arenite_audio::{Detector, FrontEnd, Quantizer};
use semihosting::{println, process::exit};

/// `MODEL`, `ExactOperators` and the arena's size, from the build script.
mod prepared {
    include!(concat!(env!("OUT_DIR"), "/model.rs"));
}

/// The length and the quantization of the model's input.
mod input {
    include!(concat!(env!("OUT_DIR"), "/input.rs"));
}

/// The frames that one inference takes. They are 10 ms apart.
const FRAMES: usize = input::LEN / FrontEnd::CHANNELS;

const QUANTIZER: Quantizer = match Quantizer::new(input::SCALE, input::ZERO_POINT) {
    Ok(quantizer) => quantizer,
    Err(_) => panic!("the model's input has no scale"),
};

/// A manifest's `probability_cutoff` of 0.9 and `sliding_window_size` of 5, and a second's hold-off.
const DETECTOR: Detector = match Detector::new(229, 5, 100 / FRAMES as u32) {
    Ok(detector) => detector,
    Err(_) => panic!("the window is too long"),
};

static SOUND: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sound.raw"));

/// Stands for a microphone whose DMA fills a buffer every 4 ms.
fn microphone() -> impl Iterator<Item = [i16; 64]> {
    SOUND.as_chunks().0.as_chunks().0.iter().map(|chunk| chunk.map(i16::from_le_bytes))
}

/// Calls `on_hit` with the milliseconds and the score of each detection.
fn listen(mut on_hit: impl FnMut(usize, u8)) -> Result<(), arenite::Error> {
    let (mut memory, mut slot) = (Buffer::<{ prepared::MEMORY_BYTES[0] }>::new(), None);
    let model = Interpreter::builder(Model::new(prepared::MODEL)?)
        .backend(CortexMDsp)
        .operators::<prepared::ExactOperators>()
        .build_prepared_into(&mut slot, &mut Single::new(&mut memory))?;

    let (mut front_end, mut detector) = (FrontEnd::new(), DETECTOR);
    let (mut frames, mut count) = ([[0; FrontEnd::CHANNELS]; FRAMES], 0);
    for chunk in microphone() {
        let mut samples = &chunk[..];
        while let Some(features) = front_end.next_frame(&mut samples) {
            frames[count % FRAMES] = features.map(|feature| QUANTIZER.quantize(feature));
            count += 1;
            if count % FRAMES == 0 {
                let mut score = [0u8];
                let inputs = [Input::new(frames.as_flattened())];
                model.start(&inputs, &mut [Output::new(&mut score)])?.finish()?;
                if let Some(mean) = detector.push(score[0]) {
                    on_hit(20 + 10 * count, mean);
                }
            }
        }
    }
    Ok(())
}

fn front_end_alone() {
    let mut front_end = FrontEnd::new();
    for chunk in microphone() {
        let mut samples = &chunk[..];
        while black_box(front_end.next_frame(&mut samples)).is_some() {}
    }
}

#[board::entry]
fn main() -> ! {
    board::start();
    let whole = board::measure(&mut || {
        if listen(|time, score| println!("heard at {time} ms, with {score} of 255")).is_err() {
            println!("the model failed; `arenite run` tells why");
            exit(1);
        }
    });
    let front_end = board::measure(&mut front_end_alone);

    let samples = (SOUND.len() as u64 / 2).max(1);
    for (name, cost) in [("all", whole), ("front end", front_end)] {
        let rate = cost.instructions * u64::from(FrontEnd::SAMPLE_RATE) / samples;
        println!("{name}: {rate} instructions a second, {} bytes of stack", cost.stack);
    }
    println!("arena: {} bytes, on the stack", prepared::ARENA_BYTES);
    exit(0)
}
