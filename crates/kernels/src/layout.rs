//! Holding the operands of assembly in their places.

/// Stops the build unless each type has this size, and each field this offset.
macro_rules! assert_layouts {
    ($($type:ty, $size:literal bytes: $($field:ident $offset:literal),+;)*) => {$(
        const _: () = {
            assert!(size_of::<$type>() == $size);
            $(assert!(core::mem::offset_of!($type, $field) == $offset);)+
        };
    )*};
}
pub(crate) use assert_layouts;
