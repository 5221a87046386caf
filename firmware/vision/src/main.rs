//! Runs `arenite-vision` alone and with no heap, at the sizes of a YOLO for COCO at 640 × 640. It
//! checks the results, and prints the instructions for one picture. The rows and outputs are made up.

#![no_std]
#![no_main]

use core::hint::black_box;

use arenite_vision::{
    Channels, Decoder, Detection, Encoding, Framing, Layout, PixelFormat, Rect, Scaler, Size,
    YoloV5, YoloV8,
};
use semihosting::{println, process::exit};

const CAMERA: Size = Size::new(800, 600);
const INPUT: Size = Size::new(640, 640);
const CLASSES: usize = 80;
const ENCODING: Encoding<u8> = Encoding::uint8(1.0 / 128.0, 0);

/// Every hundredth anchor sees one object, of the last class, in the middle of the input.
const SPACING: usize = 100;
const OBJECT: [u8; 4] = [64; 4];

/// Letterboxes a red picture.
fn scale() {
    let framing = Framing::letterbox(black_box(CAMERA), black_box(INPUT)).unwrap();
    let scratch = &mut [0; Scaler::scratch_bytes(INPUT, Channels::Rgb)];
    let mut scaler = Scaler::new(framing, PixelFormat::Rgb565Be, Channels::Rgb, scratch).unwrap();
    let red = [[0xF8, 0]; CAMERA.width as usize];
    let (mut padded, mut filled) = (0, 0);
    for _ in 0..CAMERA.height {
        scaler.push(black_box(red.as_flattened())).unwrap();
        while let Some(row) = black_box(scaler.pop()) {
            padded += usize::from(row.ends_with(&[Framing::PADDING; 3]));
            filled += usize::from(row.ends_with(&[255, 0, 0]));
        }
    }
    assert_eq!((padded, filled), (160, 480));
}

/// Pushes the output's rows from the last to the first.
fn decode<'a>(layout: impl Layout, rows: usize, row: impl Fn(usize) -> &'a [u8]) {
    let room = &mut [Detection::EMPTY; 64];
    let mut decoder = Decoder::new(black_box(layout), black_box(ENCODING), room).unwrap();
    for index in (0..rows).rev() {
        decoder.push(index * row(index).len(), black_box(row(index))).unwrap();
    }
    let [found] = decoder.finish().unwrap()[..] else { panic!() };
    let middle = Rect::new(0.25, 0.25, 0.75, 0.75);
    assert_eq!((found.anchor, usize::from(found.class), found.rect), (0, CLASSES - 1, middle));
}

fn yolo_v5() {
    const ANCHORS: usize = 25_200;
    let (nothing, mut object) = ([0; 5 + CLASSES], [0; 5 + CLASSES]);
    object[..4].copy_from_slice(&OBJECT);
    (object[4], object[4 + CLASSES]) = (128, 96);
    let row = |anchor: usize| if anchor.is_multiple_of(SPACING) { &object[..] } else { &nothing };
    decode(YoloV5::new(ANCHORS, CLASSES), ANCHORS, row);
}

fn yolo_v8() {
    const ANCHORS: usize = 8_400;
    let (nothing, mut seen) = ([0; ANCHORS], [0; ANCHORS]);
    seen.iter_mut().step_by(SPACING).for_each(|value| *value = OBJECT[0]);
    let scratch = &mut [0; YoloV8::scratch_bytes::<u8>(ANCHORS)];
    let row = |index| if (4..3 + CLASSES).contains(&index) { &nothing[..] } else { &seen };
    decode(YoloV8::new(ANCHORS, CLASSES).with_scratch(scratch), 4 + CLASSES, row);
}

#[board::entry]
fn main() -> ! {
    board::start();
    let jobs: [(_, fn()); 3] = [("letterbox", scale), ("YOLOv5", yolo_v5), ("YOLOv8", yolo_v8)];
    for (name, mut job) in jobs {
        println!("{name}: {} instructions", board::measure(&mut job).instructions);
    }
    exit(0)
}
