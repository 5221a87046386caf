use core::{fmt, marker::PhantomData, ops::Range};

pub(crate) mod sealed {
    pub trait Sealed: Sized {
        /// Reads a value from the start of `bytes`, if they are long enough.
        fn read(bytes: &[u8]) -> Option<Self>;
    }
}

/// A number or flag as a file stores it: little-endian, at any address.
pub trait Scalar: Copy + Default + sealed::Sealed {}

macro_rules! scalars {
    ($($type:ty)*) => {$(
        impl Scalar for $type {}
        impl sealed::Sealed for $type {
            #[inline]
            fn read(bytes: &[u8]) -> Option<Self> {
                bytes.first_chunk().map(|bytes| Self::from_le_bytes(*bytes))
            }
        }
    )*};
}
scalars!(u8 i8 u16 i16 u32 i32 u64 i64 f32);

impl Scalar for bool {}
impl sealed::Sealed for bool {
    #[inline]
    fn read(bytes: &[u8]) -> Option<Self> {
        bytes.first().map(|&byte| byte != 0)
    }
}

/// A list of numbers in a file.
///
/// ```
/// use arenite_model::Vector;
///
/// let numbers = Vector::<i16>::new(&[1, 0, 0xff, 0xff]);
/// assert_eq!((numbers.len(), numbers.get(1)), (2, Some(-1)));
/// ```
#[derive(Clone, Copy, Default)]
pub struct Vector<'a, T> {
    bytes: &'a [u8],
    offset: usize,
    element: PhantomData<T>,
}

impl<'a, T: Scalar> Vector<'a, T> {
    /// Views any bytes as numbers; bytes left over at the end are ignored.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0, element: PhantomData }
    }

    /// The `len` values at `offset`, if the file holds them.
    #[inline]
    pub(crate) fn within(file: &'a [u8], offset: usize, len: usize) -> Option<Self> {
        let bytes = file.get(offset..)?.get(..len.checked_mul(size_of::<T>())?)?;
        Some(Self { bytes, offset, element: PhantomData })
    }

    /// The number of values.
    #[inline]
    pub fn len(self) -> usize {
        self.bytes.len() / size_of::<T>()
    }

    /// Whether there are no values.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// One value.
    #[inline]
    pub fn get(self, index: usize) -> Option<T> {
        T::read(self.bytes.get(index.checked_mul(size_of::<T>())?..)?)
    }

    /// All values.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = T> + ExactSizeIterator + Clone {
        self.bytes.chunks_exact(size_of::<T>()).map(|bytes| T::read(bytes).unwrap_or_default())
    }

    /// The values as they are stored.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// Where the values lie in the file.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.offset..self.offset + self.bytes.len()
    }

    /// The same bytes as another type of number.
    #[inline]
    pub fn cast<U: Scalar>(self) -> Vector<'a, U> {
        Vector { bytes: self.bytes, offset: self.offset, element: PhantomData }
    }

    pub(crate) fn first_bytes(self, count: usize) -> Self {
        Self { bytes: self.bytes.get(..count).unwrap_or(self.bytes), ..self }
    }
}

/// Vectors are equal if they store the same bits.
impl<T> PartialEq for Vector<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl<T: Scalar + fmt::Debug> fmt::Debug for Vector<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
