//! The arenas, through their public interface.

mod borrowed;
mod custom;
mod origin;
mod policy;
mod random;
