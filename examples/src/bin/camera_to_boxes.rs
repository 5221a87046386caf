//! A camera's rows go through a YOLOv5 in two memories, and come out as boxes. No frame and no
//! output is ever held. `firmware/detector` calls this same `detect` on a Cortex-M4.

use arenite::{Backend, Builder, Input, Io, Piece, Single, TensorType, Tiered};
use arenite_examples::Failure;
use arenite_vision::{Channels::Rgb, Decoder, Detection, Encoding, Framing, PixelFormat};
use arenite_vision::{Scaler, Size, YoloV5};

const CAMERA: Size = Size::new(1280, 720);

/// `camera` fills the next row with RGB. `found` is given each box, in the camera's pixels.
pub(crate) fn detect(
    builder: Builder<'_, '_, impl Backend>,
    [sram, psram]: [&mut [u8]; 2],
    mut camera: impl FnMut(&mut [u8]),
    mut found: impl FnMut(Detection),
) -> Result<(), Failure> {
    let mut arena = Tiered::new([Single::from_bytes(sram), Single::from_bytes(psram)]);
    let mut model = builder.io(Io::Streams).build(&mut arena)?;
    let (input, output) = (model.input_info(0)?, model.output_info(0)?);
    let side = |axis| input.shape().get(axis).unwrap_or(0) as u16;
    let framing = Framing::letterbox(CAMERA, Size::new(side(2), side(1)))?;
    let scratch = &mut [0; Scaler::scratch_bytes(Size::new(640, 640), Rgb)];
    let scaler = Scaler::new(framing, PixelFormat::Rgb888, Rgb, scratch)?;
    let mut scaler =
        if input.element_type() == TensorType::Int8 { scaler.signed() } else { scaler };

    let (real, room) = (output.quantizer_of::<u8>()?, &mut [Detection::EMPTY; 128]);
    let values = output.shape().iter().last().unwrap_or(0).max(5) as usize;
    let layout = YoloV5::new(output.bytes() / values, values - 5);
    let mut decoder = Decoder::new(layout, Encoding::uint8(real.scale(), real.zero_point()), room)?;
    // A piece that the decoder refuses is missing at the end, and `finish` says so.
    let mut take = |piece: Piece<'_>| _ = decoder.push(piece.offset, piece.bytes);

    let (mut inference, row) = (model.start(&[], &mut [])?, &mut [0; 3 * CAMERA.width as usize]);
    for _ in 0..CAMERA.height {
        camera(row);
        scaler.push(row)?;
        while let Some(scaled) = scaler.pop() {
            inference.push_rows(0, Input::bytes(scaled), &mut take)?;
        }
    }
    inference.finish_with(take)?;
    for mut detection in decoder.finish()?.iter().copied() {
        detection.rect = framing.to_picture(detection.rect);
        found(detection);
    }
    Ok(())
}

#[cfg(not(target_os = "none"))]
fn main() -> Result<(), Failure> {
    let (file, mut boxes) = (arenite_testkit::Network::detector(32), Vec::new());
    let builder = arenite::Interpreter::builder(arenite::Model::new(&file)?);
    let memories = [&mut [0; 4_000][..], &mut [0; 64_000]];
    detect(builder, memories, |row| row.fill(200), |found| boxes.push(found))?;
    assert!(!boxes.is_empty() && boxes.is_sorted_by(|a, b| a.score >= b.score));
    Ok(())
}
