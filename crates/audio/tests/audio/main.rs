//! The front end against recorded features, and each part against its definition.

mod detector;
mod front_end;
mod stages;
