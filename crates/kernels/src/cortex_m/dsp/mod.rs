//! The DSP extension: two 16-bit products in one instruction, on the core registers.
//!
//! Single loads may be unaligned. Multiple ones may not, and touch only scratch and the stack.

use super::profiles;
use super::routines::{calls, routines};
use crate::mcu::Core;
use crate::mcu::operands::{Addition, Dots, Lines, Scaling, Strip, Tile};
use crate::mcu::profile::{Profile, TILE, wide_bytes};

pub(super) struct Dsp;

/// The text of a routine that finishes sums.
macro_rules! finishing {
    ($settings:literal, $file:literal) => {
        concat!(
            $settings,
            "\n",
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
        finishing!("", "rescale.s")
    }
    fn project_ones(tile: &Tile<'_> = "r0", wide: *mut u32 = "r1") { finishing!(".set .Lpixels, 1", "project.s") }
    fn project_pairs(tile: &Tile<'_> = "r0", wide: *mut u32 = "r1") { finishing!(".set .Lpixels, 2", "project.s") }
    fn project_fours(tile: &Tile<'_> = "r0", wide: *mut u32 = "r1") { finishing!(".set .Lpixels, 4", "project.s") }
    fn depthwise(strip: &Strip<'_> = "r0") { finishing!("", "depthwise.s") }
    fn wide_depthwise(strip: &Strip<'_> = "r0") { include_str!("wide_depthwise.s") }
    fn add(addition: &Addition = "r0") { ".set .Lbytes, 1", include_str!("add.s") }
    fn wide_add(addition: &Addition = "r0") { ".set .Lbytes, 2", include_str!("add.s") }
}

impl Core for Dsp {
    const PROFILE: Profile = profiles::DSP;

    calls! {}

    #[inline(never)]
    unsafe fn project(tile: &mut Tile<'_>, wide: &mut [u32]) {
        let fitting = size_of_val(wide) / wide_bytes(tile.depth).max(1);
        loop {
            let (group, routine): (_, unsafe fn(&Tile<'_>, *mut u32)) =
                match fitting.min(tile.pixels) {
                    TILE.. => (TILE, project_fours),
                    2.. => (2, project_pairs),
                    _ => return,
                };
            let rest = tile.pixels & (group - 1);
            tile.pixels -= rest;
            // SAFETY: they are whole groups of the tile's pixels, and one group fits `wide`.
            unsafe { routine(tile, wide.as_mut_ptr()) };
            tile.pass(tile.pixels);
            tile.pixels = rest;
        }
    }

    #[inline(always)]
    unsafe fn project_singly(tile: &mut Tile<'_>, wide: &mut [u32]) {
        if size_of_val(wide) >= wide_bytes(tile.depth) {
            // SAFETY: the caller vouches for the tile, and one pixel fits `wide`.
            unsafe { project_ones(tile, wide.as_mut_ptr()) };
            tile.pixels = 0;
        }
    }
}
