use arenite_vision::{Error, Framing, Rect, Size, Window};

fn numbers(window: Window) -> [u16; 4] {
    [window.left, window.top, window.size.width, window.size.height]
}

#[test]
fn a_letterbox_is_centred_and_rounded_to_the_nearest_pixel() {
    for (picture, target) in [
        ((1280, 720), [0, 140, 640, 360]),
        ((810, 1080), [80, 0, 480, 640]),
        ((500, 375), [0, 80, 640, 480]),
        ((1000, 333), [0, 213, 640, 213]),
        ((1000, 334), [0, 213, 640, 214]),
        ((65_535, 1), [0, 319, 640, 1]),
        ((7, 7), [0, 0, 640, 640]),
    ] {
        let framing = Framing::letterbox(Size::new(picture.0, picture.1), Size::new(640, 640));
        assert_eq!(numbers(framing.unwrap().target()), target, "{picture:?}");
    }
}

#[test]
fn boxes_map_back_under_each_framing() {
    let (picture, input) = (Size::new(400, 200), Size::new(100, 100));
    let middle = Rect::new(0.25, 0.375, 0.75, 0.625);
    for (framing, expected) in [
        (Framing::stretch(picture, input), Rect::new(100.0, 75.0, 300.0, 125.0)),
        (Framing::letterbox(picture, input), Rect::new(100.0, 50.0, 300.0, 150.0)),
        (Framing::crop(picture, input), Rect::new(150.0, 75.0, 250.0, 125.0)),
    ] {
        assert_eq!(framing.unwrap().to_picture(middle), expected);
    }
}

#[test]
fn boxes_are_cut_to_what_the_model_saw() {
    let (picture, input) = (Size::new(400, 200), Size::new(100, 100));
    let (letterbox, crop) = (Framing::letterbox(picture, input), Framing::crop(picture, input));
    let beyond = Rect::new(-1.0, f32::NAN, 2.0, f32::INFINITY);
    assert_eq!(crop.unwrap().to_picture(beyond), Rect::new(100.0, 0.0, 300.0, 200.0));
    assert_eq!(letterbox.unwrap().to_picture(Rect::new(0.0, 0.0, 1.0, 0.2)).area(), 0.0);
}

#[test]
fn an_empty_size_is_refused() {
    for framing in [Framing::stretch, Framing::letterbox, Framing::crop] {
        assert_eq!(framing(Size::new(0, 1), Size::new(1, 1)), Err(Error::EmptySize));
        assert_eq!(framing(Size::new(1, 1), Size::new(1, 0)), Err(Error::EmptySize));
    }
}
