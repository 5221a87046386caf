//! The command, as a user calls it.

mod auditing;
mod boxes;
mod comparing;
mod describing;
mod evaluating;
mod folder;
mod inputs;
mod listening;
mod pack;
mod promises;
mod running;
mod sequences;
mod sources;
