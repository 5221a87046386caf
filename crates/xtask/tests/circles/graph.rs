//! Finds the circles among a crate's dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::modules::{Crate, ModuleId};
use crate::resolve::definitions;

/// Which items each file or module tree names in each other.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Graph(BTreeMap<(String, String), BTreeSet<String>>);

/// Each group of files, and each group of sibling trees, in which all depend on all.
pub(crate) fn circles(modules: &Crate) -> BTreeSet<Graph> {
    let file = |id: ModuleId| modules[id].file.display().to_string();
    let tree = |id: ModuleId| {
        let is_one_file = modules[id].children.iter().all(|&child| file(child) == file(id));
        if is_one_file { file(id) } else { format!("{} and its children", file(id)) }
    };
    let (mut files, mut trees) = (Graph::default(), Graph::default());
    for user in modules.ids() {
        let paths = modules[user].mentions.paths.iter();
        for item in paths.flat_map(|path| definitions(modules, user, path)) {
            files.add(file(user), file(item.module), item.name.clone());
            if let Some((from, to)) = siblings_above(modules, user, item.module) {
                let place = if from == user { "" } else { &format!(" (in {})", file(user)) };
                trees.add(tree(from), tree(to), item.name + place);
            }
        }
    }
    files.components().chain(trees.components()).collect()
}

/// The two children of one module that hold `a` and `b`, unless one of those holds the other.
fn siblings_above(modules: &Crate, a: ModuleId, b: ModuleId) -> Option<(ModuleId, ModuleId)> {
    let [above_a, above_b] = [a, b].map(|id| Vec::from_iter(modules.ancestors(id)));
    above_a.into_iter().rev().zip(above_b.into_iter().rev()).find(|(a, b)| a != b)
}

impl Graph {
    fn add(&mut self, from: String, to: String, item: String) {
        if from != to {
            self.0.entry((from, to)).or_default().insert(item);
        }
    }

    fn reached_from<'a>(&'a self, start: &'a str) -> BTreeSet<&'a str> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(node) = pending.pop() {
            if reached.insert(node) {
                pending.extend(self.0.keys().filter(|(from, _)| from == node).map(|(_, to)| &**to));
            }
        }
        reached
    }

    /// The strongly connected components that have edges.
    fn components(&self) -> impl Iterator<Item = Self> {
        // Two nodes lie in one component exactly if they reach the same nodes, themselves included.
        let mut components = BTreeMap::<_, Self>::new();
        for (edge @ (from, to), items) in &self.0 {
            let reached = self.reached_from(to);
            if reached.contains(&**from) {
                components.entry(reached).or_default().0.insert(edge.clone(), items.clone());
            }
        }
        components.into_values()
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|((from, to), items)| {
            writeln!(f, "{from} -> {to}: {}", Vec::from_iter(items.iter().cloned()).join(", "))
        })
    }
}
