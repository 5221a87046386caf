//! The part of FlatBuffers that a model needs. Every read is bounds-checked: verification reports
//! a failure, and the views, which run after it, fall back on an empty value.

use core::fmt;

use crate::vector::sealed::Sealed;
use crate::{Error, Scalar, Vector};

/// The position of an entry that leads outside the file.
#[derive(Clone, Copy)]
pub(crate) struct Outside(usize);

impl From<Outside> for Error {
    fn from(Outside(at): Outside) -> Self {
        Self::Structure { at: at as u32 }
    }
}

#[inline]
fn read<T: Scalar>(file: &[u8], at: usize) -> Result<T, Outside> {
    file.get(at..).and_then(T::read).ok_or(Outside(at))
}

/// Where the offset stored at `at` points, and the word that is there.
fn follow(file: &[u8], at: usize) -> Result<(usize, u32), Outside> {
    let target = at.checked_add(read::<u32>(file, at)? as usize).ok_or(Outside(at))?;
    Ok((target, read(file, target).map_err(|_| Outside(at))?))
}

/// A table. The default one has no fields. It is small because lowering holds many on the stack.
#[derive(Clone, Copy, Default)]
pub(crate) struct Table<'a> {
    file: &'a [u8],
    start: usize,
}

impl<'a> Table<'a> {
    /// The table to which the offset stored at `at` points.
    pub(crate) fn behind(file: &'a [u8], at: usize) -> Result<Self, Outside> {
        let table = Self { file, start: follow(file, at)?.0 };
        table.field_offsets().map(|_| table).ok_or(table.outside())
    }

    #[inline(always)]
    fn field_offsets(&self) -> Option<&'a [u8]> {
        let back = read::<u32>(self.file, self.start).ok()?;
        let vtable = self.file.get((self.start as u32).wrapping_sub(back) as usize..)?;
        vtable.get(4..usize::from(u16::read(vtable)?))
    }

    pub(crate) fn file(&self) -> &'a [u8] {
        self.file
    }

    pub(crate) fn start(&self) -> usize {
        self.start
    }

    pub(crate) fn outside(&self) -> Outside {
        Outside(self.start)
    }

    #[inline(never)]
    fn field(&self, slot: u8) -> Option<usize> {
        let offset = u16::read(self.field_offsets()?.get(2 * usize::from(slot)..)?)?;
        (offset != 0).then(|| self.start.saturating_add(offset.into()))
    }

    pub(crate) fn has(&self, slot: u8) -> bool {
        self.field(slot).is_some()
    }

    /// Where a field that holds an offset points.
    pub(crate) fn target(&self, slot: u8) -> Option<usize> {
        follow(self.file, self.field(slot)?).ok().map(|(target, _)| target)
    }

    pub(crate) fn scalar<T: Scalar>(&self, slot: u8, default: T) -> Result<T, Outside> {
        self.field(slot).map_or(Ok(default), |at| read(self.file, at))
    }

    /// A scalar whose default is zero, in a verified table.
    pub(crate) fn get<T: Scalar>(&self, slot: u8) -> T {
        self.scalar(slot, T::default()).unwrap_or_default()
    }

    pub(crate) fn table(&self, slot: u8) -> Result<Self, Outside> {
        self.field(slot).map_or(Ok(Self::default()), |at| Self::behind(self.file, at))
    }

    /// A vector in a verified table.
    pub(crate) fn list<T: Scalar>(&self, slot: u8) -> Vector<'a, T> {
        self.vector(slot).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn vector<T: Scalar>(&self, slot: u8) -> Result<Vector<'a, T>, Outside> {
        self.vector_bytes(slot, size_of::<T>()).map(Vector::cast)
    }

    /// One copy of this serves every element type.
    fn vector_bytes(&self, slot: u8, width: usize) -> Result<Vector<'a, u8>, Outside> {
        let Some(at) = self.field(slot) else { return Ok(Vector::default()) };
        let (start, len) = follow(self.file, at)?;
        Vector::within(self.file, start + 4, (len as usize).saturating_mul(width))
            .ok_or(Outside(start))
    }

    pub(crate) fn tables(&self, slot: u8) -> Result<Tables<'a>, Outside> {
        let offsets = self.vector::<u32>(slot)?;
        Ok(Tables { file: self.file, start: offsets.range().start, len: offsets.len() })
    }

    /// A vector of tables in the same file.
    pub(crate) fn tables_at(&self, Place(start): Place) -> Tables<'a> {
        let len = read::<u32>(self.file, start.wrapping_sub(4)).unwrap_or(0) as usize;
        Tables { file: self.file, start, len }
    }

    /// A byte vector or, in a file that keeps its data after the flatbuffer, the bytes that the
    /// offset and size in `external` and the next slot name.
    pub(crate) fn payload(&self, inline: u8, external: u8) -> Result<Vector<'a, u8>, Outside> {
        // The converter writes an offset of 1 as a placeholder.
        let offset = self.scalar(external, 0u64)?;
        if offset <= 1 {
            return self.vector(inline);
        }
        let size = self.scalar(external + 1, 0u64)?;
        let bytes = || Vector::within(self.file, offset.try_into().ok()?, size.try_into().ok()?);
        bytes().ok_or(self.outside())
    }
}

/// Where a vector of tables lies in a verified file; 0 if it is absent.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place(usize);

/// A vector of tables.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tables<'a> {
    file: &'a [u8],
    start: usize,
    len: usize,
}

impl<'a> Tables<'a> {
    /// Its position, from which [`Table::tables_at`] finds it again.
    pub(crate) fn place(&self) -> Place {
        Place(self.start)
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn at(&self, index: usize) -> Result<Table<'a>, Outside> {
        if index >= self.len {
            return Err(Outside(self.start));
        }
        Table::behind(self.file, self.start + 4 * index)
    }
}

impl fmt::Debug for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "table at byte {}", self.start)
    }
}

impl fmt::Debug for Tables<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} tables at byte {}", self.len, self.start)
    }
}
