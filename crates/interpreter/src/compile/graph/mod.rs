//! The compiler's picture of a model: nodes that each write one value, with subgraphs inlined.

mod data;
mod lifetimes;
mod node;
mod tables;
#[cfg(test)]
pub(crate) mod testing;
mod value;

pub(crate) use self::data::{Apply, Argument, KernelData, Lookup};
pub(crate) use self::node::{
    Access, Action, Condition, Constraint, Details, Input, KernelMode, Node, Source, Workspace,
};
pub(crate) use self::tables::{Graph, details_of};
pub(crate) use self::value::{Storage, Terminal, Value, Variable};
