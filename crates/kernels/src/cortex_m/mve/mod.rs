//! Helium: sixteen 8-bit products in one instruction, and loops that mask their own tails.
//!
//! Words from the model are loaded as bytes, since only loads of bytes may be unaligned.

use super::profiles;
use super::routines::{calls, routines};
use crate::mcu::operands::{Addition, Dots, Lines, Scaling, Strip, Tile};
use crate::mcu::profile::Profile;
use crate::mcu::{Core, LineLoops};

pub(super) struct Mve;

/// The longest row that is inverted on the stack.
const INVERTED: usize = 256;

/// The text of a routine that finishes sums, and has all vector registers.
macro_rules! finishing {
    ($file:literal) => {
        concat!(
            "vpush {d8-d15}\n",
            include_str!("finish.s"),
            include_str!($file),
            ".purgem split\n.purgem finish\nvpop {d8-d15}"
        )
    };
}

routines! {
    fn greatest(bytes: *const u8 = "r0", len: usize = "r1", result: &mut i32 = "r3") {
        "movs r2, #0",
        "wlstp.8 lr, r1, 3f",
        "2: vldrb.8 q0, [r0], #16",
        "vmaxv.s8 r2, q0",
        "letp lr, 2b",
        "3: str r2, [r3]",
    }
    fn total(bytes: *const u8 = "r0", len: usize = "r1", result: &mut i32 = "r3") {
        "movs r2, #0",
        "wlstp.8 lr, r1, 3f",
        "2: vldrb.8 q0, [r0], #16",
        "vaddva.s8 r2, q0",
        "letp lr, 2b",
        "3: str r2, [r3]",
    }
    fn fill(bytes: *mut u8 = "r0", len: usize = "r1", value: u32 = "r2") {
        "vdup.8 q0, r2",
        "wlstp.8 lr, r1, 3f",
        "2: vstrb.8 q0, [r0], #16",
        "letp lr, 2b",
        "3:",
    }
    fn copy(lines: &Lines<'_> = "r0") { ".set .Lraises, 0", include_str!("lines.s") }
    fn raise(lines: &Lines<'_> = "r0") { ".set .Lraises, 1", include_str!("lines.s") }
    fn wide_raise(lines: &Lines<'_> = "r0") { ".set .Lraises, 2", include_str!("lines.s") }
    fn sum(lines: &Lines<'_> = "r0") { ".set .Lbytes, 1", include_str!("sum.s") }
    fn wide_sum(lines: &Lines<'_> = "r0") { ".set .Lbytes, 2", include_str!("sum.s") }
    fn dots(dots: *const () = "r0") { ".set .Lbytes, 1", include_str!("dots.s") }
    fn wide_dots(dots: *const () = "r0") { ".set .Lbytes, 2", include_str!("dots.s") }
    fn rescale(scaling: &Scaling<'_> = "r0", sums: *const i32 = "r1", count: usize = "r2", output: *mut u8 = "r3", first: usize = "r12") {
        finishing!("rescale.s")
    }
    fn project(tile: &Tile<'_> = "r0") { finishing!("project.s") }
    fn project_row(tile: &Tile<'_> = "r0") { finishing!("project_row.s") }
    fn depthwise(strip: &Strip<'_> = "r0") { finishing!("depthwise.s") }
    fn wide_depthwise(strip: &Strip<'_> = "r0") { include_str!("wide_depthwise.s") }
    fn add(addition: &Addition = "r0") { ".set .Lbytes, 1", include_str!("add.s") }
    fn wide_add(addition: &Addition = "r0") { ".set .Lbytes, 2", include_str!("add.s") }
}

impl LineLoops for Mve {
    #[inline(always)]
    fn fill(bytes: &mut [u8], value: u8) {
        // SAFETY: it writes the slice.
        unsafe { fill(bytes.as_mut_ptr(), bytes.len(), value.into()) }
    }

    calls! { lines }
}

impl Core for Mve {
    const PROFILE: Profile = profiles::MVE;

    #[inline(always)]
    fn has_short_loops_for(shifts: &[u8]) -> bool {
        let mut leftmost = 0;
        // SAFETY: it reads the slice.
        unsafe { greatest(shifts.as_ptr(), shifts.len(), &mut leftmost) };
        leftmost == 0
    }

    #[inline(always)]
    fn total(bytes: &[u8]) -> i32 {
        let mut sum = 0;
        // SAFETY: it reads the slice.
        unsafe { total(bytes.as_ptr(), bytes.len(), &mut sum) };
        sum
    }

    calls! { fuses: true }

    #[inline(always)]
    unsafe fn project(tile: &mut Tile<'_>, _: &mut [u32]) {
        let takes_offset = tile.offset != 128 || tile.depth <= INVERTED;
        // SAFETY: the caller vouches for the tile, and a row has biases.
        unsafe {
            let is_biased = tile.scaling.assume_init_ref().bias_step != 0;
            let is_row = tile.pixels == 1 && takes_offset && is_biased;
            match tile.channels {
                channels @ 4.. if is_row && channels.is_multiple_of(4) => project_row(tile),
                4.. if is_row => project_uneven_row(tile),
                _ => project(tile),
            }
        }
        tile.pixels = 0;
    }
}

/// Computes one pixel: its channels in fours, and then the one to three that are left.
///
/// # Safety
/// The tile is as its type says, and has biases and more than four channels.
#[inline(never)]
unsafe fn project_uneven_row(tile: &mut Tile<'_>) {
    let (channels, weights, whole) = (tile.channels, tile.weights, tile.channels & !3);
    tile.channels = whole;
    // SAFETY: these are the first of the tile's channels.
    unsafe { project_row(tile) };
    (tile.channels, tile.weights) = (channels - whole, weights.wrapping_add(whole * tile.depth));
    tile.output = tile.output.wrapping_add(whole);
    // SAFETY: these are the others.
    unsafe {
        tile.scaling.assume_init_mut().skip(whole);
        project(tile);
        tile.scaling.assume_init_mut().skip(whole.wrapping_neg());
    }
    (tile.channels, tile.weights) = (channels, weights);
}
