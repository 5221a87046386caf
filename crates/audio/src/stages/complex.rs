//! The numbers that a Fourier transform works on.

use core::ops::{Add, Sub};

use crate::const_math::round;

/// `f32`, or an integer that stands for a fraction from -1 to 1. Sums of integers wrap.
pub trait Sample: Copy + Default {
    /// The sample nearest to a sine or a cosine.
    fn from_unit(value: f64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, unit: Self) -> Self;
    /// `a[0] × b[0] + a[1] × b[1]`, rounded once.
    fn sum_of_products(a: [Self; 2], b: [Self; 2]) -> Self;
    /// `a[0] × b[0] - a[1] × b[1]`, rounded once.
    fn difference_of_products(a: [Self; 2], b: [Self; 2]) -> Self;
    /// Half of `self + other`.
    fn half_sum(self, other: Self) -> Self;
    /// Half of `self - other`.
    fn half_difference(self, other: Self) -> Self;
    /// Divides an integer, so that a sum of `terms` such stays in range. A float needs no room.
    fn make_room(self, terms: u8) -> Self;
    /// Divides a float by the length of a transform. An integer was divided along the way.
    fn normalize(self, len: usize) -> Self;

    #[inline(always)]
    fn negated(self) -> Self {
        Self::default().minus(self)
    }
}

/// Products are taken in `$wide`, and the sums that are halved in `i32`.
macro_rules! fixed_point {
    ($narrow:ty, $wide:ty) => {
        impl Sample for $narrow {
            fn from_unit(value: f64) -> Self {
                round(f64::from(Self::MAX) * value) as Self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn times(self, unit: Self) -> Self {
                Self::sum_of_products([self, 0], [unit, 0])
            }

            #[inline(always)]
            fn sum_of_products(a: [Self; 2], b: [Self; 2]) -> Self {
                let first = a[0] as $wide * b[0] as $wide + (1 << (Self::BITS - 2));
                (first.wrapping_add(a[1] as $wide * b[1] as $wide) >> (Self::BITS - 1)) as Self
            }

            #[inline(always)]
            fn difference_of_products(a: [Self; 2], b: [Self; 2]) -> Self {
                let first = a[0] as $wide * b[0] as $wide + (1 << (Self::BITS - 2));
                (first.wrapping_sub(a[1] as $wide * b[1] as $wide) >> (Self::BITS - 1)) as Self
            }

            #[inline(always)]
            fn half_sum(self, other: Self) -> Self {
                (i32::from(self).wrapping_add(other.into()) >> 1) as Self
            }

            #[inline(always)]
            fn half_difference(self, other: Self) -> Self {
                (i32::from(self).wrapping_sub(other.into()) >> 1) as Self
            }

            #[inline(always)]
            fn make_room(self, terms: u8) -> Self {
                self.times(Self::MAX / Self::from(terms.max(1)))
            }

            #[inline(always)]
            fn normalize(self, _: usize) -> Self {
                self
            }
        }
    };
}

fixed_point!(i16, i32);
fixed_point!(i32, i64);

impl Sample for f32 {
    fn from_unit(value: f64) -> Self {
        value as Self
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        self - other
    }

    #[inline(always)]
    fn times(self, unit: Self) -> Self {
        self * unit
    }

    #[inline(always)]
    fn sum_of_products(a: [Self; 2], b: [Self; 2]) -> Self {
        a[0] * b[0] + a[1] * b[1]
    }

    #[inline(always)]
    fn difference_of_products(a: [Self; 2], b: [Self; 2]) -> Self {
        a[0] * b[0] - a[1] * b[1]
    }

    #[inline(always)]
    fn half_sum(self, other: Self) -> Self {
        (self + other) * 0.5
    }

    #[inline(always)]
    fn half_difference(self, other: Self) -> Self {
        (self - other) * 0.5
    }

    #[inline(always)]
    fn make_room(self, _: u8) -> Self {
        self
    }

    #[inline(always)]
    fn normalize(self, len: usize) -> Self {
        self / len as Self
    }
}

/// A complex number. Buffers hold it as `[re, im]`.
#[derive(Clone, Copy, Debug)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

impl<T: Sample> Complex<T> {
    #[inline(always)]
    pub(super) fn map(self, f: impl Fn(T) -> T) -> Self {
        Self { re: f(self.re), im: f(self.im) }
    }

    #[inline(always)]
    pub(super) fn make_room(self, terms: u8) -> Self {
        Self { re: self.re.make_room(terms), im: self.im.make_room(terms) }
    }

    #[inline(always)]
    pub(super) fn conjugate(self) -> Self {
        Self { re: self.re, im: self.im.negated() }
    }

    /// The product with i.
    #[inline(always)]
    pub(super) fn quarter_turn(self) -> Self {
        Self { re: self.im.negated(), im: self.re }
    }

    /// The product with a number on the unit circle.
    #[inline(always)]
    pub(super) fn rotate(self, by: Self) -> Self {
        Self {
            re: T::difference_of_products([self.re, self.im], [by.re, by.im]),
            im: T::sum_of_products([self.re, self.im], [by.im, by.re]),
        }
    }
}

impl<T: Sample> Add for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self { re: self.re.plus(other.re), im: self.im.plus(other.im) }
    }
}

impl<T: Sample> Sub for Complex<T> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self { re: self.re.minus(other.re), im: self.im.minus(other.im) }
    }
}

impl<T> From<[T; 2]> for Complex<T> {
    #[inline(always)]
    fn from([re, im]: [T; 2]) -> Self {
        Self { re, im }
    }
}

impl<T> From<Complex<T>> for [T; 2] {
    #[inline(always)]
    fn from(Complex { re, im }: Complex<T>) -> Self {
        [re, im]
    }
}
