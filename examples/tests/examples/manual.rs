//! No Rust block of the manual escapes the compiler, and no link of it is broken.

use std::fs;
use std::path::{Path, PathBuf};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn pages() -> impl Iterator<Item = String> {
    let names = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let pages = names.map(|name| format!("docs/{}", name.display()));
    pages.filter(|page| page.ends_with(".md")).chain(["README.md".into()])
}

#[test]
fn every_page_with_rust_is_a_doctest() {
    for page in pages() {
        let text = fs::read_to_string(root().join(&page)).unwrap();
        for fence in text.lines().filter(|line| line.starts_with("```rust")) {
            assert!(!fence.contains("ignore"), "{page} has a block that is not compiled");
            let listed = include_str!("../../src/lib.rs").contains(&format!("{page:?}"));
            assert!(listed, "add {page} to the module `manual` in examples/src/lib.rs");
        }
    }
}

/// The anchor that a Markdown heading gets on the web.
fn anchor(heading: &str) -> String {
    let kept = heading.trim().chars().filter(|c| c.is_alphanumeric() || " -_".contains(*c));
    kept.collect::<String>().to_lowercase().replace(' ', "-")
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for page in pages() {
        let path = root().join(&page);
        let text = fs::read_to_string(&path).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{page} links to the missing {link}");
            if !wanted.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let headings = text.lines().filter(|line| line.starts_with('#'));
                let mut anchors = headings.map(|line| anchor(line.trim_start_matches('#')));
                assert!(
                    anchors.any(|anchor| anchor == wanted),
                    "{page} links to the missing {link}"
                );
            }
        }
    }
}
