//! Cuts a caller's bytes into tables.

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
        return Err(Error::Scratch { needed, given: scratch.len() });
    }
    Ok(())
}
