//! The definitions, written for clarity: whole arrays, `f64`, and nothing of the crate but its types.

use arenite_vision::Framing;

/// One channel of one pixel of the input. `sample` has the picture's, by column and row.
pub(crate) fn scaled(framing: Framing, x: u16, y: u16, sample: impl Fn(usize, usize) -> u8) -> f64 {
    let (source, target) = (framing.source(), framing.target());
    let position = |at: u16, start: u16, length: u16, from: u16, span: u16| {
        let at = at.checked_sub(start).filter(|&at| at < length)?;
        let centre = (f64::from(at) + 0.5) * f64::from(span) / f64::from(length) - 0.5;
        Some(f64::from(from) + centre.clamp(0.0, f64::from(span - 1)))
    };
    let x = position(x, target.left, target.size.width, source.left, source.size.width);
    let y = position(y, target.top, target.size.height, source.top, source.size.height);
    let (Some(x), Some(y)) = (x, y) else { return 114.0 };
    let ends =
        |at: f64| [(at.floor() as usize, 1.0 - at.fract()), (at.ceil() as usize, at.fract())];
    let corners = ends(x).into_iter().flat_map(|x| ends(y).map(|y| (x, y)));
    corners.map(|((x, across), (y, down))| across * down * f64::from(sample(x, y))).sum()
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Object {
    pub(crate) anchor: usize,
    pub(crate) class: usize,
    pub(crate) score: f64,
    /// Left, top, right and bottom.
    pub(crate) edges: [f64; 4],
}

fn first_highest(scores: &[f64]) -> (usize, f64) {
    let highest = scores.iter().copied().fold(f64::MIN, f64::max);
    (scores.iter().position(|&score| score == highest).unwrap(), highest)
}

fn overlap(a: [f64; 4], b: [f64; 4]) -> f64 {
    let shared = |axis: usize| (a[axis + 2].min(b[axis + 2]) - a[axis].max(b[axis])).max(0.0);
    let area = |edges: [f64; 4]| (edges[2] - edges[0]) * (edges[3] - edges[1]);
    let both = shared(0) * shared(1);
    if both == 0.0 { 0.0 } else { both / (area(a) + area(b) - both) }
}

/// `anchors` has the real values of each.
pub(crate) fn yolo(
    anchors: &[Vec<f64>],
    has_objectness: bool,
    min_score: f64,
    max_overlap: f64,
) -> Vec<Object> {
    let mut waiting = Vec::new();
    for (anchor, values) in anchors.iter().enumerate() {
        let [x, y, w, h, ref scores @ ..] = values[..] else { unreachable!() };
        let (class, score) = match (has_objectness, scores) {
            (false, classes) => first_highest(classes),
            (true, [objectness, ..]) if *objectness < min_score => continue,
            (true, [objectness, _]) => (0, *objectness),
            (true, _) => (first_highest(&scores[1..]).0, scores[0] * first_highest(&scores[1..]).1),
        };
        let edges = [x - w / 2.0, y - h / 2.0, x + w / 2.0, y + h / 2.0];
        waiting.extend((score >= min_score).then_some(Object { anchor, class, score, edges }));
    }
    waiting.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut objects = Vec::new();
    while !waiting.is_empty() {
        let best = waiting.remove(0);
        waiting.retain(|o| o.class != best.class || overlap(o.edges, best.edges) <= max_overlap);
        objects.push(best);
    }
    objects
}

/// Floods the grid from each marked cell, the best first.
pub(crate) fn fomo(cells: &[Vec<f64>], width: usize, min_score: f64) -> Vec<Object> {
    let height = cells.len() / width;
    let mut marks: Vec<_> = (cells.iter().map(|cell| first_highest(&cell[1..])))
        .map(|mark| Some(mark).filter(|&(_, score)| score >= min_score))
        .collect();
    let mut seeds: Vec<_> = (0..cells.len()).filter(|&cell| marks[cell].is_some()).collect();
    seeds.sort_by(|&a, &b| marks[b].unwrap().1.total_cmp(&marks[a].unwrap().1));
    let mut objects = Vec::new();
    for anchor in seeds {
        let Some((class, score)) = marks[anchor] else { continue };
        let (mut stack, mut bounds) =
            (vec![(anchor % width, anchor / width)], [width, height, 0, 0]);
        while let Some((x, y)) = stack.pop() {
            if marks[y * width + x].take_if(|mark| mark.0 == class).is_some() {
                let [left, top, right, bottom] = bounds;
                bounds = [left.min(x), top.min(y), right.max(x + 1), bottom.max(y + 1)];
                let near = |at: usize, length: usize| at.saturating_sub(1)..length.min(at + 2);
                stack.extend(near(x, width).flat_map(|x| near(y, height).map(move |y| (x, y))));
            }
        }
        let edges = [0, 1, 2, 3].map(|side| bounds[side] as f64 / [width, height][side % 2] as f64);
        objects.push(Object { anchor, class, score, edges });
    }
    objects
}
