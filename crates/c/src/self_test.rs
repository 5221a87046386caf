//! Checking the backend on the firmware's own board.

use core::ffi::{c_char, c_void};

use arenite::kernels::{SelfTest, SelfTestError};

use crate::linked::Kernels;
use crate::pointers::{extent, require_apart, slice_mut, store};
use crate::status::{ARENITE_FAILED, ARENITE_MEMORY, ARENITE_OK, Checked, Misuse, arenite_status};

/// The layers of `arenite_self_test`.
pub const ARENITE_SELF_TEST_LAYERS: usize = 23;
/// The memory that does for each.
pub const ARENITE_SELF_TEST_BYTES: usize = 32768;

const _: () = assert!(ARENITE_SELF_TEST_LAYERS == SelfTest::all().len());
const _: () = assert!(ARENITE_SELF_TEST_BYTES == SelfTest::MEMORY);

/// Reads a counter, such as of cycles. It may wrap.
pub type arenite_clock = Option<unsafe extern "C" fn() -> u32>;

/// What one layer of the self-test gave.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_self_test_result {
    /// A few words for the layer.
    pub name: [c_char; 48],
    /// How far the clock moved on this library's backend, if the layer passed.
    pub cycles: u32,
    /// The same on the reference kernels.
    pub reference_cycles: u32,
    /// Whether the outputs differ. If so, the next three say where first.
    pub differs: bool,
    /// The backend's byte.
    pub got: u8,
    /// The reference's.
    pub expected: u8,
    /// Its position in the output.
    pub offset: usize,
}

/// Runs a built-in `layer` on this library's backend and on the reference kernels, in `memory`. It is
/// `ARENITE_FAILED` unless they agree, and `ARENITE_STATE` in a library that is built without
/// `ARENITE_SELF_TEST`. `clock` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_self_test(
    layer: usize,
    memory: *mut c_void,
    bytes: usize,
    clock: arenite_clock,
    result: *mut arenite_self_test_result,
) -> arenite_status {
    let run = || -> Checked<arenite_status> {
        // A second caller of every kernel would change how they are compiled for all firmware.
        if !cfg!(feature = "self-test") {
            return Err(Misuse::NoSelfTest);
        }
        let layer = SelfTest::all().get(layer).ok_or(Misuse::NoSuchItem)?;
        require_apart(&extent(memory.cast::<u8>(), bytes)?, &[extent(result, 1)?])?;
        // SAFETY: the header's contract.
        let memory = unsafe { slice_mut(memory.cast(), bytes) }?;
        // SAFETY: as above.
        let outcome =
            layer.run(&Kernels, memory, &mut || clock.map_or(0, |read| unsafe { read() }));
        let mut found = arenite_self_test_result {
            name: [0; _],
            cycles: outcome.map_or(0, |timing| timing.backend),
            reference_cycles: outcome.map_or(0, |timing| timing.reference),
            differs: false,
            got: 0,
            expected: 0,
            offset: 0,
        };
        let [name @ .., _] = &mut found.name;
        name.iter_mut().zip(layer.name().bytes()).for_each(|(to, from)| *to = from as c_char);
        if let Err(SelfTestError::Differs { offset, got, expected, .. }) = outcome {
            found = arenite_self_test_result { differs: true, got, expected, offset, ..found };
        }
        // SAFETY: as above.
        unsafe { store(result, found) }?;
        Ok(match outcome {
            Ok(_) => ARENITE_OK,
            Err(SelfTestError::TooSmall { .. }) => ARENITE_MEMORY,
            Err(_) => ARENITE_FAILED,
        })
    };
    run().unwrap_or_else(Misuse::status)
}
