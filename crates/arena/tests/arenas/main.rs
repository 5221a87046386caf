//! The arenas, through their public interface.

mod custom;
mod origin;
mod policy;
mod random;
