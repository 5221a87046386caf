//! The crate, as a binding for another language would call it.

mod describing;
mod files;
mod loading;
mod running;
mod sample;
