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
    let mut kernels = BTreeSet::new();
    let features =
        arenite::internals::program_contents(model, |kernel| _ = kernels.insert(kernel))?;
    let kernels = Vec::from_iter(kernels);
    Some(format!(
        "arenite::operator_set!(\n/// Only what this one prepared file runs.\n\
         pub {name} = @Program {{ kernels: &{kernels:?}, features: {features} }});\n"
    ))
}

pub(crate) fn module(file: &Path, needs: &Needs, operators: &str) -> io::Result<String> {
    let file = file
        .to_str()
        .ok_or(io::Error::new(io::ErrorKind::InvalidFilename, "the path is not Unicode"))?;
    let sizes: Vec<_> =
        (0..needs.memories()).map(|memory| needs.memory(Tier::new(memory as u8))).collect();
    Ok(format!(
        "/// The prepared model.\n\
         pub static MODEL: &[u8] = arenite::include_model!({file:?});\n\
         /// The bytes that it needs in all memories together.\n\
         pub const ARENA_BYTES: usize = {};\n\
         /// The bytes that it needs in each memory.\n\
         pub const MEMORY_BYTES: [usize; {}] = {sizes:?};\n\
         {operators}",
        needs.total(),
        sizes.len(),
    ))
}
