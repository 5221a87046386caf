//! What is wrong with a program, and where.

use std::fmt;

use crate::contents::Contents;
use crate::place::Place;

/// Why a program was refused. Its message says where the fault showed, and what it is.
///
/// ```
/// use arenite::{Interpreter, Model};
///
/// let file = std::fs::read("shapes.tflite")?;
/// let error = arenite_check::check_stored(&Interpreter::builder(Model::new(&file)?), b"ARNP");
/// assert_eq!(error.unwrap_err().to_string(), "the program: it is cut short");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{site}: {fault}")]
#[non_exhaustive]
pub struct Error {
    /// Where the fault showed. A buffer that is overwritten shows where it is next read.
    #[doc(hidden)]
    pub site: Site,
    /// What it is.
    #[doc(hidden)]
    pub fault: Fault,
}

/// A part of a program. Steps, ports and a step's operands are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Site {
    /// The header, or the program as a whole.
    Header,
    /// A port: the inputs, then the outputs, the kept tensors and the variables.
    Port(usize),
    /// A step.
    Step(usize),
    /// An operand of a step.
    #[non_exhaustive]
    Operand {
        /// The step.
        step: usize,
        /// The output is 0, and the inputs follow it.
        operand: usize,
        /// The row of the operand, if the fault showed in a band.
        row: Option<u32>,
    },
}

/// A way in which a program can be wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The builder's model and options have no dataflow to check against.
    #[error("the model cannot be lowered: {0}")]
    Lowering(arenite_interpreter::Error),
    /// It breaks a rule of the format.
    #[error("{0}")]
    Malformed(&'static str),
    /// A number is not the one that the model asks for.
    #[error("its {field} is {found}, where the model has {expected}")]
    #[non_exhaustive]
    WrongNumber {
        /// Which number.
        field: &'static str,
        /// The model's.
        expected: u64,
        /// The program's.
        found: u64,
    },
    /// The same for something that is no single number, such as a window or a table.
    #[error("its {0} is not what the model asks for")]
    Differs(&'static str),
    /// The step stands for no node that may run at its point of the program.
    #[error("the model has no such operation between the jumps and assignments around it")]
    NoSuchNode,
    /// A buffer is not inside its region.
    #[error("{0} do not exist")]
    OutOfBounds(Place),
    /// A buffer that is written lies among constants or the caller's inputs.
    #[error("{0} cannot be written")]
    ReadOnly(Place),
    /// A buffer that must start on a 16-byte boundary does not.
    #[error("{0} are not aligned")]
    Misaligned(Place),
    /// A band needs more rows at once than a ring holds.
    #[error("a band needs {needed} rows of a ring that holds {held}")]
    #[non_exhaustive]
    ShortRing {
        /// The band's rows.
        needed: u64,
        /// The ring's.
        held: u64,
    },
    /// A band is handed bytes that it also writes through this other operand.
    #[error("it overlaps what the same band writes at {0}")]
    Overlap(Site),
    /// Something else lies where a value, a constant or a step's own data should.
    #[error("{place} should start with {expected}, but start with {found}")]
    #[non_exhaustive]
    WrongContents {
        /// The first bytes that are wrong.
        place: Place,
        /// What should lie there.
        expected: Contents,
        /// What does.
        found: Contents,
    },
}

impl Site {
    pub(crate) fn operand(step: usize, operand: usize) -> Self {
        Self::Operand { step, operand, row: None }
    }

    /// The same site, at a row if it has rows.
    pub(crate) fn at_row(self, row: u32) -> Self {
        match self {
            Self::Operand { step, operand, .. } => Self::Operand { step, operand, row: Some(row) },
            _ => self,
        }
    }

    pub(crate) fn require(self, holds: bool, fault: Fault) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(fault.at(self)) }
    }

    pub(crate) fn require_equal(
        self,
        field: &'static str,
        found: impl Into<u64>,
        expected: impl Into<u64>,
    ) -> Result<(), Error> {
        let (found, expected) = (found.into(), expected.into());
        self.require(found == expected, Fault::WrongNumber { field, expected, found })
    }
}

impl Fault {
    pub(crate) fn at(self, site: Site) -> Error {
        Error { site, fault: self }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Header => f.write_str("the program"),
            Self::Port(port) => write!(f, "port {port}"),
            Self::Step(step) => write!(f, "step {step}"),
            Self::Operand { step, operand, row } => {
                write!(f, "step {step}, operand {operand}")?;
                row.map_or(Ok(()), |row| write!(f, ", row {row}"))
            }
        }
    }
}
