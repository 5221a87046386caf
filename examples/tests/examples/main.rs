//! The examples and the manual.

mod manual;
mod run;
