//! The library as its users meet it.

mod control;
mod interface;
mod loading;
mod pieces;
mod placement;
mod prepared;
mod replacing;
mod schedules;
mod sliding;
mod slim;
mod small;
mod support;
