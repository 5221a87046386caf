use arenite_vision::{
    Decoder, Detection, Element, Encoding, Error, Fomo, Layout, Rect, Size, YoloV5, YoloV8,
    YoloV8Transposed,
};
use fastrand::Rng;

use crate::plain::{self, Object};

/// Real values are multiples of this, so that `f32` and `f64` rank boxes alike, ties included.
const STEP: f32 = 1.0 / 32.0;

fn whole<L: Layout, E: Element>(layout: L, encoding: Encoding<E>, output: &[u8]) -> Vec<Detection> {
    let mut room = [Detection::EMPTY; 16];
    let mut decoder = Decoder::new(layout, encoding, &mut room).unwrap();
    decoder.push(0, output).unwrap();
    decoder.finish().unwrap().to_vec()
}

fn summary(found: &[Detection]) -> Vec<(u16, f32, Rect)> {
    found.iter().map(|object| (object.class, object.score, object.rect)).collect()
}

#[test]
fn a_yolo_v5_worked_out_by_hand() {
    let rows = [
        [8, 8, 8, 8, 24, 32, 0],   // 0.75 of class 0
        [9, 8, 8, 8, 32, 16, 0],   // 0.5, and 7/9 of it is shared with the first
        [9, 8, 8, 8, 32, 0, 12],   // the same box stays in another class
        [12, 8, 8, 8, 16, 16, 16], // just 0.25, a tie of classes, and only 1/3 shared
        [24, 24, 8, 8, 7, 40, 0],  // the product would do, but not the objectness
        [24, 24, 8, 8, 32, 7, 7],  // the other way round
    ];
    let found = whole(YoloV5::new(6, 2), Encoding::uint8(STEP, 0), rows.as_flattened());
    let expected = [
        (0, 0.75, Rect::new(0.125, 0.125, 0.375, 0.375)),
        (1, 0.375, Rect::new(0.15625, 0.125, 0.40625, 0.375)),
        (0, 0.25, Rect::new(0.25, 0.125, 0.5, 0.375)),
    ];
    assert_eq!(summary(&found), expected);
}

#[test]
fn pixels_percent_and_a_single_class() {
    let encoding =
        Encoding::int8(2.0, -100).boxes_in_pixels(Size::new(200, 100)).scores_up_to(100.0);
    let row = [-50i8, -75, -50, -75, -75, -100].map(i8::cast_unsigned);
    let found = whole(YoloV5::new(1, 1), encoding, &row);
    assert_eq!(summary(&found), [(0, 0.5, Rect::new(0.25, 0.25, 0.75, 0.75))]);
}

#[test]
fn a_fomo_worked_out_by_hand() {
    // The end of a row does not touch the start of the next.
    let grid = ["a..A", "a.a.", "....", "bB.a"];
    let cell = |mark| match mark {
        b'a' => [12, 20, 0],
        b'A' => [4, 28, 0],
        b'b' => [16, 0, 16],
        b'B' => [0, 8, 24],
        _ => [17, 15, 0],
    };
    let output: Vec<u8> = grid.concat().bytes().flat_map(cell).collect();
    let found = whole(Fomo::new(Size::new(4, 4), 2), Encoding::uint8(STEP, 0), &output);
    let expected = [
        (0, 0.875, Rect::new(0.5, 0.0, 1.0, 0.5)),
        (1, 0.75, Rect::new(0.0, 0.75, 0.5, 1.0)),
        (0, 0.625, Rect::new(0.0, 0.0, 0.25, 0.5)),
        (0, 0.625, Rect::new(0.75, 0.75, 1.0, 1.0)),
    ];
    assert_eq!(summary(&found), expected);
}

/// A random output, and how to store it.
struct Trial<E> {
    random: Rng,
    encoding: Encoding<E>,
    store: fn(u8) -> Vec<u8>,
}

impl<E: Element> Trial<E> {
    fn table(&mut self, rows: usize, columns: usize) -> (Vec<Vec<u8>>, Vec<Vec<f64>>) {
        let row = |_| (0..columns).map(|_| self.random.u8(..=32)).collect();
        let levels: Vec<Vec<u8>> = (0..rows).map(row).collect();
        let real = |&level: &u8| f64::from(level) * f64::from(STEP);
        let reals = levels.iter().map(|row| row.iter().map(real).collect()).collect();
        (levels, reals)
    }

