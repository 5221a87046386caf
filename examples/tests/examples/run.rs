//! Runs every example in `src/bin`.

use std::env::consts::EXE_EXTENSION;
use std::path::Path;
use std::process::Command;

#[test]
fn every_example_succeeds() {
    let built = Path::new(env!("CARGO_BIN_EXE_arena_alone"));
    for source in Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bin").read_dir().unwrap() {
        let program = built.with_file_name(source.unwrap().file_name());
        let output = Command::new(program.with_extension(EXE_EXTENSION)).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{}: {errors}", program.display());
    }
}
