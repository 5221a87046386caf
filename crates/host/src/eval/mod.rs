//! A classifier's accuracy on a dataset, in the device's arithmetic.

mod archive;
mod classifier;
mod dataset;
mod evaluation;
mod folder;
mod truth;

pub use classifier::Classifier;
pub use dataset::{Data, Dataset};
pub use evaluation::{ClassCounts, Evaluation, TopK};
