//! Where results are printed.

use std::io::{self, Write};
use std::path::PathBuf;

use arenite_host::files;

/// Standard output, unless one of these files is written to it. Then it is standard error.
pub(crate) fn beside<'a>(files: impl IntoIterator<Item = &'a PathBuf>) -> Box<dyn Write> {
    if files.into_iter().any(|path| files::is_standard_output(path)) {
        Box::new(io::stderr())
    } else {
        Box::new(io::stdout())
    }
}
