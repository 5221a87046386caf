//! No Rust block of the manual escapes the compiler.

use std::fs;
use std::path::Path;

#[test]
fn every_page_with_rust_is_a_doctest() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    let names = fs::read_dir(&docs).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.display()));
    for page in pages.filter(|page| page.ends_with(".md")).chain(["README.md".into()]) {
        let text = fs::read_to_string(docs.join("..").join(&page)).unwrap();
        for fence in text.lines().filter(|line| line.starts_with("```rust")) {
            assert!(!fence.contains("ignore"), "{page} has a block that is not compiled");
            let listed = include_str!("../../src/lib.rs").contains(&format!("{page:?}"));
            assert!(listed, "add {page} to the module `manual` in examples/src/lib.rs");
        }
    }
}
