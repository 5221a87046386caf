//! Cuts a caller's bytes into tables.

use bytemuck::{Pod, Zeroable};

use crate::Error;

/// The bytes that [`tables`] needs, at any address.
pub(crate) const fn table_bytes(tables: usize, len: usize) -> usize {
    match len {
        0 => 0,
        _ => len.saturating_mul(tables * size_of::<u32>()).saturating_add(size_of::<u32>()),
    }
}

/// `N` tables of `len` words, with any contents.
pub(crate) fn tables<const N: usize>(
    scratch: &mut [u8],
    len: usize,
) -> Result<[&mut [u32]; N], Error> {
    require(scratch, table_bytes(N, len))?;
    let (_, mut words, _) = bytemuck::pod_align_to_mut::<u8, u32>(scratch);
    Ok(core::array::from_fn(|_| words.split_off_mut(..len).unwrap_or_default()))
}

/// Refuses by length alone, so that success never depends on the scratch's address.
pub(crate) fn require(scratch: &[u8], needed: usize) -> Result<(), Error> {
    if scratch.len() < needed {
        return Err(Error::scratch(needed, scratch.len()));
    }
    Ok(())
}

/// Scratch from which tables of several types are cut in turn.
///
/// Every type is aligned to 4 and a multiple of 4 in size, so [`Carver::SLACK`] is the only padding.
pub(crate) struct Carver<'a>(&'a mut [u32]);

impl<'a> Carver<'a> {
    pub(crate) const SLACK: usize = size_of::<u32>();

    pub(crate) fn new(scratch: &'a mut [u8]) -> Self {
        Self(bytemuck::pod_align_to_mut(scratch).1)
    }

    /// A table with any contents. The caller has [`require`]d room for it.
    pub(crate) fn table<T: Pod>(&mut self, len: usize) -> &'a mut [T] {
        const { assert!(align_of::<T>() == align_of::<u32>()) };
        let words = self.0.split_off_mut(..len * (size_of::<T>() / size_of::<u32>()));
        bytemuck::try_cast_slice_mut(words.unwrap_or_default()).unwrap_or_default()
    }

    /// What is left, for tables that are needed only for a while.
    pub(crate) fn rest(&mut self) -> Carver<'_> {
        Carver(self.0)
    }
}

/// A `u64` that a [`Carver`] can cut.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(crate) struct Wide(pub(crate) u64);
