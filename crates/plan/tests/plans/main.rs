//! The planners and the pool, through their public interface.

mod planners;
mod pool;
