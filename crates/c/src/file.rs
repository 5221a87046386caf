//! What a file says before it is loaded.

use core::ffi::{CStr, c_char, c_void};

use arenite::model::{Subgraph, Vector};
use arenite::{Model, internals};

use crate::pointers::{extent, slice, store};
use crate::status::{Misuse, arenite_status, status_of};
use crate::tensor::arenite_tensor;

/// Stores the length of a file of which only the start is known. This trusts the file, and reads
/// wherever a damaged one points: give the length of one that comes from outside the firmware.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_file_bytes(
    file: *const c_void,
    bytes: *mut usize,
) -> arenite_status {
    let file = file.cast::<u8>();
    // SAFETY: the header's contract, by which the file is whole.
    status_of(|| unsafe {
        extent(file, 1)?;
        let length = Model::length(&|at| file.add(at).read());
        // A prepared file's checksum also covers whatever followed its original's last table.
        let prepared = Model::new(slice(file, length)?).ok().and_then(internals::prepared_length);
        Ok(store(bytes, prepared.unwrap_or(0).max(length))?)
    })
}

/// Stores the numbers of a file's inputs and outputs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_file_counts(
    file: *const c_void,
    file_bytes: usize,
    inputs: *mut usize,
    outputs: *mut usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let main = Model::new(slice(file.cast(), file_bytes)?)?.main();
        store(inputs, main.inputs().len())?;
        Ok(store(outputs, main.outputs().len())?)
    })
}

/// # Safety
/// The header's contract.
unsafe fn describe<'a>(
    file: *const c_void,
    file_bytes: usize,
    list: fn(&Subgraph<'a>) -> Vector<'a, i32>,
    index: usize,
    info: *mut arenite_tensor,
) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let main = Model::new(slice(file.cast(), file_bytes)?)?.main();
        let tensor = list(&main).get(index).and_then(|tensor| main.tensor(tensor as usize));
        Ok(store(info, tensor.ok_or(Misuse::NoSuchItem)?.into())?)
    })
}

/// Describes an input of a file. Only loading settles its `row_bytes` and `streams`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_file_input(
    file: *const c_void,
    file_bytes: usize,
    index: usize,
    info: *mut arenite_tensor,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe { describe(file, file_bytes, Subgraph::inputs, index, info) }
}

/// Describes an output of a file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_file_output(
    file: *const c_void,
    file_bytes: usize,
    index: usize,
    info: *mut arenite_tensor,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe { describe(file, file_bytes, Subgraph::outputs, index, info) }
}

/// The name of the operator with this number in the `.tflite` schema, such as `CONV_2D`, or an empty
/// text.
#[unsafe(no_mangle)]
pub extern "C" fn arenite_builtin_name(builtin: i32) -> *const c_char {
    const NAMES: &[&CStr] = &include!(concat!(env!("OUT_DIR"), "/names.rs"));
    NAMES.get(builtin as usize).unwrap_or(&c"").as_ptr()
}
