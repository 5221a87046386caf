//! Decoding one model's output.

use arenite::TensorType;
use arenite_vision::{
    Decoder, Detection, Element, Encoding, Fomo, Framing, Layout, Size, YoloV5, YoloV8,
    YoloV8Transposed,
};
use serde::Serialize;

use super::head::{Family, Head};
use crate::error::{Error, Result};
use crate::files::PictureShape;
use crate::{Interface, Port};

/// The candidates that are kept. A YOLO has some tens for each object.
const ROOM: usize = 4096;

/// What counts as an object. What is left out is the default of [`arenite_vision::Decoder`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Thresholds {
    /// From 0 to 1.
    pub min_score: Option<f32>,
    /// The most that two boxes of a class may share, as intersection over union.
    pub max_overlap: Option<f32>,
    /// The score that stands for certainty. The default is 1, or 100 if the output's steps are too
    /// coarse for that.
    pub full_score: Option<f32>,
}

/// One object. The names of the fields are the keys of its JSON, and its edges are in pixels.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Object {
    pub class: usize,
    pub label: Option<String>,
    pub score: f32,
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl Object {
    /// Its label or its class, and its score.
    pub fn caption(&self) -> String {
        let name = self.label.clone().unwrap_or_else(|| format!("class {}", self.class));
        format!("{name} {:.2}", self.score)
    }
}

/// The objects in one picture. The names of the fields are the keys of its JSON.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// The picture's, or the input's if that was no picture.
    pub width: u16,
    /// Likewise.
    pub height: u16,
    /// The highest score comes first.
    pub boxes: Vec<Object>,
    /// The weakest candidates, past the first 4,096, which were not looked at.
    pub dropped: usize,
}

/// A model that takes one picture, and has one output that a [`Family`] describes.
#[derive(Clone, Debug)]
pub struct Detector {
    head: Head,
    output: Port,
    input: Size,
    thresholds: Thresholds,
    labels: Vec<String>,
}

impl Detector {
    /// Without a `family`, the shapes must show it.
    ///
    /// # Errors
    /// If the model is no such detector.
    pub fn new(
        interface: &Interface,
        family: Option<Family>,
        thresholds: Thresholds,
    ) -> Result<Self> {
        let found = || {
            let ([input], [output]) = (&interface.inputs[..], &interface.outputs[..]) else {
                return None;
            };
            let input = PictureShape::of(input).ok()?.size;
            let head = Head::of(&output.shape, input, family)?;
            Some(Self { head, output: output.clone(), input, thresholds, labels: Vec::new() })
        };
        let shapes = |ports: &[Port]| ports.iter().map(|port| port.shape.clone()).collect();
        found().ok_or_else(|| Error::NoDetector {
            inputs: shapes(&interface.inputs),
            outputs: shapes(&interface.outputs),
        })
    }

    /// Its family.
    pub fn family(&self) -> Family {
        self.head.family
    }

    /// How many classes it tells apart, without FOMO's background.
    pub fn classes(&self) -> usize {
        self.head.classes()
    }

    /// How many names a list of its classes may have. FOMO's may start with the background.
    pub fn label_counts(&self) -> Vec<usize> {
        Vec::from_iter(self.classes()..=self.classes() + usize::from(self.family() == Family::Fomo))
    }

    /// Names the classes, with as many `labels` as one of the [`label_counts`](Self::label_counts).
    #[must_use]
    pub fn with_labels(self, labels: &[String]) -> Self {
        Self { labels: labels[labels.len().saturating_sub(self.classes())..].into(), ..self }
    }

