//! From a detector's output to boxes.

mod candidates;
mod decoder;
mod detection;
mod encoding;
mod fomo;
mod layout;
mod yolo_v5;
mod yolo_v8;

pub use decoder::Decoder;
pub use detection::{Detection, Detections};
pub use encoding::{Element, Encoding};
pub use fomo::Fomo;
pub use layout::Layout;
pub use yolo_v5::YoloV5;
pub use yolo_v8::{YoloV8, YoloV8Transposed};
