//! Rust source for firmware.

use std::{collections::BTreeSet, io, path::Path};

use arenite::{Model, Needs, Tier};

/// A declaration of the smallest [`OperatorSet`](arenite::OperatorSet) that runs `model`, as a type
/// called `name`, which must be an identifier.
pub fn operator_set_source(model: Model<'_>, name: &str) -> String {
    let entries = model
        .operator_types()
        .filter_map(|(builtin, element)| Some(format!("    {}: {element:?},\n", builtin.name()?)));
    let lines: String = entries.collect::<BTreeSet<_>>().into_iter().collect();
    format!(
        "arenite::operator_set!(\n/// The operators that the model uses.\npub {name} = [\n{lines}]);\n"
    )
}

/// The same for only what the program of a prepared model runs. `None` if it is not prepared.
pub fn exact_set_source(model: Model<'_>, name: &str) -> Option<String> {
    let (kernels, features) = exact_set(model)?;
    Some(format!(
        "arenite::operator_set!(\n/// Only what this one prepared file runs.\n\
         pub {name} = @Program {{ kernels: &{kernels:?}, features: {features} }});\n"
    ))
}

/// The numbers of a prepared model's kernels, and the bits of the executor's parts that it uses.
pub(crate) fn exact_set(model: Model<'_>) -> Option<(Vec<u8>, u8)> {
    let mut kernels = BTreeSet::new();
    let features =
        arenite::internals::program_contents(model, |kernel| _ = kernels.insert(kernel))?;
    Some((Vec::from_iter(kernels), features))
}

/// An expression for the bytes of a file.
pub(crate) fn include(file: &Path) -> io::Result<String> {
    let file = file
        .to_str()
        .ok_or(io::Error::new(io::ErrorKind::InvalidFilename, "the path is not Unicode"))?;
    Ok(format!("arenite::include_model!({file:?})"))
}

/// An expression for some bytes, on a 16-byte boundary.
pub(crate) fn array(bytes: &[u8]) -> String {
    format!(
        "{{\n    #[repr(C, align(16))]\n    struct Aligned([u8; {}]);\n    \
         static FILE: Aligned = Aligned([\n{}    ]);\n    &FILE.0\n}}",
        bytes.len(),
        elements(bytes, "        "),
    )
}

/// Lines of numbers, which are the same in C and in Rust.
pub(crate) fn elements(bytes: &[u8], indent: &str) -> String {
    let line = |bytes: &[u8]| {
        let numbers: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x},")).collect();
        format!("{indent}{}\n", numbers.join(" "))
    };
    bytes.chunks(16).map(line).collect()
}

pub(crate) fn memory_bytes(needs: &Needs) -> Vec<usize> {
    (0..needs.memories()).map(|memory| needs.memory(Tier::new(memory as u8))).collect()
}

pub(crate) fn module(model: &str, needs: &Needs, operators: &str) -> String {
    let sizes = memory_bytes(needs);
    format!(
        "/// The prepared model.\n\
         pub static MODEL: &[u8] = {model};\n\
         /// The bytes that it needs in all memories together.\n\
         pub const ARENA_BYTES: usize = {};\n\
         /// The bytes that it needs in each memory.\n\
         pub const MEMORY_BYTES: [usize; {}] = {sizes:?};\n\
         {operators}",
        needs.total(),
        sizes.len(),
    )
}
