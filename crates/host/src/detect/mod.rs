//! Boxes from a detector's output, with the decoders that firmware uses.

mod detector;
mod draw;
mod head;

pub use detector::{Detector, Found, Object, Thresholds};
pub use draw::draw;
pub use head::Family;
