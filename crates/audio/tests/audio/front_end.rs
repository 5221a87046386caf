use arenite_audio::{Error, FrontEnd, Quantizer};

/// Bursts of noise and of square waves, from silence to clipping. `record.py` makes the same.
fn sound() -> Vec<i16> {
    let mut state = 1u32;
    let sample = |at: i32| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        let burst = at / 800;
        let square = if at / (1 + burst % 23) % 2 == 0 { i16::MAX } else { i16::MIN };
        (if burst % 3 == 2 { square } else { (state >> 16) as i16 }) >> (15 - burst * 7 % 16)
    };
    (0..160_000).map(sample).collect()
}

fn frames(
    front_end: &mut FrontEnd,
    sound: &[i16],
    mut len: impl FnMut() -> usize,
) -> Vec<[u16; 40]> {
    let (mut frames, mut rest) = (Vec::new(), sound);
    while !rest.is_empty() {
        let mut chunk = rest.split_off(..len().min(rest.len())).unwrap();
        frames.extend(std::iter::from_fn(|| front_end.next_frame(&mut chunk)));
        assert!(chunk.is_empty());
    }
    frames
}

#[test]
fn the_features_are_those_of_pymicro_features() {
    let frames = frames(&mut FrontEnd::new(), &sound(), || usize::MAX);
    let digest = |frames: &[[u16; 40]]| {
        let features = frames.as_flattened().iter();
        features.fold(0u32, |hash, &feature| hash.wrapping_mul(1009).wrapping_add(feature.into()))
    };
    let lines = frames.chunks(50).map(|frames| format!("{} {:?}", digest(frames), frames[0]));
    assert_eq!(Vec::from_iter(lines), Vec::from_iter(include_str!("features.txt").lines().skip(1)));
}

#[test]
fn chunks_of_any_size_give_the_same_and_so_does_a_reset() {
    let (mut rng, sound) = (fastrand::Rng::with_seed(2), &sound()[..8000]);
    for step in [1, 159, 160, 320, 480] {
        let sound = &sound[..sound.len().min(480 + 50 * step)];
        let mut front_end = FrontEnd::with_step(step).unwrap();
        let whole = frames(&mut front_end, sound, || usize::MAX);
        assert_eq!(whole.len(), (sound.len() - 480) / step + 1);
        for longest in [1, 7, 200, 2000] {
            front_end.reset();
            assert_eq!(frames(&mut front_end, sound, || rng.usize(..=longest)), whole);
        }
    }
}

#[test]
fn it_holds_only_a_window_and_the_noise() {
    assert_eq!(size_of::<FrontEnd>(), 1124);
}

#[test]
fn settings_out_of_range_are_refused() {
    for step in [0, 481, 65_536 + 160] {
        let error = FrontEnd::with_step(step).unwrap_err();
        assert!(matches!(error, Error::Step { samples, .. } if samples == step));
    }
    for scale in [0.0, -1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(Quantizer::new(scale, 0).unwrap_err(), Error::Scale);
    }
}

#[test]
fn every_feature_is_quantized_to_the_nearest_step() {
    for (scale, zero_point) in [(26.0 / 255.0, -128), (0.101_715_68, -128), (1e-30, 3), (7.3, 127)]
    {
        let quantizer = Quantizer::new(scale, zero_point).unwrap();
        for feature in 0..=u16::MAX {
            let steps = (f64::from(feature) / 25.6 / f64::from(scale)).round();
            assert_eq!(quantizer.quantize(feature), (steps + f64::from(zero_point)) as i8);
        }
    }
}
