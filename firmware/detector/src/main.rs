//! Runs the example `camera_to_boxes` with 250,000 bytes of SRAM. The host's file `model.tflite`
//! stands for the flash, and `camera.rgb` for a camera of 1280 × 720 pixels.

#![no_std]
#![no_main]

#[path = "../../../examples/src/bin/camera_to_boxes.rs"]
mod example;

use arenite::kernels::CortexMDsp;
use arenite::{Interpreter, Model};
use arenite_vision::{Detection, Rect};
use semihosting::io::Read;
use semihosting::{fs::File, println, process::exit};

/// The RAM of the board that the linker leaves free: SRAM, PSRAM and room for the model.
const BANKS: [(usize, usize); 3] =
    [(0x2004_0000, 250_000), (0x2100_0000, 8 << 20), (0x2180_0000, 8 << 20)];

#[board::entry]
fn main() -> ! {
    board::start();
    // SAFETY: the banks lie apart, and nothing else uses them.
    let [sram, psram, flash] =
        BANKS.map(|(at, len)| unsafe { core::slice::from_raw_parts_mut(at as *mut u8, len) });
    let mut file = File::open(c"model.tflite").unwrap();
    let flash = &mut flash[..file.metadata().unwrap().len() as usize];
    file.read_exact(flash).unwrap();

    let builder = Interpreter::builder(Model::new(flash).unwrap()).backend(CortexMDsp);
    let mut camera = File::open(c"camera.rgb").unwrap();
    let print =
        |Detection { class, score, rect: Rect { left, top, right, bottom, .. }, .. }| {
            println!(
                "class {class} {score:.2} at x {left:.0} to {right:.0}, y {top:.0} to {bottom:.0}"
            );
        };
    example::detect(builder, [sram, psram], |row| camera.read_exact(row).unwrap(), print).unwrap();
    exit(0)
}
