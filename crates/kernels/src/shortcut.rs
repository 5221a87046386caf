/// A way to run a layer without its own method of [`Backend`](crate::Backend). Each saves memory or
/// time, and is taken only if the backend [`allows`](crate::Backend::allows) it. The trait has an
/// example.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shortcut {
    /// A dense layer takes one long row of input a part at a time, so the row is never whole in
    /// memory. It calls [`dense_part_int8`](crate::Backend::dense_part_int8) or a sibling.
    DenseInParts,
    /// A pool over a whole image takes it a few rows at a time. It calls
    /// [`sum_pixels_int8`](crate::Backend::sum_pixels_int8),
    /// [`max_pixels_int8`](crate::Backend::max_pixels_int8) or a sibling.
    PoolInParts,
    /// An addition or subtraction of `i8` values that depends on only one tensor, such as `x + 3`,
    /// becomes a table. It calls [`lookup`](crate::Backend::lookup).
    AddByTable,
}
