//! The loops in `asm/`, which the build script assembles.
//!
//! # Safety
//! For each, the operands are as their types say, and every pointer reaches all that the counts and
//! steps imply. `plain.rs` says in Rust what each does.

use super::operands::{Addition, Dots, Lanes, Projection, Record, Vector, Windows};
use crate::mcu::operands::Lines;

macro_rules! routines {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        unsafe extern "C" {$(
            #[link_name = concat!("arenite_esp32s3_", stringify!($name))]
            pub(super) fn $name($($argument: $type),*) $(-> $result)?;
        )*}
    };
}

routines! {
    fn project(projection: &mut Projection<'_>);
    fn accumulate(windows: &Windows);
    fn finish(lanes: &mut Lanes<'_>);
    fn dots(dots: &Dots);
    fn add(addition: &Addition) -> usize;
    fn copy(lines: &Lines<'_>);
    fn raise(lines: &Lines<'_>);
    fn fill(vectors: *mut Vector, count: usize, value: &u8);
    fn total(first: *const Vector, step: usize, count: usize, record: &mut Record);
    fn look_up(table: &[u8; 256], groups: *mut [u8; 4], count: usize);
}
