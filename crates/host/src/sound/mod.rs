//! From recordings to detections, as firmware with `arenite-audio` would hear them.
//!
//! ```text
//! Recording ─ samples ─▶ Features ─ frames ─▶ Listener ─ outputs ─▶ Spotter ─▶ Detection
//! ```

mod features;
mod listener;
mod manifest;
mod recording;
mod resampler;
mod spotter;

pub use features::Features;
pub use listener::Listener;
pub use manifest::Manifest;
pub use recording::{Recording, SAMPLE_RATES};
pub use spotter::{Criteria, Detection, Spotter};
