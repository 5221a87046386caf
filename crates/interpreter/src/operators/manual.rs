//! Keeps `docs/operators.md` and the tests' catalog in step with the registry.

use std::collections::{BTreeMap, BTreeSet};
use std::string::{String, ToString};
use std::{env, format, fs};

use arenite_model::Model;
use arenite_testkit::catalog;

use super::registry::NOTES;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/operators.md");
const HEADING: &str = "| Operator | Types and limits |\n|---|---|\n";

fn notes() -> BTreeMap<String, &'static str> {
    let lines = NOTES
        .iter()
        .flat_map(|(builtins, note)| builtins.iter().map(|builtin| (builtin.to_string(), *note)));
    lines.collect()
}

#[test]
fn the_manual_ends_with_the_registry() {
    let page = fs::read_to_string(PAGE).unwrap().replace('\r', "");
    let (introduction, _) = page.split_once(HEADING).unwrap();
    let rows: String =
        notes().iter().map(|(name, note)| format!("| `{name}` | {note} |\n")).collect();
    let wanted = format!("{introduction}{HEADING}{rows}");
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, wanted).unwrap();
    } else {
        assert!(page == wanted, "run this test again with UPDATE_DOCS=1");
    }
}

#[test]
fn the_catalog_uses_every_operator() {
    let mut untested: BTreeSet<_> = notes().into_keys().collect();
    // `arenite-prepare` makes these from the catalog's layers, and tests them.
    untested.retain(|name| !name.starts_with("PACKED_"));
    for case in [catalog::cases(), catalog::exported()].concat() {
        for (builtin, _) in Model::new(&case.model).unwrap().operator_types() {
            untested.remove(&builtin.to_string());
        }
    }
    assert!(untested.is_empty(), "{untested:?}");
}
