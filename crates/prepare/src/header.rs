//! A prepared model as a header for C and C++.

use arenite::{Model, Needs};

use crate::source;

pub(crate) fn write(name: &str, file: &[u8], needs: &Needs, backend: &str) -> String {
    let lower = identifier(name);
    let upper = lower.to_ascii_uppercase();
    let memories: String = (source::memory_bytes(needs).iter().enumerate())
        .map(|(memory, bytes)| format!("#define {upper}_MEMORY_{memory}_BYTES {bytes}\n"))
        .collect();
    let (kernels, features) = Model::new(file).ok().and_then(source::exact_set).unwrap_or_default();
    let kernels: String = kernels.iter().map(|kernel| format!(" {kernel}")).collect();
    let backend = backend.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    let (file_bytes, arena_bytes) = (file.len(), needs.total());
    let elements = source::elements(file, "    ");
    format!(
        r#"// A model for arenite_load_prepared, from `arenite prepare`. Each source file that uses the array
// has its own copy.
#ifndef {upper}_ARENITE_H
#define {upper}_ARENITE_H

#include <stdint.h>

// The bytes that it needs in all memories together, and in each.
#define {upper}_ARENA_BYTES {arena_bytes}
{memories}
// List this header in CMake's ARENITE_MODELS to link this backend, and only what this file runs.
#define {upper}_BACKEND "{backend}"
#define {upper}_OPERATORS "features {features}, kernels{kernels}"

#define {upper}_FILE_BYTES {file_bytes}
#ifdef __cplusplus
alignas(16)
#else
_Alignas(16)
#endif
static const uint8_t {lower}_file[{upper}_FILE_BYTES] = {{
{elements}}};

#endif
"#
    )
}

/// One that starts with a letter, since C reserves those that start with an underscore.
fn identifier(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("model_{name}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_an_identifier() {
        assert_eq!(identifier("kws"), "kws");
        assert_eq!(identifier("3 größen*/\n"), "model_3_gr__en___");
        assert_eq!(identifier(""), "model_");
    }
}
