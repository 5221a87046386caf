#![doc = include_str!("../README.md")]
#![no_std]

mod slot;

pub use arenite_arena::{
    self as arena, Arena, Buffer, Category, Recording, Single, Split, Tier, Tiered,
};
pub use arenite_interpreter::*;
pub use arenite_kernels::{self as kernels, Backend};
pub use arenite_model::{self as model, Model, include_model};
pub use arenite_plan::{self as plan, Planner};
pub use slot::Slot;
