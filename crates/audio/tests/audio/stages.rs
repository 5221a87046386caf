use std::f64::consts::TAU;

use arenite_audio::stages::{self, Direction, Fft, NoiseFilter, Sample};

/// Both directions against the sums that define them.
/// The samples reach `peak`, and `forward_gain` is a function of the length.
fn check_transform<T: Sample + Into<f64>>(
    from: fn(f64) -> T,
    peak: f64,
    forward_gain: fn(f64) -> f64,
    tolerance: f64,
) {
    let mut rng = fastrand::Rng::with_seed(3);
    for (len, fft) in (0..=200).filter_map(|len| Some((len, Fft::new(len)?))) {
        let twiddles = |direction| -> Vec<[T; 2]> {
            let angles = (0..fft.twiddle_count()).map(|index| fft.angle(index, direction));
            angles.map(|angle| [angle.cos(), angle.sin()].map(T::from_unit)).collect()
        };
        let near = |got: T, want: f64| assert!((got.into() - want).abs() <= tolerance, "{len}");
        let angle = |bin: usize, at: usize| TAU * (bin * at) as f64 / len as f64;
        let mut random: Vec<_> =
            (0..=len / 2).map(|_| [(); 2].map(|()| from(peak * (rng.f64() * 2.0 - 1.0)))).collect();
        let mut buffer = vec![[T::default(); 2]; fft.bins()];

        fft.positions().zip(&random).for_each(|(position, &pair)| buffer[position] = pair);
        fft.forward(&mut buffer, &twiddles(Direction::Forward)).unwrap();
        for (bin, &[re, im]) in buffer.iter().enumerate() {
            let sum = |wave: fn(f64) -> f64| {
                let samples = random.as_flattened()[..len].iter().enumerate();
                let sum: f64 = samples.map(|(at, &x)| x.into() * wave(angle(bin, at))).sum();
                sum * forward_gain(len as f64)
            };
            near(re, sum(f64::cos));
            near(im, -sum(f64::sin));
        }

        (random[0][1], random[len / 2][1]) = Default::default();
        fft.inverse(&random, &mut buffer, &twiddles(Direction::Inverse)).unwrap();
        for (at, &sample) in buffer.as_flattened()[..len].iter().enumerate() {
            let terms = random.iter().enumerate().map(|(bin, &[re, im])| {
                let (sin, cos) = angle(bin, at).sin_cos();
                (re.into() * cos - im.into() * sin) * if bin % (len / 2) == 0 { 1.0 } else { 2.0 }
            });
            near(sample, terms.sum::<f64>() / len as f64);
        }
    }
}

#[test]
fn the_transforms_are_fourier_transforms() {
    check_transform(|x| x as i16, 16e3, f64::recip, 6.0);
    check_transform(|x| x as i32, 5e8, f64::recip, 6.0);
    check_transform(|x| x as f32, 1.0, |_| 1.0, 1e-5);
}

#[test]
fn a_length_is_even_with_small_factors() {
    let is_smooth = |len: usize| (30u128.pow(17)).is_multiple_of(len as u128);
    for len in 0..70_000 {
        let is_valid = (4..=65_536).contains(&len) && len % 2 == 0 && is_smooth(len);
        assert_eq!(Fft::new(len).is_some(), is_valid, "{len}");
    }
}

#[test]
fn an_amplitude_is_the_nearest_root() {
    let mut rng = fastrand::Rng::with_seed(4);
    for root in (0..10_000).map(|_| rng.u32(..u32::MAX) >> rng.u32(..32)) {
        let halfway = u64::from(root) * u64::from(root) + u64::from(root);
        assert_eq!(stages::amplitude(halfway), root);
        assert_eq!(stages::amplitude(halfway + 1), root + u32::from(root != 0xffff));
    }
    assert_eq!(stages::amplitude(u64::MAX), u32::MAX);
}

#[test]
fn a_logarithm_is_within_a_step_of_the_true_one() {
    let mut rng = fastrand::Rng::with_seed(5);
    for value in (0..10_000).map(|_| (rng.u32(..) >> rng.u32(..32)).max(1)) {
        let error = f64::from(stages::logarithm(value, 64)) - 64.0 * f64::from(value).ln();
        assert!(error.abs() < 0.7, "{value}");
    }
    assert_eq!(stages::logarithm(0, 64), 0);
}

#[test]
fn steady_noise_is_taken_down_to_the_floor() {
    let weights = [[64, 192], [128, 128]];
    let filter =
        NoiseFilter { weights, floor: 16, weight_bits: 8, estimate_bits: 4, clamps: false };
    assert_eq!([0, 1].map(|channel| filter.follow(channel, 1000, 0)), [4000, 8000]);
    assert_eq!([4000, 16_000, 99_000].map(|noise| filter.subtract(1000, noise)), [750, 62, 62]);
    assert_eq!(filter.follow(1, 10, 8000), 4080);
    assert_eq!(NoiseFilter { clamps: true, ..filter }.follow(1, 10, 8000), 160);
}

#[test]
fn a_ratio_is_squared_below_two_and_shifted_above() {
    // In the octave from 1,024 the gain is 100 + 80t + 32t², which is 148 halfway.
    let table = |index: usize| [100, 80, 32].get(index.wrapping_sub(38)).copied().unwrap_or(0);
    assert_eq!(stages::normalize(4096, 1536, 0, table), 64 * (148 - 1));
    assert_eq!(stages::normalize(4096, 1024, 6, table), 64 * 100 * 100 / (64 * 64 * 4));
}
