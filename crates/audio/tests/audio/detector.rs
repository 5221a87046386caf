use arenite_audio::{Detector, Error};

#[test]
fn hits_are_those_of_the_definition() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut hits = 0;
    for _ in 0..200 {
        let (cutoff, window, hold_off) = (rng.u8(60..200), rng.usize(1..=64), rng.usize(..20));
        let mut detector = Detector::new(cutoff, window, hold_off as u32).unwrap();
        let scores: Vec<_> = (0..300).map(|_| rng.u8(..)).collect();
        let mut first_heard = 0;
        for (at, &score) in scores.iter().enumerate() {
            let heard = scores.get(first_heard..=at).unwrap_or_default();
            let sum: f64 = heard.iter().rev().take(window).copied().map(f64::from).sum();
            let mean = Some(sum / window as f64).filter(|&mean| mean > cutoff.into());
            assert_eq!(detector.push(score), mean.map(|mean| mean.round() as u8));
            if mean.is_some() {
                (first_heard, hits) = (at + 1 + hold_off, hits + 1);
            }
        }
    }
    assert!(hits > 500, "{hits}");
}

#[test]
fn holding_ignores_scores_and_a_reset_ends_it() {
    let mut detector = Detector::new(100, 1, 2).unwrap();
    detector.hold();
    assert_eq!([200; 4].map(|score| detector.push(score)), [None, None, Some(200), None]);
    detector.reset();
    assert_eq!(detector.push(101), Some(101));
}

#[test]
fn a_window_out_of_range_is_refused() {
    for window in [0, Detector::MAX_WINDOW + 1, 256 + 5] {
        let error = Detector::new(0, window, 0).unwrap_err();
        assert!(matches!(error, Error::Window { scores, .. } if scores == window));
    }
}
