//! The index types of the compiler's tables.
//!
//! Every index is made by the compiler, never read from a file, so it is used unchecked. Each has
//! a niche, so an `Option` of one is no larger.

use core::num::NonZero;
use core::ops::{Index, IndexMut};

/// A row of a table, which only one type of index can reach.
pub(crate) trait Record {
    type Id: Id;
}

pub(crate) trait Id: Copy {
    /// Only a dry run of lowering passes an index beyond the type's range, and then refuses the model.
    fn new(index: usize) -> Self;

    fn index(self) -> usize;
}

/// The rows of a table, each with its index.
pub(crate) fn numbered<T: Record>(table: &[T]) -> impl DoubleEndedIterator<Item = (T::Id, &T)> {
    table.iter().enumerate().map(|(index, row)| (T::Id::new(index), row))
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($int:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[repr(transparent)]
        pub(crate) struct $name(NonZero<$int>);

        impl Id for $name {
            #[inline]
            fn new(index: usize) -> Self {
                Self(NonZero::new((index as $int).wrapping_add(1)).unwrap_or(NonZero::<$int>::MAX))
            }

            #[inline(always)]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl<T: Record<Id = $name>> Index<$name> for [T] {
            type Output = T;

            #[inline(always)]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T: Record<Id = $name>> IndexMut<$name> for [T] {
            #[inline(always)]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    )*};
}

ids! {
    /// A node, by its position in the present order. One past the last stands for the end.
    NodeId(u16);
    ValueId(u16);
    WindowId(u16);
    DetailsId(u16);
    LookupId(u16);
    /// A buffer of a layout.
    BufferId(u32);
    /// A memory, as its arena numbers it.
    MemoryId(u8);
}

impl MemoryId {
    pub(crate) const FIRST: Self = Self(NonZero::<u8>::MIN);
}

impl NodeId {
    pub(crate) const FIRST: Self = Self(NonZero::<u16>::MIN);

    #[inline]
    pub(crate) fn next(self) -> Self {
        Self::new(self.index() + 1)
    }

    #[inline]
    pub(crate) fn previous(self) -> Option<Self> {
        NonZero::new(self.0.get() - 1).map(Self)
    }
}

/// Consecutive nodes, at least one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub first: NodeId,
    pub last: NodeId,
}

impl Span {
    pub(crate) fn of(node: NodeId) -> Self {
        Self { first: node, last: node }
    }

    pub(crate) fn nodes(self) -> impl DoubleEndedIterator<Item = NodeId> {
        (self.first.index()..self.last.index() + 1).map(NodeId::new)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_have_neighbours_and_a_niche() {
        assert_eq!((NodeId::new(7).next().index(), size_of::<Option<NodeId>>()), (8, 2));
        assert_eq!(NodeId::FIRST.previous(), None);
    }
}
