//! The header is the promise to C. `ARENITE_BLESS=1` writes it again.

use std::{env, fs, path::Path};

#[test]
fn the_header_is_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let path = root.join("include/arenite.h");
    if env::var_os("ARENITE_BLESS").is_some() {
        fs::write(&path, &generated).unwrap();
    }
    assert_eq!(
        String::from_utf8(generated).unwrap(),
        fs::read_to_string(path).unwrap().replace("\r\n", "\n")
    );
}
