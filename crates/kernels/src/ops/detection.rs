//! The box decoding and non-maximum suppression of `TFLite_Detection_PostProcess`.
//!
//! Boxes are decoded when they are needed, so the only scratch is one score for each.

use bytemuck::{Pod, Zeroable};

use super::walk;
use crate::{Fault, Unaligned};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Detector {
    /// Divisors of the encoded y, x, height and width.
    pub scales: [f32; 4],
    pub least_score: f32,
    pub most_overlap: f32,
    /// Numbers in each box's encoding, and scores for each box. The last `classes` scores count.
    pub encoding_len: u32,
    pub score_count: u32,
    pub classes: u32,
    /// The most boxes of one class if classes are suppressed apart, or 0 if together.
    pub per_class: u32,
    /// Classes to report for each box, where classes are suppressed together.
    pub labels_per_box: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Tensors<'a> {
    pub encodings: &'a [u8],
    pub scores: &'a [u8],
    pub anchors: &'a [u8],
}

/// One place of the result. All are zero in a place that is not used.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Detection {
    /// Top, left, bottom and right.
    pub corners: [f32; 4],
    pub class: f32,
    pub score: f32,
}

type Scores = [Unaligned<f32>];

impl Detector {
    /// Fills `found`, best first, and returns how many boxes it holds. `scratch` has room for one
    /// `f32` for each box.
    pub fn run(
        &self,
        tensors: Tensors<'_>,
        scratch: &mut [u8],
        found: &mut [Detection],
    ) -> Result<usize, Fault> {
        found.fill(Detection::zeroed());
        let live = Unaligned::slice_mut(scratch);
        match self.per_class {
            0 => self.together(tensors, live, found),
            _ => self.apart(tensors, live, found),
        }
    }

    fn together(
        &self,
        tensors: Tensors<'_>,
        live: &mut Scores,
        found: &mut [Detection],
    ) -> Result<usize, Fault> {
        for (index, score) in live.iter_mut().enumerate() {
            let best = best_after(self.scores_of(tensors, index)?, None);
            score.set(best.map_or(f32::NAN, |(_, score)| score));
        }
        let mut count = 0;
        for places in found.chunks_mut(self.labels_per_box.max(1) as usize) {
            let Some((index, _, corners)) = self.take_best(tensors, live)? else { break };
            let mut label = None;
            for place in places {
                label = best_after(self.scores_of(tensors, index)?, label);
                let Some((class, score)) = label else { break };
                *place = Detection { corners, class: class as f32, score };
            }
            count += 1;
        }
        Ok(count)
    }

    fn apart(
        &self,
        tensors: Tensors<'_>,
        live: &mut Scores,
        found: &mut [Detection],
    ) -> Result<usize, Fault> {
        let mut count = 0;
        for class in 0..self.scores_of(tensors, 0)?.len() {
            for (index, score) in live.iter_mut().enumerate() {
                *score = *self.scores_of(tensors, index)?.get(class).ok_or(Fault::Shape)?;
            }
            for _ in 0..self.per_class {
                let Some((_, score, corners)) = self.take_best(tensors, live)? else { break };
                let rank =
                    found.iter().take(count).take_while(|other| other.score >= score).count();
                let Some(rest @ [_, ..]) = found.get_mut(rank..) else { break };
                rest.copy_within(..rest.len() - 1, 1);
                rest[0] = Detection { corners, class: class as f32, score };
                count = found.len().min(count + 1);
            }
        }
        Ok(count)
    }

    /// The best live box with its score and corners. It and all that it covers are struck out.
    fn take_best(
        &self,
        tensors: Tensors<'_>,
        live: &mut Scores,
    ) -> Result<Option<(usize, f32, [f32; 4])>, Fault> {
        let best = best_after(live, None).filter(|&(_, score)| score >= self.least_score);
        let Some((index, score)) = best else { return Ok(None) };
        let corners = self.decode(tensors, index)?;
        for (other, score) in live.iter_mut().enumerate() {
            let struck = other == index
                || score.get() >= self.least_score
                    && overlap(corners, self.decode(tensors, other)?) > self.most_overlap;
            if struck {
                score.set(f32::NAN);
            }
        }
        Ok(Some((index, score, corners)))
    }

    fn scores_of<'a>(&self, tensors: Tensors<'a>, index: usize) -> Result<&'a Scores, Fault> {
        let all = walk::nth(Unaligned::slice(tensors.scores), index, self.score_count as usize)?;
        all.get(self.score_count.saturating_sub(self.classes) as usize..).ok_or(Fault::Shape)
    }

    fn decode(&self, tensors: Tensors<'_>, index: usize) -> Result<[f32; 4], Fault> {
        let first_four = |bytes, len| {
            let numbers = walk::nth(Unaligned::<f32>::slice(bytes), index, len)?;
            Ok(numbers.first_chunk::<4>().ok_or(Fault::Shape)?.map(|n| f64::from(n.get())))
        };
        let code = first_four(tensors.encodings, self.encoding_len as usize)?;
        let (anchor, scales) = (first_four(tensors.anchors, 4)?, self.scales.map(f64::from));
        let [(y, height), (x, width)] = [(0, 2), (1, 3)].map(|(at, size)| {
            let centre = code[at] / scales[at] * anchor[size] + anchor[at];
            (centre as f32, (0.5 * libm::exp(code[size] / scales[size]) * anchor[size]) as f32)
        });
        Ok([y - height, x - width, y + height, x + width])
    }
}

/// The position and score that follow `previous`, by falling score and then rising position.
fn best_after(scores: &Scores, previous: Option<(usize, f32)>) -> Option<(usize, f32)> {
    let follows = |&(position, score): &(usize, f32)| match previous {
        Some((last, above)) => score < above || score == above && position > last,
        None => !score.is_nan(),
    };
    let candidates = scores.iter().map(Unaligned::get).enumerate().filter(follows);
    candidates.reduce(|best, next| if next.1 > best.1 { next } else { best })
}

/// Intersection over union.
fn overlap(a: [f32; 4], b: [f32; 4]) -> f32 {
    let area =
        |[top, left, bottom, right]: [f32; 4]| (bottom - top).max(0.0) * (right - left).max(0.0);
    let shared = area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]);
    if shared > 0.0 { shared / (area(a) + area(b) - shared) } else { 0.0 }
}
