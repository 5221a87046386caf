//! The buffers of a file, which hold its constants and its metadata.

use crate::table::{Outside, Table, Tables};
use crate::{Vector, slot};

/// The bytes of one buffer. Buffer 0 may be left out, since it stands for "no data".
pub(crate) fn at<'a>(buffers: &Tables<'a>, index: u32) -> Result<Vector<'a, u8>, Outside> {
    if index == 0 && buffers.len() == 0 {
        return Ok(Vector::default());
    }
    buffers.at(index as usize)?.payload(slot::buffer::DATA, slot::buffer::OFFSET)
}

/// The bytes of the first metadata entry called `name`.
pub(crate) fn named<'a>(root: &Table<'a>, name: &str) -> Option<Vector<'a, u8>> {
    let tables = |slot| root.tables(slot).unwrap_or_default();
    let entries = tables(slot::model::METADATA);
    let entry = (0..entries.len())
        .filter_map(|index| entries.at(index).ok())
        .find(|entry| entry.list::<u8>(slot::metadata::NAME).bytes() == name.as_bytes())?;
    at(&tables(slot::model::BUFFERS), entry.get(slot::metadata::BUFFER)).ok()
}

/// Whether TFLM's compression tool has rewritten some of them.
pub(crate) fn are_compressed(root: &Table<'_>) -> bool {
    named(root, "COMPRESSION_METADATA").is_some()
}
