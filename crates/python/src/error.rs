//! Refusals as exceptions.

use std::fmt::Display;

use pyo3::exceptions::PyValueError;
use pyo3::{PyErr, create_exception};

// LiteRT raises `ValueError` for a bad model or tensor, and scripts catch that.
create_exception!(arenite, Error, PyValueError, "A refusal. Its text has the cause and the cure.");

pub(crate) fn refusal(message: impl Display) -> PyErr {
    Error::new_err(message.to_string())
}
