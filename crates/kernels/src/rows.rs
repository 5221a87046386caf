use core::ops::Range;

use crate::Fault;

/// Where some consecutive rows of a tensor lie in a buffer.
///
/// The buffer has `slots` places of one row each. The rows fill consecutive places and wrap from
/// the last to the first, so a whole tensor is the ring that has a place for every row.
///
/// ```
/// use arenite_kernels::{Ring, Rows};
///
/// // Row 3 has taken the place of row 0.
/// let rows = Rows::new(&[30, 10, 20], Ring::wrapping(1..4, 1, 3))?;
/// assert_eq!(rows.run(1..4)?, (&[10, 20][..], 2));
/// assert_eq!(rows.row(3)?, [30]);
/// # Ok::<(), arenite_kernels::Fault>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ring {
    rows: Range<usize>,
    row_bytes: usize,
    first_slot: usize,
    slots: usize,
}

impl Ring {
    /// `rows`, one after another from the start of the buffer.
    #[inline]
    pub fn flat(rows: Range<usize>, row_bytes: usize) -> Self {
        Self { slots: rows.len(), rows, row_bytes, first_slot: 0 }
    }

    #[inline]
    fn filling(rows: Range<usize>, bytes: usize) -> Self {
        let row_bytes = bytes.checked_div(rows.len()).unwrap_or(0);
        Self::flat(rows, row_bytes)
    }

    /// `rows` in a ring of `slots` places, where row `r` lies in place `r % slots`.
    #[inline]
    pub fn wrapping(rows: Range<usize>, row_bytes: usize, slots: usize) -> Self {
        let first_slot = rows.start.checked_rem(slots).unwrap_or(0);
        Self { rows, row_bytes, first_slot, slots }
    }

    #[inline]
    fn fits(&self, bytes: usize) -> bool {
        let needed = self.slots.checked_mul(self.row_bytes);
        self.rows.len() <= self.slots && needed.is_some_and(|needed| needed <= bytes)
    }

    /// The bytes of as many of `rows` as lie back to back, and how many rows those are.
    // Firmware would hold a dozen copies. Only beside vector loops does the call show.
    #[cfg_attr(all(target_os = "none", not(feature = "cortex-m-mve")), inline(never))]
    #[cfg_attr(any(not(target_os = "none"), feature = "cortex-m-mve"), inline)]
    fn run(&self, rows: Range<usize>) -> Result<(Range<usize>, usize), Fault> {
        if rows.is_empty() || rows.start < self.rows.start || rows.end > self.rows.end {
            return Err(Fault::Shape);
        }
        let (ahead, until_wrap) = (rows.start - self.rows.start, self.slots - self.first_slot);
        let slot = if ahead < until_wrap { self.first_slot + ahead } else { ahead - until_wrap };
        let (start, count) = (slot * self.row_bytes, rows.len().min(self.slots - slot));
        Ok((start..start + count * self.row_bytes, count))
    }
}

/// Rows of a tensor to read, addressed by their number in the whole tensor.
///
/// Rows that the interpreter hands out need not lie back to back: they may wrap round the end of
/// their buffer. [`run`](Self::run) finds those that do.
///
/// ```
/// use arenite_kernels::Rows;
///
/// let rows = Rows::band(&[2, 2, 3, 3], 2..4);
/// assert_eq!(rows.row(3)?, [3, 3]);
/// assert!(rows.row(1).is_err());
/// # Ok::<(), arenite_kernels::Fault>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    bytes: &'a [u8],
    ring: Ring,
}

/// Rows of a tensor to write: the band that a kernel computes.
#[derive(Debug)]
pub struct RowsMut<'a> {
    bytes: &'a mut [u8],
    ring: Ring,
}

/// What the two views have in common.
macro_rules! view {
    ($view:ident, $bytes:ty) => {
        impl<'a> $view<'a> {
            /// A view of `bytes`, laid out as `ring` says.
            ///
            /// # Errors
            /// [`Fault::Shape`] if the ring does not fit in `bytes`, or its rows in the ring.
            #[inline]
            pub fn new(bytes: $bytes, ring: Ring) -> Result<Self, Fault> {
                if ring.fits(bytes.len()) { Ok(Self { bytes, ring }) } else { Err(Fault::Shape) }
            }

            /// A whole tensor of `count` rows.
            #[inline]
            pub fn whole(bytes: $bytes, count: usize) -> Self {
                Self::band(bytes, 0..count)
            }

            /// Some rows of a tensor, which fill `bytes`.
            #[inline]
            pub fn band(bytes: $bytes, rows: Range<usize>) -> Self {
                Self { ring: Ring::filling(rows, bytes.len()), bytes }
            }

            /// The numbers of the rows in the view.
            #[inline]
            pub fn range(&self) -> Range<usize> {
                self.ring.rows.clone()
            }

            /// Where its buffer starts.
            #[cfg(any(
                not(target_os = "none"),
                feature = "cortex-m-dsp",
                feature = "cortex-m-mve",
                feature = "esp32s3"
            ))]
            #[cfg_attr(target_arch = "xtensa", allow(dead_code, reason = "only inputs are asked"))]
            #[inline(always)]
            pub(crate) fn start(&self) -> *const u8 {
                self.bytes.as_ptr()
            }

            /// The length of one row.
            #[inline]
            pub fn row_bytes(&self) -> usize {
                self.ring.row_bytes
            }
        }
    };
}
view!(Rows, &'a [u8]);
view!(RowsMut, &'a mut [u8]);

impl<'a> Rows<'a> {
    /// One row.
    ///
    /// # Errors
    /// [`Fault::Shape`] if the view does not hold it.
    #[inline]
    pub fn row(&self, row: usize) -> Result<&'a [u8], Fault> {
        Ok(self.run(row..row.wrapping_add(1))?.0)
    }

    /// The longest start of `rows` that lies back to back, and the number of rows in it.
    ///
    /// # Errors
    /// [`Fault::Shape`] if `rows` is empty or not all in the view.
    #[inline]
    pub fn run(&self, rows: Range<usize>) -> Result<(&'a [u8], usize), Fault> {
        let (bytes, count) = self.ring.run(rows)?;
        Ok((self.bytes.get(bytes).ok_or(Fault::Shape)?, count))
    }
}

impl RowsMut<'_> {
    /// One row.
    ///
    /// # Errors
    /// [`Fault::Shape`] if the view does not hold it.
    #[inline]
    pub fn row(&mut self, row: usize) -> Result<&mut [u8], Fault> {
        Ok(self.run(row..row.wrapping_add(1))?.0)
    }

    /// The longest start of `rows` that lies back to back, and the number of rows in it.
    ///
    /// # Errors
    /// [`Fault::Shape`] if `rows` is empty or not all in the view.
    #[inline]
    pub fn run(&mut self, rows: Range<usize>) -> Result<(&mut [u8], usize), Fault> {
        let (bytes, count) = self.ring.run(rows)?;
        Ok((self.bytes.get_mut(bytes).ok_or(Fault::Shape)?, count))
    }

    /// The same view, for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> RowsMut<'_> {
        RowsMut { bytes: self.bytes, ring: self.ring.clone() }
    }
}
