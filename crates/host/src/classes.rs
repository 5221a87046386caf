//! A classifier's output as a ranking.

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::Port;

/// From 0 to 1, with room for the rounding of a quantized output.
pub(crate) const PROBABILITIES: RangeInclusive<f64> = -0.01..=1.01;

/// One class in a ranking. The names of the fields are the keys of its JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ranked<'a> {
    /// Its number, from 0.
    pub class: usize,
    /// Its name.
    pub label: &'a str,
    /// Its real value.
    pub score: f32,
}

/// The length of an output's last axis.
pub fn count(port: &Port) -> usize {
    port.shape.last().map_or(1, |&size| size as usize)
}

/// The higher score comes first, and NaN last.
fn by_score(scores: &[f64]) -> impl Fn(&usize, &usize) -> Ordering {
    // Adding zero makes -0 equal to 0.
    let key = |class: usize| scores[class].max(f64::NEG_INFINITY) + 0.0;
    move |&one, &other| key(other).total_cmp(&key(one))
}

/// The classes from the highest score to the lowest. Of equal ones the first comes first, as with
/// NumPy's `argmax`.
pub(crate) fn order(scores: &[f64]) -> Vec<usize> {
    let mut classes = Vec::from_iter(0..scores.len());
    classes.sort_by(by_score(scores));
    classes
}

/// The first of those.
pub(crate) fn first(scores: &[f64]) -> Option<usize> {
    (0..scores.len()).min_by(by_score(scores))
}

/// The `top` best classes of each vector along an output's last axis, which has one value for
/// each of the `labels`.
pub fn best<'a>(
    port: &Port,
    bytes: &[u8],
    labels: &'a [String],
    top: usize,
) -> Vec<Vec<Ranked<'a>>> {
    let ranking = |scores: &[f64]| {
        let ranked =
            |class: usize| Ranked { class, label: &labels[class], score: scores[class] as f32 };
        order(scores).into_iter().take(top).map(ranked).collect()
    };
    port.reals(bytes)
        .chunks(labels.len().max(1))
        .filter(|_| !labels.is_empty())
        .map(ranking)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn ties_go_to_the_first_and_nan_never_wins() {
        assert_eq!(super::order(&[f64::NAN, -0.0, 2.0, 0.0, 2.0]), [2, 4, 1, 3, 0]);
    }
}
