//! The two cores on a host, where their loops are plain Rust.

use super::profiles;
use crate::Packing;
use crate::mcu::plain::Plain;
use crate::mcu::profile::Profile;

pub(super) struct Dsp;

impl Plain for Dsp {
    const CHIP: Profile = profiles::DSP;
    const PACKING: Option<Packing> = Some(Packing::Paired);
}

pub(super) struct Mve;

impl Plain for Mve {
    const CHIP: Profile = profiles::MVE;
}
