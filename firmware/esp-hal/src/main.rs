//! Checks the kernels on an ESP32-C3, and classifies pictures.

#![no_std]
#![no_main]

use arenite::kernels::{Portable as Kernels, SelfTest, SelfTestError};
use arenite::{Buffer, Error, Input, Interpreter, LayerByLayer, Model, Output, Single};
use esp_hal::{clock::CpuClock, time::Instant};
use esp_println::println;

esp_bootloader_esp_idf::esp_app_desc!();

static MODEL: &[u8] = include_bytes!("../../../models/shapes/model.tflite");
arenite::operator_set!(Operators = [
    ADD: Int8,
    CONV_2D: Int8,
    DEPTHWISE_CONV_2D: Int8,
    FULLY_CONNECTED: Int8,
    MAX_POOL_2D: Int8,
    MEAN: Int8,
    SOFTMAX: Int8,
]);

const LABELS: [&str; 5] = ["circle", "square", "triangle", "cross", "ring"];
/// Stands for a camera: int8 pictures, after the 128 bytes of an `.npy` file's header.
static PICTURES: &[u8] = include_bytes!("../../../models/shapes/input0.npy").split_at(128).1;

#[esp_hal::main]
fn main() -> ! {
    esp_hal::init(esp_hal::Config::default().with_cpu_clock(CpuClock::max()));
    if let Err(error) = self_test() {
        println!("{error}");
    } else if let Err(error) = classify() {
        println!("{error}");
    }
    loop {
        core::hint::spin_loop();
    }
}

fn self_test() -> Result<(), SelfTestError> {
    let (memory, start) = (&mut [0; SelfTest::MEMORY], Instant::now());
    for layer in SelfTest::all() {
        println!("{}", layer.name());
        let timing = layer.run(&Kernels, memory, &mut || start.elapsed().as_micros() as u32)?;
        println!("  {} us, reference {}", timing.backend, timing.reference);
    }
    Ok(())
}

fn classify() -> Result<(), Error> {
    let mut buffer = Buffer::<{ 32 << 10 }>::new();
    let mut arena = Single::new(&mut buffer);
    let mut model = Interpreter::builder(Model::new(MODEL)?)
        .backend(Kernels)
        .operators::<LayerByLayer<Operators>>()
        .build(&mut arena)?;
    for picture in PICTURES.chunks(48 * 48) {
        let (mut scores, start) = ([0i8; LABELS.len()], Instant::now());
        model.start(&[Input::bytes(picture)], &mut [Output::new(&mut scores)])?.finish()?;
        if let Some((_, label)) = scores.iter().zip(LABELS).rev().max_by_key(|&(score, _)| score) {
            println!("{label}, in {} us", start.elapsed().as_micros());
        }
    }
    Ok(())
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    println!("{info}");
    esp_hal::system::software_reset()
}
