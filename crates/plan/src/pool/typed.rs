//! Buffers of a pool that hold numbers, or any other plain data.

use core::alloc::Layout;
use core::marker::PhantomData;
use core::ops::RangeBounds;

use bytemuck::Pod;

use super::{Backed, Pool, PoolError, Token};

/// A [`Token`] whose buffer is a `[T]`.
///
/// ```
/// use arenite_arena::{Buffer, Single};
/// use arenite_plan::{Greedy, Pool};
///
/// let mut pool = Pool::<2>::new();
/// let samples = pool.request_slice::<i16>(32, 0..2)?;
/// let levels = pool.request_slice::<f32>(4, 1..3)?;
///
/// let mut buffer = Buffer::<80>::new();
/// let mut arena = Single::new(&mut buffer);
/// let mut memory = pool.plan(&Greedy, &mut [0; 64])?.back(&mut arena)?;
/// memory.slice_mut(samples)?.fill(-300);
/// let (from, to) = memory.slices_mut((samples, levels))?;
/// to[3] = f32::from(from[31]) / 2.0;
/// assert_eq!(memory.slice(levels)?[3], -150.0);
/// memory.release(&mut arena)?;
/// # Ok::<(), arenite_plan::PoolError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct SliceToken<T> {
    token: Token,
    values: PhantomData<fn() -> T>,
}

impl<T> SliceToken<T> {
    /// The token of the same buffer's bytes.
    pub const fn token(&self) -> Token {
        self.token
    }
}

impl<const N: usize> Pool<'_, N> {
    /// As [`request`](Self::request), for `len` values. `T` is a type that any bytes are a value of,
    /// since buffers share theirs.
    ///
    /// # Errors
    /// As for `request`.
    pub fn request_slice<T: Pod>(
        &mut self,
        len: usize,
        lifetime: impl RangeBounds<u32>,
    ) -> Result<SliceToken<T>, PoolError> {
        let layout = Layout::array::<T>(len).map_err(|_| PoolError::TooLarge)?;
        Ok(SliceToken { token: self.request(layout, lifetime)?, values: PhantomData })
    }
}

impl<const N: usize> Backed<'_, N> {
    /// A buffer's values.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    pub fn slice<T: Pod>(&self, token: SliceToken<T>) -> Result<&[T], PoolError> {
        Ok(bytemuck::try_cast_slice(self.get(token.token)?).unwrap_or_default())
    }

    /// A buffer's values, to write.
    ///
    /// # Errors
    /// As [`get`](Self::get).
    pub fn slice_mut<T: Pod>(&mut self, token: SliceToken<T>) -> Result<&mut [T], PoolError> {
        self.get_mut(token.token).map(values)
    }

    /// The values of two to six buffers at once, each of its own type.
    ///
    /// # Errors
    /// As [`get_disjoint_mut`](Self::get_disjoint_mut).
    pub fn slices_mut<K: SliceTokens>(&mut self, tokens: K) -> Result<K::Slices<'_>, PoolError> {
        tokens.slices(self)
    }
}

/// The buffer has the layout of a `[T]`, so only an empty one can fail to be one.
fn values<T: Pod>(bytes: &mut [u8]) -> &mut [T] {
    bytemuck::try_cast_slice_mut(bytes).unwrap_or_default()
}

mod sealed {
    pub trait Sealed {}
}

/// A tuple of [`SliceToken`]s.
pub trait SliceTokens: sealed::Sealed {
    /// A tuple of their slices.
    type Slices<'a>;

    #[doc(hidden)]
    fn slices<'a, const N: usize>(
        self,
        memory: &'a mut Backed<'_, N>,
    ) -> Result<Self::Slices<'a>, PoolError>;
}

macro_rules! tuples {
    ($(($($name:ident: $type:ident),*))*) => {$(
        impl<$($type),*> sealed::Sealed for ($(SliceToken<$type>),*) {}

        impl<$($type: Pod),*> SliceTokens for ($(SliceToken<$type>),*) {
            type Slices<'a> = ($(&'a mut [$type]),*);

            fn slices<'a, const N: usize>(
                self,
                memory: &'a mut Backed<'_, N>,
            ) -> Result<Self::Slices<'a>, PoolError> {
                let ($($name),*) = self;
                let [$($name),*] = memory.get_disjoint_mut([$($name.token),*])?;
                Ok(($(values($name)),*))
            }
        }
    )*};
}

tuples! {
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
    (a: A, b: B, c: C, d: D, e: E, f: F)
}
