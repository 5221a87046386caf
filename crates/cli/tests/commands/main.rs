//! The command, as a user calls it.

mod describing;
mod folder;
mod inputs;
mod pack;
mod promises;
mod running;
mod sources;
