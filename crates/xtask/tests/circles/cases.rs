//! Small crates whose circles are known.

use std::path::Path;

use crate::graph::circles;
use crate::modules::Crate;

/// The report for a crate whose root is `lib.rs`.
fn report(files: &[(&str, &str)]) -> String {
    let read = |path: &Path| {
        files.iter().find(|(name, _)| Path::new(name) == path).map(|(_, text)| text.to_string())
    };
    circles(&Crate::parse(Path::new("lib.rs"), &read)).iter().map(ToString::to_string).collect()
}

/// The report where `b.rs` uses `a.rs`, and `a.rs` has this code too.
fn report_with(code: &str) -> String {
    report(&[
        ("lib.rs", "mod a; #[macro_use] mod b; pub use b::{B as Renamed, *};"),
        ("a.rs", &format!("pub struct A; {code}")),
        ("b.rs", "pub struct B(crate::a::A); pub fn make() {} macro_rules! m { () => {} } m!();"),
    ])
}

#[test]
fn finds_circles_however_an_item_is_named() {
    for (code, item) in [
        ("use crate::b::B;", "B"),
        ("use crate::{b::{B as _}};", "B"),
        ("use crate::Renamed;", "B"),
        ("use crate::B;", "B"),
        ("use crate::b::{self}; fn f() { b::make() }", "make"),
        ("use super::*; fn f() { let make = make(); }", "make"),
        ("pub use crate::b::B; fn f(_: Option<B>) {}", "B"),
        ("fn f() { use crate::b::B; }", "B"),
        ("fn f() { super::b::B::new(); }", "B"),
        ("fn f() { assert!(crate::b::make() == ()) }", "make"),
        ("macro_rules! n { () => { $crate::b::B } }", "B"),
        ("fn f() { m!() }", "m!"),
        ("use crate::b::Expanded;", "Expanded"),
        ("#[cfg(any(test, unix))] use crate::b::B;", "B"),
        ("#[cfg(not(test))] use crate::b::B;", "B"),
    ] {
        assert_eq!(report_with(code), format!("a.rs -> b.rs: {item}\nb.rs -> a.rs: A\n"), "{code}");
    }
}

#[test]
fn finds_no_circles_through_reexports_tests_or_variables() {
    for code in [
        "pub use crate::b::B; pub(crate) use crate::b::make;",
        "#[cfg(test)] mod tests { use crate::b::B; }",
        "#[cfg(all(test, unix))] use crate::b::B;",
        "#[test] fn f() { crate::b::make() }",
        "impl A { #[cfg(test)] fn f(_: crate::b::B) {} }",
        "use super::*; fn f<B>(make: B) -> B { assert!(make.make()); make }",
        "use other::b::B; /** [`crate::b::B`] */ fn f(_: B) {}",
    ] {
        assert_eq!(report_with(code), "", "{code}");
    }
}

#[test]
fn finds_circles_between_a_parent_and_its_child() {
    let report = |parent| {
        report(&[
            ("lib.rs", "mod a;"),
            ("a/mod.rs", &format!("mod child; struct Parent; {parent}")),
            ("a/child.rs", "pub struct Child(super::Parent);"),
        ])
    };
    assert_eq!(report("pub use child::Child;"), "");
    assert_eq!(
        report("fn f(_: child::Child) {}"),
        "a/child.rs -> a/mod.rs: Parent\na/mod.rs -> a/child.rs: Child\n"
    );
}

#[test]
fn finds_long_circles_and_leaves_out_bystanders() {
    let report = report(&[
        ("lib.rs", r#"mod a; mod b; #[cfg_attr(unix, path = "x.rs")] mod c; mod d; use a::A;"#),
        ("a.rs", "pub struct A(crate::b::B, crate::d::D);"),
        ("b.rs", "pub struct B(crate::c::C);"),
        ("x.rs", "pub struct C(crate::a::A);"),
        ("d.rs", "pub struct D;"),
    ]);
    assert_eq!(report, "a.rs -> b.rs: B\nb.rs -> x.rs: C\nx.rs -> a.rs: A\n");
}

#[test]
fn finds_circles_between_trees_whose_files_have_none() {
    let report = report(&[
        ("lib.rs", "mod a; mod b;"),
        ("a.rs", "pub mod low; mod high;"),
        ("a/low.rs", "pub struct Low;"),
        ("a/high.rs", "use crate::b::B;"),
        ("b.rs", "pub struct B(crate::a::low::Low);"),
    ]);
    assert_eq!(
        report,
        "a.rs and its children -> b.rs: B (in a/high.rs)\n\
         b.rs -> a.rs and its children: Low\n"
    );
}
