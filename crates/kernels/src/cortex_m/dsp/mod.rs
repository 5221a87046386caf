//! The DSP extension: two 16-bit products in one instruction, on the core registers.
//!
//! Single loads may be unaligned. Multiple ones may not, and touch only scratch and the stack.

use super::profiles;
use super::routines::{calls, routines};
use crate::Packing;
use crate::mcu::operands::{Addition, Dots, Lines, Scaling, Strip, Tile};
use crate::mcu::profile::{GROUP, Profile, wide_bytes};
use crate::mcu::{Core, LineLoops};

pub(super) struct Dsp;

/// The text of a routine that finishes sums.
macro_rules! finishing {
    ($file:literal) => {
        concat!(
            include_str!("finish.s"),
            include_str!($file),
            ".purgem finish\n.purgem finish_large"
        )
    };
}

routines! {
    fn copy(lines: &Lines<'_> = "r0") { include_str!("copy.s") }
    fn raise(lines: &Lines<'_> = "r0") { ".set .Lbytes, 1", include_str!("raise.s") }
    fn wide_raise(lines: &Lines<'_> = "r0") { ".set .Lbytes, 2", include_str!("raise.s") }
    fn sum(lines: &Lines<'_> = "r0") { ".set .Lbytes, 1", include_str!("sum.s") }
    fn wide_sum(lines: &Lines<'_> = "r0") { ".set .Lbytes, 2", include_str!("sum.s") }
    fn dots(dots: *const () = "r0") { ".set .Lbytes, 1", include_str!("dots.s") }
    fn wide_dots(dots: *const () = "r0") { ".set .Lbytes, 2", include_str!("dots.s") }
    fn rescale(scaling: &Scaling<'_> = "r0", sums: *const i32 = "r1", count: usize = "r2", output: *mut u8 = "r3", first: usize = "r12") {
        finishing!("rescale.s")
    }
    fn project(tile: &mut Tile<'_> = "r0", wide: *mut u32 = "r1", group: usize = "r2") { finishing!("project.s") }
    fn paired(tile: &mut Tile<'_> = "r0", wide: *mut u32 = "r1") { include_str!("paired.s") }
    fn depthwise(strip: &Strip<'_> = "r0") { finishing!("depthwise.s") }
    fn wide_depthwise(strip: &Strip<'_> = "r0") { include_str!("wide_depthwise.s") }
    fn add(addition: &Addition = "r0") { ".set .Lbytes, 1", include_str!("add.s") }
    fn wide_add(addition: &Addition = "r0") { ".set .Lbytes, 2", include_str!("add.s") }
}

impl LineLoops for Dsp {
    calls! { lines }
}

impl Core for Dsp {
    const PROFILE: Profile = profiles::DSP;
    const PACKING: Option<Packing> = Some(Packing::Paired);

    calls! { fuses: false }

    #[inline(always)]
    unsafe fn project(tile: &mut Tile<'_>, wide: &mut [u32]) {
        // The depth is at least four, and a pixel takes two words for each four.
        let group = (wide.len() / 2 / ((tile.depth.wrapping_sub(1) >> 2) + 1)).min(GROUP);
        if tile.pixels.min(group) >= 2 {
            // SAFETY: the caller vouches for the tile, and a group fits `wide`.
            unsafe { project(tile, wide.as_mut_ptr(), group) }
        }
    }

    #[inline(always)]
    unsafe fn project_packed(tile: &mut Tile<'_>, wide: &mut [u32]) {
        let has_room = size_of_val(wide) / 2 >= wide_bytes(tile.depth);
        // SAFETY: the caller vouches for the tile, and two pixels fit `wide`.
        unsafe { paired(tile, if has_room { wide.as_mut_ptr() } else { core::ptr::null_mut() }) }
    }
}
