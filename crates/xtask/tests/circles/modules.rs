//! Reads a crate into a tree of modules.

use std::collections::BTreeSet;
use std::iter;
use std::ops::Index;
use std::path::{Path, PathBuf};

use syn::{Expr, ExprLit, Item, ItemMod, Lit, Meta};

use crate::mentions::{Mentions, arguments, is_test_code};

/// Gives the text of a file, if there is one.
type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ModuleId(usize);

#[derive(Default)]
pub(crate) struct Module {
    pub name: String,
    pub parent: Option<ModuleId>,
    pub children: Vec<ModuleId>,
    /// An inline module has its parent's.
    pub file: PathBuf,
    /// The names that it defines. A macro's ends in `!`.
    pub items: BTreeSet<String>,
    /// It calls a macro where an item may stand, and so may define more than `items`.
    pub expands_items: bool,
    /// Its macros are in scope beyond it, by `#[macro_use]` or `#[macro_export]`.
    pub shares_macros: bool,
    pub mentions: Mentions,
}

/// Every module of a crate, for every target and feature at once.
pub(crate) struct Crate(Vec<Module>);

impl Crate {
    pub(crate) const ROOT: ModuleId = ModuleId(0);

    pub(crate) fn parse(root: &Path, read: Read<'_>) -> Self {
        let mut modules = Self(vec![Module { file: root.into(), ..Module::default() }]);
        modules.add_items(Self::ROOT, &items_of(root, read), root.parent().unwrap(), read);
        modules
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = ModuleId> {
        (0..self.0.len()).map(ModuleId)
    }

    /// A module, its parent, and so on to the root.
    pub(crate) fn ancestors(&self, id: ModuleId) -> impl Iterator<Item = ModuleId> {
        iter::successors(Some(id), |&id| self[id].parent)
    }

    /// `folder` is where the files of the module's children lie.
    fn add_items(&mut self, id: ModuleId, items: &[Item], folder: &Path, read: Read<'_>) {
        for item in items.iter().filter(|item| !is_test_code(item)) {
            if let Item::Mod(child) = item {
                self.add_child(id, child, folder, read);
                continue;
            }
            let module = &mut self.0[id.0];
            module.items.extend(defined_by(item));
            module.mentions.add(item);
            if let Item::Macro(item) = item {
                module.expands_items |= item.ident.is_none();
                module.shares_macros |= has(&item.attrs, "macro_export");
            }
        }
    }

    fn add_child(&mut self, parent: ModuleId, child: &ItemMod, folder: &Path, read: Read<'_>) {
        let (parent_file, folder) =
            (self[parent].file.clone(), folder.join(child.ident.to_string()));
        let mut add = |file: &Path, items: &[Item], folder: &Path| {
            let id = ModuleId(self.0.len());
            self.0[parent.0].children.push(id);
            self.0.push(Module {
                name: child.ident.to_string(),
                parent: Some(parent),
                file: file.into(),
                shares_macros: has(&child.attrs, "macro_use"),
                ..Module::default()
            });
            self.add_items(id, items, folder, read);
        };
        if let Some((_, items)) = &child.content {
            return add(&parent_file, items, &folder);
        }
        let paths: Vec<_> =
            child.attrs.iter().flat_map(|attribute| paths_in(&attribute.meta)).collect();
        for path in &paths {
            let file = parent_file.with_file_name(path);
            add(&file, &items_of(&file, read), file.parent().unwrap());
        }
        if paths.is_empty() {
            let flat = folder.with_extension("rs");
            let file = if read(&flat).is_some() { flat } else { folder.join("mod.rs") };
            add(&file, &items_of(&file, read), &folder);
        }
    }
}

impl Index<ModuleId> for Crate {
    type Output = Module;

    fn index(&self, id: ModuleId) -> &Module {
        &self.0[id.0]
    }
}

fn items_of(file: &Path, read: Read<'_>) -> Vec<Item> {
    let text = read(file).unwrap_or_else(|| panic!("cannot read {}", file.display()));
    syn::parse_file(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display())).items
}

fn defined_by(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Macro(item) => return item.ident.as_ref().map(|name| format!("{name}!")),
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        Item::Union(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}

fn has(attributes: &[syn::Attribute], name: &str) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident(name))
}

/// The files that `path = ".."` names, alone or inside `cfg_attr`.
fn paths_in(meta: &Meta) -> Vec<String> {
    match meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => vec![path.value()],
            _ => Vec::new(),
        },
        _ if meta.path().is_ident("cfg_attr") => {
            arguments(meta).iter().flat_map(paths_in).collect()
        }
        _ => Vec::new(),
    }
}
