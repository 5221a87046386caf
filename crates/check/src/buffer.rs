//! Where the rows of an operand lie, and which of them a band reads.

use std::ops::Range;

use arenite_interpreter::internals::Window;

use crate::contents::Contents;
use crate::error::{Error, Fault, Site};
use crate::memory::Memory;
use crate::place::Place;

/// The place of an operand or a port, with what belongs there.
///
/// A place with room for fewer than all rows is a ring: row `r` lies in slot `r % slots`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Buffer {
    pub site: Site,
    pub place: Place,
    /// Of the first byte of row 0.
    pub contents: Contents,
    pub rows: u32,
    pub row_bytes: u64,
}

impl Buffer {
    /// One that is used all at once, as a single row.
    pub(crate) fn whole(site: Site, place: Place, contents: Contents) -> Self {
        Self { site, place, contents, rows: 1, row_bytes: place.len }
    }

    pub(crate) fn all_rows(&self) -> Range<u32> {
        0..self.rows
    }

    pub(crate) fn total_bytes(&self) -> u64 {
        u64::from(self.rows) * self.row_bytes
    }

    fn slots(&self) -> u64 {
        self.place.len.checked_div(self.row_bytes).unwrap_or(self.rows.into())
    }

    /// The bytes that a kernel is handed for some rows: those rows, or all of a ring.
    pub(crate) fn handed(&self, rows: Range<u32>) -> Result<Place, Error> {
        let (needed, held) = (rows.len() as u64, self.slots());
        self.site.at_row(rows.start).require(needed <= held, Fault::ShortRing { needed, held })?;
        Ok(if held < self.rows.into() { self.place } else { self.slots_from(rows.start, needed) })
    }

    /// Fills some rows, which have been [`handed`](Self::handed).
    pub(crate) fn write(&self, memory: &mut Memory, rows: Range<u32>) {
        self.stretches(rows).for_each(|(place, contents)| memory.write(place, contents));
    }

    /// Refuses a memory in which some rows, which have been [`handed`](Self::handed), are not there.
    pub(crate) fn require(&self, memory: &Memory, rows: Range<u32>) -> Result<(), Error> {
        for (stretch, first) in self.stretches(rows) {
            for (place, found) in memory.read(stretch) {
                let expected = first.skip(place.start - stretch.start);
                if found != expected {
                    let row = (expected.offset - self.contents.offset) / self.row_bytes;
                    let fault = Fault::WrongContents { place, expected, found };
                    return Err(fault.at(self.site.at_row(row as u32)));
                }
            }
        }
        Ok(())
    }

    /// Some rows, in two stretches since they may wrap around the end of a ring.
    fn stretches(&self, rows: Range<u32>) -> impl Iterator<Item = (Place, Contents)> {
        let (count, slots) = (rows.len() as u64, self.slots());
        let before_wrap = count.min(slots - u64::from(rows.start) % slots);
        [(rows.start, before_wrap), (rows.start + before_wrap as u32, count - before_wrap)]
            .into_iter()
            .map(|(row, count)| {
                (self.slots_from(row, count), self.contents.skip(u64::from(row) * self.row_bytes))
            })
    }

    fn slots_from(&self, row: u32, count: u64) -> Place {
        self.place.part(u64::from(row) % self.slots() * self.row_bytes, count * self.row_bytes)
    }
}

/// The rows of an input that a band is handed, which are never none.
pub(crate) fn rows_read(window: &Window, band: Range<u32>) -> Range<u32> {
    let top = |row: u32| {
        let scaled = i128::from(row) * i128::from(window.numerator) + i128::from(window.shift);
        scaled.div_euclid(window.denominator.max(1).into())
    };
    let inside = |row: i128| row.min(i128::from(window.rows) - 1).max(0) as u32;
    inside(top(band.start))..inside(top(band.end - 1) + i128::from(window.extent) - 1) + 1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contents::Owner;
    use crate::place::Region;

    /// Ten rows of four bytes, in a place of some length.
    fn buffer(len: u64) -> Buffer {
        let contents = Contents::of(Owner::Value { value: 0, tensor: None });
        let place = Place::new(Region::Memory(0), 100, len);
        Buffer { site: Site::operand(2, 1), place, contents, rows: 10, row_bytes: 4 }
    }

    #[test]
    fn a_kernel_is_handed_its_rows_or_the_whole_ring() {
        assert_eq!(buffer(40).handed(2..5), Ok(Place::new(Region::Memory(0), 108, 12)));
        assert_eq!(buffer(13).handed(2..5), Ok(buffer(13).place));
        let error = buffer(11).handed(2..5).unwrap_err();
        assert_eq!(error.fault, Fault::ShortRing { needed: 3, held: 2 });
    }

    #[test]
    fn a_ring_holds_its_last_rows() {
        let (ring, memory) = (buffer(12), &mut Memory::default());
        ring.write(memory, 0..2);
        ring.write(memory, 2..5);
        assert_eq!(ring.require(memory, 2..5), Ok(()));
        assert_eq!(
            ring.require(memory, 1..3).unwrap_err().to_string(),
            "step 2, operand 1, row 1: bytes 104..108 of memory 0 should start with byte 4 of \
             value 0, but start with byte 16 of value 0"
        );
        assert_eq!(ring.require(memory, 4..6).unwrap_err().site, ring.site.at_row(5));
    }

    #[test]
    fn a_window_is_scaled_shifted_and_clamped() {
        let window = |numerator, denominator, shift, extent| Window {
            rows: 8,
            row_bytes: 1,
            numerator,
            denominator,
            shift,
            extent,
        };
        assert_eq!(rows_read(&window(2, 1, -1, 3), 0..1), 0..2);
        assert_eq!(rows_read(&window(2, 1, -1, 3), 2..5), 3..8);
        assert_eq!(rows_read(&window(1, 2, -1, 2), 0..4), 0..3);
        assert_eq!(rows_read(&window(1, 1, -9, 2), 0..3), 0..1);
        assert_eq!(rows_read(&window(u32::MAX, 1, 0, 1), 5..u32::MAX), 7..8);
    }
}
