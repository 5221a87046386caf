#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod archive;
mod error;
mod flatbuffer;
mod header;
mod memory;
mod preparation;
mod resolve;
mod settings;
mod slim;
mod source;
mod stored;

pub use error::Error;
pub use preparation::{Preparation, Prepared};
pub use slim::Savings;
pub use source::operator_set_source;

/// What `arenite-host` builds on. It is not a promised interface.
#[doc(hidden)]
pub mod host {
    pub use crate::error::{explained, summaries};
    pub use crate::memory::{Heap, HostArena, HostMemory};
    pub use crate::resolve::{Choices, InputName, resolve};
    pub use crate::settings::{
        Cache, Goal, Io, Memory, Placement, PlannerName, Settings, Target, category,
    };
    pub use crate::slim::unpacked;
    pub use crate::source::exact_set_source;
}
