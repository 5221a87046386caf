//! No crate of the repository has modules that import each other in a circle.
//!
//! A file depends on the file that defines an item that it names, in a `use` line or in a path.
//! Re-exports are followed to the definition. `mod` lines, `pub use` lines and test code are not
//! dependencies. A circle is sought between files, and between sibling module trees.
//!
//! Run it with `cargo test -p xtask circles`. Cargo first builds `xtask`, and so the whole library,
//! but the test reads the sources only when it runs. To check an edit without that build, run again
//! the program that Cargo names: `target/debug/deps/circles-HASH`.

mod cases;
mod graph;
mod mentions;
mod modules;
mod resolve;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use walkdir::WalkDir;

use crate::modules::Crate;

#[test]
fn no_crate_has_circles() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let roots = crate_roots(repository);
    for root in ["crates/interpreter/src/lib.rs", "firmware/runner/src/main.rs"] {
        assert!(roots.contains(Path::new(root)), "{root} is not among {roots:?}");
    }
    let read = |file: &Path| fs::read_to_string(repository.join(file)).ok();
    let circles = roots.iter().flat_map(|root| graph::circles(&Crate::parse(root, &read)));
    let circles: Vec<_> = circles.map(|circle| circle.to_string()).collect();
    assert!(circles.is_empty(), "{} import circles\n\n{}", circles.len(), circles.join("\n"));
}

/// The root file of every Cargo target, from the top of the repository.
fn crate_roots(repository: &Path) -> BTreeSet<PathBuf> {
    let files = WalkDir::new(repository).into_iter();
    let files =
        files.filter_entry(|entry| !matches!(entry.file_name().to_str(), Some("target" | ".git")));
    let manifests = files.map(Result::unwrap).filter(|file| file.file_name() == "Cargo.toml");
    let mut roots = BTreeSet::new();
    for manifest in manifests {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]);
        let output = cargo.arg(manifest.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
        for package in metadata["packages"].as_array().unwrap() {
            for target in package["targets"].as_array().unwrap() {
                let root = Path::new(target["src_path"].as_str().unwrap());
                roots.insert(root.strip_prefix(repository).unwrap().to_owned());
            }
        }
    }
    roots
}
