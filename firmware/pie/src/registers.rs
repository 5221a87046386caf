//! The state that the instructions work on.

use core::ops::{Index, IndexMut};

/// A vector register. Lane 0 has the lowest address.
#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub(crate) struct Vector(pub [i8; 16]);

impl Vector {
    #[inline(always)]
    pub(crate) fn half(&self, lane: usize) -> i16 {
        i16::from_le_bytes([self.0[2 * lane] as u8, self.0[2 * lane + 1] as u8])
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, lane: usize, bytes: &[u8]) {
        self.0[lane * bytes.len()..][..bytes.len()].copy_from_slice(bytemuck::cast_slice(bytes));
    }
}

/// `call.s` fills the first two fields, and takes them back.
#[repr(C)]
pub(crate) struct Core {
    pub a: [u32; 16],
    pub sar: u32,
    pub sar_byte: usize,
    pub q: [Vector; 8],
    /// It has 40 bits.
    pub accx: i64,
    /// Eight lanes of 40 bits, the low half first. Products of bytes take each as two of 20.
    pub qacc: [i64; 8],
}

/// The number of a vector register, as an operand.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Q(usize);

/// The number of a general register.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct A(usize);

macro_rules! index {
    ($($operand:ty: $field:ident of $register:ty),*) => {$(
        impl Index<$operand> for Core {
            type Output = $register;

            #[inline(always)]
            fn index(&self, operand: $operand) -> &$register {
                &self.$field[operand.0]
            }
        }

        impl IndexMut<$operand> for Core {
            #[inline(always)]
            fn index_mut(&mut self, operand: $operand) -> &mut $register {
                &mut self.$field[operand.0]
            }
        }
    )*};
}

index!(Q: q of Vector, A: a of u32);
