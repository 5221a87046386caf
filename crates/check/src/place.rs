//! Addresses.

use std::fmt;

/// Buffers that are handed out as wider numbers start on such a boundary.
pub(crate) const ALIGNMENT: u64 = 16;

/// A block of bytes that offsets count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Region {
    /// The activations in one memory.
    Memory(u8),
    /// The model's file.
    Model,
    /// The program's lookup tables.
    Lookups,
    /// The program's derived data.
    Derived,
    /// The state that lasts from one inference to the next.
    Variables,
    /// The caller's buffer for one input.
    Input(u8),
    /// The caller's buffer for one output.
    Output(u8),
}

impl Region {
    pub(crate) fn is_writable(self) -> bool {
        matches!(self, Self::Memory(_) | Self::Variables | Self::Output(_))
    }
}

/// Consecutive bytes of a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The region.
    pub region: Region,
    /// The offset of the first byte.
    pub start: u64,
    /// The number of bytes.
    pub len: u64,
}

impl Place {
    pub(crate) fn new(region: Region, start: u64, len: u64) -> Self {
        Self { region, start, len }
    }

    pub(crate) fn end(self) -> u64 {
        self.start + self.len
    }

    /// The `len` bytes that start `offset` bytes into it.
    pub(crate) fn part(self, offset: u64, len: u64) -> Self {
        Self { start: self.start + offset, len, ..self }
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.region == other.region && self.start.max(other.start) < self.end().min(other.end())
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory(index) => write!(f, "memory {index}"),
            Self::Model => f.write_str("the model"),
            Self::Lookups => f.write_str("the lookup tables"),
            Self::Derived => f.write_str("the derived data"),
            Self::Variables => f.write_str("the variables"),
            Self::Input(index) => write!(f, "the caller's input {index}"),
            Self::Output(index) => write!(f, "the caller's output {index}"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bytes {}..{} of {}", self.start, self.end(), self.region)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_overlap_only_if_they_share_a_byte() {
        let place = Place::new(Region::Memory(0), 16, 16);
        assert!(place.overlaps(place.part(15, 9)));
        assert!(!place.overlaps(place.part(16, 9)));
        assert!(!place.overlaps(place.part(4, 0)));
        assert!(!place.overlaps(Place { region: Region::Memory(1), ..place }));
    }
}
