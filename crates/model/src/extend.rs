//! Adds metadata to a file without touching a byte of it.
//!
//! Offsets in a flatbuffer are relative and point forwards, so a new root in front of the old file
//! can share all its tables. Only the lists of buffers and of metadata are written again.

use crate::table::Table;
use crate::{Error, Model, Operator, Subgraph, slot};

/// The fields of the schema's `Model`. All but the first, the version, are offsets.
const ROOT_FIELDS: u8 = 10;

/// The old file starts on such a boundary, so its constants stay as aligned as they were.
const ALIGN: usize = 64;

impl Model<'_> {
    /// Writes the bytes that make this file one with more metadata when they are put before it, and
    /// returns their number. If `front` is too short, such as empty, it only counts.
    ///
    /// The entries replace any of the same names. The last one's data ends the front.
    ///
    /// # Errors
    /// If the file holds absolute positions that cannot be corrected from in front of it.
    #[doc(hidden)]
    pub fn write_front(&self, entries: &[(&str, &[u8])], front: &mut [u8]) -> Result<usize, Error> {
        let mut operators = self.subgraphs().flat_map(Subgraph::operators);
        let is_absolute = |operator: Operator<'_>| {
            operator.table.get::<u64>(slot::operator::LARGE_CUSTOM_OPTIONS) > 1
        };
        if operators.any(is_absolute) || (ROOT_FIELDS..=u8::MAX).any(|slot| self.root.has(slot)) {
            return Err(Error::NotExtensible);
        }
        let mut counter = Writer { front: &mut [], at: 0, base: 0 };
        counter.write(&self.root, entries, 0)?;
        let base = counter.at.next_multiple_of(ALIGN);
        u32::try_from(base.saturating_add(self.bytes().len())).map_err(|_| Error::TooLong)?;
        if let Some(front) = front.get_mut(..base) {
            front.fill(0);
            Writer { front, at: 0, base }.write(&self.root, entries, base - counter.at)?;
        }
        Ok(base)
    }
}

struct Writer<'f> {
    front: &'f mut [u8],
    at: usize,
    /// Where the old file will start.
    base: usize,
}

impl Writer<'_> {
    fn set(&mut self, at: usize, bytes: &[u8]) {
        if let Some(place) = self.front.get_mut(at..at + bytes.len()) {
            place.copy_from_slice(bytes);
        }
    }

    fn put(&mut self, bytes: &[u8]) {
        self.set(self.at, bytes);
        self.at += bytes.len();
    }

    fn word(&mut self, word: usize) {
        self.put(&(word as u32).to_le_bytes());
    }

    fn link(&mut self, from: usize, to: usize) {
        self.set(from, &(to.wrapping_sub(from) as u32).to_le_bytes());
    }

    /// Starts a table that `from` points to, with fields at these offsets. Returns its position.
    fn table(&mut self, from: usize, bytes: u16, fields: &[u16]) -> usize {
        let vtable = self.at.next_multiple_of(4);
        self.at = vtable;
        for entry in [4 + 2 * fields.len() as u16, bytes].iter().chain(fields) {
            self.put(&entry.to_le_bytes());
        }
        let start = self.at.next_multiple_of(8);
        self.at = start;
        self.word(start - vtable);
        self.link(from, start);
        self.at = start + usize::from(bytes);
        start
    }

    /// Makes room for a vector of offsets that `from` points to. Returns where they start.
    fn offsets(&mut self, from: usize, count: usize) -> usize {
        self.at = self.at.next_multiple_of(4);
        self.link(from, self.at);
        self.word(count);
        self.at += 4 * count;
        self.at - 4 * count
    }

    fn write(
        &mut self,
        root: &Table<'_>,
        entries: &[(&str, &[u8])],
        padding: usize,
    ) -> Result<(), Error> {
        self.put(b"\0\0\0\0TFL3");
        let is_ours = |slot: u8| slot == slot::model::BUFFERS || slot == slot::model::METADATA;
        let fields: [u16; ROOT_FIELDS as usize] = core::array::from_fn(|slot| {
            if root.has(slot as u8) || is_ours(slot as u8) { 4 + 4 * slot as u16 } else { 0 }
        });
        let start = self.table(0, 4 + 4 * u16::from(ROOT_FIELDS), &fields);
        let field = |slot: u8| start + 4 + 4 * usize::from(slot);
        self.set(field(slot::model::VERSION), &root.get::<u32>(slot::model::VERSION).to_le_bytes());
        for slot in (1..ROOT_FIELDS).filter(|&slot| root.has(slot)) {
            self.link(field(slot), self.base + root.vector::<u8>(slot)?.range().start - 4);
        }

        // Buffer 0 stands for "no data", so it must exist before any other.
        let buffers = root.tables(slot::model::BUFFERS)?;
        let first_new = buffers.len().max(1);
        let list = self.offsets(field(slot::model::BUFFERS), first_new + entries.len());
        for index in 0..first_new {
            self.old_buffer(
                list + 4 * index,
                (index < buffers.len()).then(|| buffers.at(index)).transpose()?,
            );
        }
        self.metadata(field(slot::model::METADATA), root, entries, first_new)?;
        for (index, (_, data)) in entries.iter().enumerate() {
            let buffer = self.table(list + 4 * (first_new + index), 8, &[4]);
            let is_last = index + 1 == entries.len();
            self.at = (self.at + 4).next_multiple_of(16) - 4 + if is_last { padding } else { 0 };
            self.link(buffer + 4, self.at);
            self.word(data.len());
            self.put(data);
        }
        Ok(())
    }

    /// Data that lies after the flatbuffer is found by its position in the whole file.
    fn old_buffer(&mut self, from: usize, old: Option<Table<'_>>) {
        match old.map(|old| (old, old.get::<u64>(slot::buffer::OFFSET))) {
            None => _ = self.table(from, 4, &[]),
            Some((old, 0 | 1)) => self.link(from, self.base + old.start()),
            Some((old, offset)) => {
                let start = self.table(from, 24, &[0, 8, 16]);
                self.set(start + 8, &offset.wrapping_add(self.base as u64).to_le_bytes());
                self.set(start + 16, &old.get::<u64>(slot::buffer::SIZE).to_le_bytes());
            }
        }
    }

    fn metadata(
        &mut self,
        from: usize,
        root: &Table<'_>,
        entries: &[(&str, &[u8])],
        first_buffer: usize,
    ) -> Result<(), Error> {
        let old = root.tables(slot::model::METADATA)?;
        let is_kept = |entry: &Table<'_>| {
            !entries
                .iter()
                .any(|(name, _)| name.as_bytes() == entry.list::<u8>(slot::metadata::NAME).bytes())
        };
        let kept = (0..old.len()).filter_map(|index| old.at(index).ok()).filter(is_kept);
        let mut slot = self.offsets(from, kept.clone().count() + entries.len());
        for entry in kept {
            self.link(slot, self.base + entry.start());
            slot += 4;
        }
        for (index, (name, _)) in entries.iter().enumerate() {
            let entry = self.table(slot + 4 * index, 12, &[4, 8]);
            self.set(entry + 8, &((first_buffer + index) as u32).to_le_bytes());
            self.link(entry + 4, self.at);
            self.word(name.len());
            self.put(name.as_bytes());
            self.put(&[0]);
        }
        Ok(())
    }
}
