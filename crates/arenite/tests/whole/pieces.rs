//! Outputs that are held once, or never.

use arenite::{Error, Goal, Input, Interpreter, Io, Model, Piece, Progress, Tier};
use arenite_testkit::Network;

use crate::support::*;

const SIDE: usize = 64;
const ROW: usize = 3 * SIDE;
const OUTPUT: usize = 18 * (SIDE * SIDE + SIDE * SIDE / 4 + SIDE * SIDE / 16);

fn with_detector(io: Io, test: impl FnOnce(&mut Interpreter<'_, '_>, &[u8], &[u8])) -> usize {
    let file = Network::detector(SIDE as i32);
    let model = Model::new(&file).unwrap();
    let (builder, inputs) = (Interpreter::builder(model).goal(Goal::Ram).io(io), noise(model, 0));
    let (needs, expected) = (needs(&builder), expected(model, &inputs));
    with_memories(&[needs.total()], |arena| {
        let mut loaded = builder.build_checked(arena).unwrap();
        assert_eq!(infer(&mut loaded, &inputs, u64::MAX).as_ref(), Ok(&expected));
        test(&mut loaded, &inputs[0], &expected[0]);
    });
    needs.activations(Tier::FASTEST)
}

#[test]
fn a_concatenation_that_is_quantized_is_not_held_twice() {
    let held = [Io::Arena, Io::Caller].map(|io| with_detector(io, |_, _, _| {}));
    assert!(held[0] < OUTPUT + SIDE * ROW + OUTPUT / 16 && held[1] < OUTPUT / 16, "{held:?}");
}

#[test]
fn strips_go_in_and_pieces_come_out_with_neither_held() {
    let held = with_detector(Io::Streams, |loaded, frame, expected| {
        assert!(loaded.output_info(0).unwrap().has_pieces());
        let (mut output, mut taken) = (vec![0; OUTPUT], 0);
        let mut take = |piece: Piece<'_>| {
            assert!(piece.offset.is_multiple_of(6) && piece.bytes.len().is_multiple_of(6));
            output[piece.offset..][..piece.bytes.len()].copy_from_slice(piece.bytes);
            taken += piece.bytes.len();
        };
        let mut inference = loaded.start(const { &[Input::none()] }, &mut []).unwrap();
        for strip in frame.chunks(5 * ROW) {
            inference.push_rows(0, Input::bytes(strip), &mut take).unwrap();
        }
        inference.finish_with(&mut take).unwrap();
        assert_eq!((output.as_slice(), taken), (expected, OUTPUT));
    });
    assert!(held < 6000, "{held}");
}

#[test]
fn a_strip_of_broken_rows_is_refused_whole() {
    with_detector(Io::Streams, |loaded, frame, _| {
        let mut inference = loaded.start(const { &[Input::none()] }, &mut []).unwrap();
        let pushed = inference.push_rows(0, Input::bytes(&frame[..ROW + 1]), |_| unreachable!());
        assert!(matches!(pushed, Err(Error::WrongLength { .. })), "{pushed:?}");
        assert!(matches!(inference.step(1), Ok(Progress::NeedsRow { row: 0, .. })));
    });
}

#[test]
fn no_piece_is_lost_to_a_call_that_expects_none() {
    with_detector(Io::Streams, |loaded, frame, expected| {
        let mut inference = loaded.start(const { &[Input::none()] }, &mut []).unwrap();
        let mut pushes = frame.chunks(ROW).map(|row| inference.push_row(0, Input::bytes(row)));
        assert_eq!(pushes.find_map(Result::err), Some(Error::PieceWaits));
        let piece = inference.piece().unwrap();
        assert_eq!(piece.bytes, &expected[piece.offset..][..piece.bytes.len()]);
    });
}
