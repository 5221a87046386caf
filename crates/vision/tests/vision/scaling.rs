use arenite_vision::{Channels, Error, Framing, PixelFormat, Scaler, Size};
use fastrand::Rng;

use crate::plain;

/// Pushes every row, and pops what is finished after each.
fn camera_driven(scaler: &mut Scaler<'_>, rows: &[Vec<u8>]) -> Vec<u8> {
    let mut input = Vec::new();
    for row in rows {
        scaler.push(row).unwrap();
        while let Some(row) = scaler.pop() {
            input.extend(row);
        }
    }
    input
}

/// Pushes only while the next row waits.
fn model_driven(scaler: &mut Scaler<'_>, rows: &[Vec<u8>]) -> Vec<u8> {
    let (mut rows, mut input) = (rows.iter(), Vec::new());
    loop {
        while scaler.needs_row() {
            scaler.push(rows.next().unwrap()).unwrap();
        }
        let Some(row) = scaler.pop() else { return input };
        input.extend(row);
    }
}

/// Pushes until it is refused, and only then pops.
fn greedy(scaler: &mut Scaler<'_>, rows: &[Vec<u8>]) -> Vec<u8> {
    let mut input = Vec::new();
    for row in rows {
        while let Err(error) = scaler.push(row) {
            assert_eq!(error, Error::RowsPending);
            input.extend(scaler.pop().unwrap());
        }
    }
    input.extend(model_driven(scaler, &[]));
    input
}

#[test]
fn every_pixel_is_within_one_of_the_definition_however_it_is_driven() {
    let mut random = Rng::with_seed(1);
    for _ in 0..600 {
        let [picture, input] = [(); 2].map(|()| Size::new(random.u16(1..40), random.u16(1..40)));
        let frame = random.choice([Framing::stretch, Framing::letterbox, Framing::crop]).unwrap();
        let framing = frame(picture, input).unwrap();
        let (format, channels, count) = random
            .choice([
                (PixelFormat::Grey, Channels::Grey, 1),
                (PixelFormat::Rgb888, Channels::Rgb, 3),
            ])
            .unwrap();
        let mut rows = vec![vec![0; usize::from(picture.width) * count]; picture.height.into()];
        rows.iter_mut().for_each(|row| random.fill(row));

        let mut scratch = vec![0xAA; Scaler::scratch_bytes(input, channels)];
        let mut scaler = Scaler::new(framing, format, channels, &mut scratch).unwrap();
        let scaled = camera_driven(&mut scaler, &rows);
        assert_eq!(scaled.len(), usize::from(input.width * input.height) * count, "{framing:?}");
        for (index, &got) in scaled.iter().enumerate() {
            let (pixel, channel) = ((index / count) as u16, index % count);
            let sample = |x: usize, y: usize| rows[y][x * count + channel];
            let exact = plain::scaled(framing, pixel % input.width, pixel / input.width, sample);
            assert!((f64::from(got) - exact).abs() < 1.01, "{framing:?}: {got} for {exact}");
        }
        for drive in [model_driven, greedy] {
            scaler.restart();
            assert_eq!(drive(&mut scaler, &rows), scaled, "{framing:?}");
        }
    }
}

fn converted(format: PixelFormat, channels: Channels, row: &[u8]) -> Vec<u8> {
    let (framing, mut scratch) = (Framing::stretch(Size::new(2, 1), Size::new(2, 1)), [0; 18]);
    let mut scaler = Scaler::new(framing.unwrap(), format, channels, &mut scratch).unwrap();
    camera_driven(&mut scaler, &[row.into()])
}

#[test]
fn each_format_gives_its_colours_and_its_grey() {
    for (format, row, rgb, grey) in [
        (PixelFormat::Grey, &[7, 200][..], [7, 7, 7, 200, 200, 200], [7, 200]),
        (PixelFormat::Rgb888, &[255, 0, 0, 0, 255, 0], [255, 0, 0, 0, 255, 0], [76, 150]),
        (PixelFormat::Bgr888, &[255, 0, 0, 9, 9, 9], [0, 0, 255, 9, 9, 9], [29, 9]),
        (PixelFormat::Rgb565Be, &[0xF8, 0, 0x04, 0x10], [255, 0, 0, 0, 130, 132], [76, 91]),
        (PixelFormat::Rgb565Le, &[0, 0xF8, 0xFF, 0xFF], [255, 0, 0, 255, 255, 255], [76, 255]),
        (PixelFormat::Yuyv, &[76, 85, 200, 255], [254, 0, 0, 255, 124, 124], [76, 200]),
    ] {
        assert_eq!(converted(format, Channels::Rgb, row), rgb, "{format:?}");
        assert_eq!(converted(format, Channels::Grey, row), grey, "{format:?}");
    }
}

#[test]
fn signed_rows_and_their_padding_are_128_lower() {
    let (framing, mut scratch) = (Framing::letterbox(Size::new(2, 1), Size::new(4, 1)), [0; 12]);
    let scaler = Scaler::new(framing.unwrap(), PixelFormat::Grey, Channels::Grey, &mut scratch);
    let row = camera_driven(&mut scaler.unwrap().signed().with_padding(28), &[vec![0, 255]]);
    assert_eq!(row, [-100i8, -128, 127, -100].map(i8::cast_unsigned));
}

#[test]
fn each_misuse_has_its_error_and_changes_nothing() {
    let framing = Framing::stretch(Size::new(1, 3), Size::new(1, 3)).unwrap();
    let refusal = |format, bytes| {
        Scaler::new(framing, format, Channels::Rgb, &mut vec![0; bytes]).map(drop).unwrap_err()
    };
    assert_eq!(refusal(PixelFormat::Yuyv, 9), Error::OddWidth);
    assert!(matches!(
        refusal(PixelFormat::Grey, 8),
        Error::ScratchTooSmall { given: 8, needed: 9, .. }
    ));

    let mut scratch = [0; 3];
    let mut scaler = Scaler::new(framing, PixelFormat::Grey, Channels::Grey, &mut scratch).unwrap();
    assert!(matches!(scaler.push(&[1, 1]), Err(Error::RowLength { given: 2, expected: 1, .. })));
    assert_eq!(scaler.pop(), None);
    assert_eq!([1, 2, 3].map(|y| scaler.push(&[y])), [Ok(()), Ok(()), Err(Error::RowsPending)]);
    assert_eq!(model_driven(&mut scaler, &[vec![3]]), [1, 2, 3]);
    assert_eq!(scaler.push(&[4]), Err(Error::TooManyRows));
}
