//! Scaling and decoding, against values worked out by hand and against plain implementations.

mod decoding;
mod framing;
mod plain;
mod scaling;
