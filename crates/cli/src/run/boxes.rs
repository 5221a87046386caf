//! The flags for detectors.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use arenite_flags::notify;
use arenite_host::detect::{self, Detector, Family, Found, Thresholds};
use arenite_host::files::Origin;
use arenite_host::{Error, Frame, Interface};

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Detectors")]
pub(super) struct BoxFlags {
    /// Letterboxes pictures, and prints the boxes that a detector finds. The flags below imply it
    #[arg(long)]
    boxes: bool,

    /// The layout of its output. YOLO11 has that of yolov8 [default: the one that its shapes show]
    #[arg(long, value_name = "FAMILY")]
    detector: Option<FamilyName>,

    /// The least score of a box [default: 0.25, or 0.5 for FOMO]
    #[arg(long, value_name = "SCORE", value_parser = share)]
    min_score: Option<f32>,

    /// The most that two boxes of a class may overlap, as intersection over union [default: 0.45]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_overlap: Option<f32>,

    /// The score in the output that stands for certainty [default: 1, or 100 if it is quantized in
    /// steps of 0.25 or more]
    #[arg(long, value_name = "SCORE")]
    full_score: Option<f32>,

    /// Draws the boxes into a copy of the picture. For several pictures it is a folder
    #[arg(long, value_name = "FILE")]
    draw: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum FamilyName {
    Yolov5,
    Yolov8,
    Fomo,
}

pub(super) fn share(text: &str) -> Result<f32> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .context("write a number from 0 to 1")
}

impl BoxFlags {
    pub(super) fn are_wanted(&self) -> bool {
        let has_threshold = self.min_score.or(self.max_overlap).or(self.full_score).is_some();
        self.boxes || self.detector.is_some() || has_threshold || self.draw.is_some()
    }

    pub(super) fn detector(&self, interface: &Interface) -> Result<Detector, Error> {
        let family = self.detector.map(|name| match name {
            FamilyName::Yolov5 => Family::YoloV5,
            FamilyName::Yolov8 => Family::YoloV8,
            FamilyName::Fomo => Family::Fomo,
        });
        let Self { min_score, max_overlap, full_score, .. } = *self;
        Detector::new(interface, family, Thresholds { min_score, max_overlap, full_score })
    }

    /// The file to draw each of the inputs into, or none.
    pub(super) fn drawings(&self, inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let Some(target) = &self.draw else { return Ok(Vec::new()) };
        ensure!(!inputs.is_empty(), "--draw needs a picture to draw on; pass one with -i");
        if inputs.len() == 1 && !target.is_dir() {
            return Ok(vec![target.clone()]);
        }
        fs::create_dir_all(target).with_context(|| format!("cannot make {}", target.display()))?;
        let in_folder = |input: &PathBuf| {
            target.join(input.file_name().unwrap_or_default()).with_extension("png")
        };
        Ok(inputs.iter().map(in_folder).collect())
    }
}

/// Decodes one inference's output, and draws it if there is a `drawing`.
pub(super) fn find(
    detector: &Detector,
    frame: &Frame,
    origin: &Origin,
    drawing: Option<&PathBuf>,
) -> Result<Found> {
    let framing = origin.picture.as_ref().map(|picture| picture.framing());
    let found = detector.find(&frame.outputs[0], framing)?;
    if found.dropped > 0 {
        notify(&format!(
            "warning: the {} weakest candidates are left out; raise --min-score",
            found.dropped
        ));
    }
    if let Some(path) = drawing {
        let picture =
            origin.picture.as_ref().context("--draw needs a picture, and an input is none")?;
        detect::draw(picture, &found.boxes, path)?.commit()?;
    }
    Ok(found)
}
