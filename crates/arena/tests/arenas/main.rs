//! The arenas, through their public interface.

mod custom;
mod policy;
mod random;
