//! A model of the instructions of the ESP32-S3 that the backend `esp32s3` uses and QEMU lacks: some of
//! its vector extension (PIE), and the high half of a product. It follows the chapter on PIE in
//! Espressif's technical reference manual, and says nothing of timing.
//!
//! QEMU runs all else. `macros.inc` turns each of these instructions into a call of `call.s`, which
//! saves the registers in a `Core` and hands that to a function of `instructions.rs`.

#![no_std]

mod instructions;
mod memory;
mod registers;

pub use memory::Fences;
