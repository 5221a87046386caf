use core::alloc::Layout;
use core::fmt;
use core::ops::Range;

use arenite_arena::{Arena, ArenaExt, Category, Placement, Request, Span};
use heapless::Vec;

use super::{Backed, PoolError, Token};
use crate::{Buffer, Planner, check, lower_bound};

/// A checked layout of a [`Pool`](crate::Pool). `Display` prints it as a table.
#[derive(Clone, Debug)]
pub struct Plan<'name, const N: usize> {
    pool: u32,
    buffers: Vec<Buffer, N>,
    names: Vec<Option<&'name str>, N>,
    offsets: Vec<u64, N>,
    layout: Layout,
    minimum: usize,
}

impl<'name, const N: usize> Plan<'name, N> {
    pub(super) fn new(
        pool: u32,
        buffers: Vec<Buffer, N>,
        names: Vec<Option<&'name str>, N>,
        planner: &dyn Planner,
        scratch: &mut [u8],
    ) -> Result<Self, PoolError> {
        let mut offsets: Vec<u64, N> = buffers.iter().map(|_| 0).collect();
        planner.plan(&buffers, &mut offsets, None, scratch)?;
        let size = usize::try_from(check(&buffers, &offsets, scratch)?).ok();
        let alignment = buffers.iter().map(Buffer::alignment).max().unwrap_or(1) as usize;
        let layout = size.and_then(|size| Layout::from_size_align(size, alignment).ok());
        let layout = layout.ok_or(PoolError::TooLarge)?;
        let minimum = lower_bound(&buffers, scratch)? as usize;
        Ok(Self { pool, buffers, names, offsets, layout, minimum })
    }

    /// The bytes that back it.
    pub const fn size(&self) -> usize {
        self.layout.size()
    }

    /// The alignment of those bytes: the largest that a buffer asks for.
    pub const fn align(&self) -> usize {
        self.layout.align()
    }

    /// The most bytes that are live at once, which every plan needs.
    pub const fn minimum(&self) -> usize {
        self.minimum
    }

    /// The minimum over the size: 1.0 if nothing is wasted.
    pub fn efficiency(&self) -> f32 {
        if self.size() == 0 { 1.0 } else { self.minimum as f32 / self.size() as f32 }
    }

    /// Where a buffer starts.
    ///
    /// # Errors
    /// The token is another pool's, or newer than the plan.
    pub fn offset(&self, token: Token) -> Result<usize, PoolError> {
        Ok(*token.find(self.pool, &self.offsets)? as usize)
    }

    /// Takes one zeroed temporary block from the arena, as [`Category::Activations`].
    ///
    /// # Errors
    /// The arena refused.
    pub fn back<'buf>(&self, arena: &mut dyn Arena<'buf>) -> Result<Backed<'buf, N>, PoolError> {
        self.back_in(arena, Span::Temporary, Placement::Any)
    }

    /// As [`back`](Self::back), for another span or a chosen memory.
    ///
    /// # Errors
    /// The arena refused.
    pub fn back_in<'buf>(
        &self,
        arena: &mut dyn Arena<'buf>,
        span: Span,
        placement: Placement,
    ) -> Result<Backed<'buf, N>, PoolError> {
        let request = Request::new(span, self.layout).with_placement(placement);
        let bytes = arena.bytes(request.with_category(Category::Activations))?;
        Ok(Backed { pool: self.pool, ranges: self.ranges().collect(), bytes })
    }

    fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.buffers.iter().zip(&self.offsets).map(|(buffer, &offset)| match buffer.size() {
            // In the middle of another buffer, an empty one would count as overlapping it.
            0 => 0..0,
            size => offset as usize..(offset + size) as usize,
        })
    }
}

impl<const N: usize> fmt::Display for Plan<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "buffer     offset       size  steps        name")?;
        let rows = self.buffers.iter().zip(&self.offsets).zip(&self.names).enumerate();
        for (index, ((buffer, offset), name)) in rows {
            write!(f, "{index:>6} {offset:>10} {:>10} {:>5}..", buffer.size(), buffer.start())?;
            match buffer.end() {
                u32::MAX => write!(f, "{:5}", "")?,
                end => write!(f, "{end:<5}")?,
            }
            writeln!(f, "  {}", name.unwrap_or("-"))?;
        }
        write!(f, "{} bytes; every plan needs {}", self.size(), self.minimum)
    }
}
