//! What has changed from one model to another: RAM, flash, estimated time, operators and answers.

mod answers;
mod report;

pub use answers::{Answers, OutputChange};
pub use report::{Diff, MemoryUse, OperatorChange, Sizes};