    /// Decodes `levels` whole, and twice in shuffled pieces that are multiples of `unit` elements.
    fn assert_finds(
        &mut self,
        layout: impl Layout,
        levels: &[u8],
        unit: usize,
        expected: &[Object],
    ) {
        let output: Vec<u8> = levels.iter().copied().flat_map(self.store).collect();
        let (unit, mut room) = (unit * size_of::<E>(), [Detection::EMPTY; 100]);
        let decoder = Decoder::new(layout, self.encoding, &mut room).unwrap();
        let mut decoder = decoder.min_score(0.625).max_overlap(0.25);
        for most_units in [None, Some(3), Some(50)] {
            let (mut pieces, mut offset) = (Vec::new(), 0);
            while offset < output.len() {
                let units = most_units.map_or(output.len(), |most| self.random.usize(..=most));
                pieces.push((offset, &output[offset..output.len().min(offset + units * unit)]));
                offset += units * unit;
            }
            if most_units == Some(50) {
                decoder.push(0, &vec![0x7F; unit]).unwrap();
                decoder.restart();
            }
            self.random.shuffle(&mut pieces);
            pieces.iter().for_each(|&(offset, piece)| decoder.push(offset, piece).unwrap());

            let found = decoder.finish().unwrap();
            assert_eq!((found.len(), found.dropped()), (expected.len(), 0));
            for (got, Object { anchor, class, score, edges }) in found.iter().zip(expected) {
                let Rect { left, top, right, bottom, .. } = got.rect;
                assert_eq!((got.anchor as usize, got.class.into()), (*anchor, *class));
                assert_eq!(f64::from(got.score), *score);
                assert_eq!([left, top, right, bottom], edges.map(|edge| edge as f32));
            }
        }
    }

    fn run(mut self) {
        let mut objects = 0;
        for _ in 0..60 {
            let (anchors, classes) = (self.random.usize(1..100), self.random.usize(1..5));
            let (levels, reals) = self.table(anchors, 5 + classes);
            let expected = plain::yolo(&reals, true, 0.625, 0.25);
            self.assert_finds(
                YoloV5::new(anchors, classes),
                &levels.concat(),
                5 + classes,
                &expected,
            );
            objects += expected.len();

            let (levels, reals) = self.table(anchors, 4 + classes);
            let expected = plain::yolo(&reals, false, 0.625, 0.25);
            let layout = YoloV8Transposed::new(anchors, classes);
            self.assert_finds(layout, &levels.concat(), 4 + classes, &expected);
            let planes: Vec<_> = (0..4 + classes)
                .flat_map(|plane| levels.iter().map(move |row| row[plane]))
                .collect();
            let mut scratch = vec![0x7F; YoloV8::scratch_bytes::<E>(anchors)];
            let layout = YoloV8::new(anchors, classes).with_scratch(&mut scratch);
            self.assert_finds(layout, &planes, 1, &expected);

            let grid = Size::new(self.random.u16(1..10), self.random.u16(1..10));
            let (levels, reals) = self.table((grid.width * grid.height).into(), 1 + classes);
            let expected = plain::fomo(&reals, grid.width.into(), 0.625);
            self.assert_finds(Fomo::new(grid, classes), &levels.concat(), 1 + classes, &expected);
        }
        assert!(objects > 200, "{objects}");
    }
}

#[test]
fn every_layout_and_type_finds_what_the_definition_does_whole_and_in_pieces() {
    fn trial<E: Element>(seed: u64, encoding: Encoding<E>, store: fn(u8) -> Vec<u8>) {
        Trial { random: Rng::with_seed(seed), encoding, store }.run();
    }
    trial(1, Encoding::uint8(STEP, 120), |level| vec![level + 120]);
    trial(2, Encoding::int8(STEP, -20), |level| vec![level.wrapping_sub(20)]);
    trial(3, Encoding::int16(STEP / 16.0, 0), |level| (i16::from(level) * 16).to_le_bytes().into());
    trial(4, Encoding::float32(), |level| (f32::from(level) * STEP).to_le_bytes().into());
}

