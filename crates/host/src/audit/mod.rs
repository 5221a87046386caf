//! How much memory a model needs, and where the bytes go: as data, as JSON, as text and as a page.

mod buffers;
mod chart;
mod estimate;
mod html;
mod limits;
mod report;
mod sweep;
mod text;

pub use buffers::{Buffer, Kind};
pub use estimate::{Device, Estimate, Flash};
pub use limits::Limits;
pub use report::{Input, Memory, Report, Segment, Step, Tally};
pub use sweep::{Point, sweep};