    /// The objects in an output. `framing` is that of the picture, if the input was one.
    ///
    /// # Errors
    /// If the output's type cannot be decoded, or its scores are no probabilities.
    pub fn find(&self, output: &[u8], framing: Option<Framing>) -> Result<Found> {
        let map = self.output.quantizer.map(|map| (map.scale(), map.zero_point()));
        let (detections, dropped) = match (self.output.element_type, map) {
            (TensorType::Uint8, Some((scale, zero))) => {
                self.decode(Encoding::uint8(scale, zero), output)
            }
            (TensorType::Int8, Some((scale, zero))) => {
                self.decode(Encoding::int8(scale, zero), output)
            }
            (TensorType::Int16, Some((scale, zero))) => {
                self.decode(Encoding::int16(scale, zero), output)
            }
            (TensorType::Float32, _) => self.decode(Encoding::float32(), output),
            (element, _) => Err(Error::DetectorType { element }),
        }?;
        let framing = framing.map_or_else(|| Framing::stretch(self.input, self.input), Ok)?;
        let object = |found: &Detection| {
            let (rect, class) = (framing.to_picture(found.rect), usize::from(found.class));
            let (label, score) = (self.labels.get(class).cloned(), found.score);
            let (left, top, right, bottom) = (rect.left, rect.top, rect.right, rect.bottom);
            // One without an area lay in the padding.
            (rect.area() > 0.0).then_some(Object { class, label, score, left, top, right, bottom })
        };
        let Size { width, height, .. } = framing.picture();
        Ok(Found { width, height, boxes: detections.iter().filter_map(object).collect(), dropped })
    }

    fn decode<E: Element>(
        &self,
        encoding: Encoding<E>,
        output: &[u8],
    ) -> Result<(Vec<Detection>, usize)> {
        let (encoding, classes) = (self.with_units(encoding, output)?, self.classes());
        let Head { family, is_planar, anchors, grid_width, .. } = self.head;
        match family {
            Family::YoloV5 => self.run(YoloV5::new(anchors, classes), encoding, output),
            Family::YoloV8 if is_planar => {
                self.run(YoloV8::new(anchors, classes), encoding, output)
            }
            Family::YoloV8 => self.run(YoloV8Transposed::new(anchors, classes), encoding, output),
            Family::Fomo => {
                let grid = Size::new(
                    grid_width as u16,
                    anchors.checked_div(grid_width).unwrap_or(0) as u16,
                );
                self.run(Fomo::new(grid, classes), encoding, output)
            }
        }
    }

    fn run<E: Element>(
        &self,
        layout: impl Layout,
        encoding: Encoding<E>,
        output: &[u8],
    ) -> Result<(Vec<Detection>, usize)> {
        let mut room = vec![Detection::EMPTY; ROOM];
        let mut decoder = Decoder::new(layout, encoding, &mut room)?;
        if let Some(score) = self.thresholds.min_score {
            decoder = decoder.min_score(score);
        }
        if let Some(overlap) = self.thresholds.max_overlap {
            decoder = decoder.max_overlap(overlap);
        }
        decoder.push(0, output)?;
        let found = decoder.finish()?;
        Ok((found.to_vec(), found.dropped()))
    }

    /// No file states its units, so they are read off the output.
    fn with_units<E: Element>(&self, encoding: Encoding<E>, output: &[u8]) -> Result<Encoding<E>> {
        // Anchors cover the input whatever it shows, so the rightmost centre is near 1 or near its width.
        const LEAST_PIXELS: f64 = 8.0;
        // With steps this large, scores from 0 to 1 would have five values at most.
        const COARSE: f32 = 0.25;

        let Head { family, is_planar, anchors, values, .. } = self.head;
        let is_coarse = self.output.quantizer.is_some_and(|map| map.scale() >= COARSE);
        let full_score = self.thresholds.full_score.unwrap_or(if is_coarse { 100.0 } else { 1.0 });
        let (mut rightmost, probabilities) =
            (0.0, -0.5 * f64::from(full_score)..=1.5 * f64::from(full_score));
        for (index, real) in self.output.reals(output).into_iter().enumerate() {
            match if is_planar { index / anchors } else { index % values } {
                value if value < self.head.first_score() => {
                    rightmost = if value == 0 { real.max(rightmost) } else { rightmost };
                }
                _ if real.is_nan() || probabilities.contains(&real) => {}
                _ => {
                    return Err(Error::NoProbabilities {
                        family: family.to_string(),
                        score: real as f32,
                        full_score,
                    });
                }
            }
        }
        let encoding = encoding.scores_up_to(full_score);
        Ok(if rightmost > LEAST_PIXELS { encoding.boxes_in_pixels(self.input) } else { encoding })
    }
}