#[test]
fn a_small_room_loses_only_the_weakest_objects_and_says_so() {
    let mut random = Rng::with_seed(5);
    let output: Vec<_> = (0..200 * 6).map(|_| random.u8(8..=32)).collect();
    let mut decode = |room: usize| {
        let (layout, mut room) = (YoloV8Transposed::new(200, 2), vec![Detection::EMPTY; room]);
        let mut decoder = Decoder::new(layout, Encoding::uint8(STEP, 0), &mut room).unwrap();
        let mut rows: Vec<_> = output.chunks(6).enumerate().collect();
        random.shuffle(&mut rows);
        rows.iter().for_each(|&(anchor, row)| decoder.push(anchor * 6, row).unwrap());
        decoder.finish().map(|found| (found.to_vec(), found.dropped())).unwrap()
    };
    let ((all, none), (some, dropped)) = (decode(200), decode(30));
    assert_eq!((none, dropped), (0, 170));
    assert!(some.len() > 1 && some.len() < all.len() && all.starts_with(&some));
}

#[test]
fn values_that_are_no_numbers_make_no_boxes() {
    let nan = f32::NAN;
    let rows = [
        [0.5, 0.5, 0.5, 0.5, nan, 0.5],
        [nan, 0.5, 0.5, 0.5, 1.0, 0.0],
        [0.5, 0.5, f32::INFINITY, 0.5, 1.0, 0.0],
        [0.5, 0.5, 0.5, 0.5, nan, nan],
    ];
    let output: Vec<_> = rows.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
    let found = whole(YoloV8Transposed::new(4, 2), Encoding::float32(), &output);
    assert_eq!(summary(&found), [(1, 0.5, Rect::new(0.25, 0.25, 0.75, 0.75))]);
}

#[test]
fn impossible_outputs_are_refused() {
    let refusal = |layout: YoloV5, scale: f32, room: usize| {
        let mut room = vec![Detection::EMPTY; room];
        Decoder::new(layout, Encoding::int8(scale, 0), &mut room).map(drop).unwrap_err()
    };
    for (anchors, classes) in [(0, 1), (1, 0), (1, 65_536), (1 << 30, 1), (usize::MAX, usize::MAX)]
    {
        assert_eq!(refusal(YoloV5::new(anchors, classes), 1.0, 1), Error::Shape);
    }
    for scale in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(refusal(YoloV5::new(1, 1), scale, 1), Error::Scale);
    }
    assert_eq!(refusal(YoloV5::new(1, 1), 1.0, 0), Error::NoRoom);
}

#[test]
fn a_wrong_piece_is_refused_and_changes_nothing() {
    let (row, mut room) = ([8, 8, 8, 8, 32, 32], [Detection::EMPTY; 4]);
    let mut decoder = Decoder::new(YoloV5::new(2, 1), Encoding::uint8(STEP, 0), &mut room).unwrap();
    assert!(matches!(decoder.push(12, &row), Err(Error::PieceOutside { total: 12, .. })));
    assert!(matches!(decoder.push(usize::MAX, &row), Err(Error::PieceOutside { .. })));
    assert!(matches!(decoder.push(1, &row), Err(Error::PieceSplits { unit: 6, .. })));
    assert!(matches!(decoder.push(0, &row[1..]), Err(Error::PieceSplits { unit: 6, .. })));
    decoder.push(6, &row).unwrap();
    assert!(matches!(decoder.finish(), Err(Error::PieceCount { received: 6, total: 12, .. })));
    decoder.push(0, &[0; 6]).unwrap();
    assert!(matches!(decoder.push(0, &row), Err(Error::PieceCount { received: 18, .. })));
    assert!(matches!(decoder.finish().unwrap()[..], [Detection { anchor: 1, .. }]));
}

#[test]
fn yolo_v8_needs_scratch_only_for_several_pieces() {
    let (output, mut room) = ([8, 8, 8, 8, 32], [Detection::EMPTY; 4]);
    let mut decoder = Decoder::new(YoloV8::new(1, 1), Encoding::uint8(STEP, 0), &mut room).unwrap();
    let refusal = decoder.push(0, &output[..4]);
    assert!(matches!(refusal, Err(Error::ScratchTooSmall { given: 0, needed: 7, .. })));
    decoder.push(0, &output).unwrap();
    assert_eq!(decoder.finish().unwrap().len(), 1);
    assert_eq!((YoloV8::scratch_bytes::<i8>(8400), size_of::<Detection>()), (58_800, 28));
}
