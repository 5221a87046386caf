//! Follows a path through imports and re-exports, to the module that defines what it names.

use crate::modules::{Crate, ModuleId};

/// An item of the crate. One of another crate resolves to nothing.
pub(crate) struct Definition {
    pub module: ModuleId,
    pub name: String,
}

/// What a path names. It may be several things: `cfg` chooses among them, or they lie in
/// different namespaces.
#[derive(Default)]
struct Found {
    modules: Vec<ModuleId>,
    items: Vec<Definition>,
}

impl Found {
    fn modules(modules: impl IntoIterator<Item = ModuleId>) -> Self {
        Self { modules: Vec::from_iter(modules), items: Vec::new() }
    }

    fn is_empty(&self) -> bool {
        self.modules.is_empty() && self.items.is_empty()
    }

    fn add(&mut self, other: Self) {
        self.modules.extend(other.modules);
        self.items.extend(other.items);
    }
}

/// The items that `path` names when it stands in `scope`.
pub(crate) fn definitions(modules: &Crate, scope: ModuleId, path: &[String]) -> Vec<Definition> {
    Resolver { modules, open: Vec::new() }.path(scope, path).items
}

struct Resolver<'a> {
    modules: &'a Crate,
    /// The look-ups under way, since globs may lead back to where they started.
    open: Vec<(ModuleId, String)>,
}

impl Resolver<'_> {
    fn path(&mut self, scope: ModuleId, path: &[String]) -> Found {
        let Some((first, rest)) = path.split_first() else { return Found::default() };
        let mut found = self.name(scope, first);
        if found.is_empty() && first.ends_with('!') {
            found = self.macro_in_text(scope, first);
        }
        for name in rest {
            // What follows a type is a variant or an associated item: the type is the dependency.
            if found.modules.is_empty() {
                break;
            }
            for module in std::mem::take(&mut found).modules {
                found.add(self.member(module, name));
            }
        }
        found
    }

    /// `module::name`, which must exist since the crate compiles.
    fn member(&mut self, module: ModuleId, name: &str) -> Found {
        let mut found = self.name(module, name);
        if found.is_empty() && !self.imports(module, name) {
            if self.modules[module].expands_items {
                found.items.push(Definition { module, name: name.into() });
            } else {
                found = self.macro_in_text(module, name);
            }
        }
        found
    }

    /// What `name` means in a module: its own items and imports, or else what its globs bring.
    fn name(&mut self, id: ModuleId, name: &str) -> Found {
        let (modules, module) = (self.modules, &self.modules[id]);
        match name {
            "crate" => return Found::modules([Crate::ROOT]),
            "self" => return Found::modules([id]),
            "super" => return Found::modules(module.parent),
            _ => {}
        }
        let children = module.children.iter().copied();
        let mut found = Found::modules(children.filter(|&child| modules[child].name == name));
        let own = [name.to_string(), format!("{name}!")];
        let own = own.into_iter().find(|name| module.items.contains(name));
        found.items.extend(own.map(|name| Definition { module: id, name }));

        let look_up = (id, name.to_string());
        if self.open.contains(&look_up) {
            return found;
        }
        self.open.push(look_up);
        let imports = module.mentions.imports.iter();
        let bare = name.trim_end_matches('!');
        for import in imports.clone().filter(|import| import.name.as_deref() == Some(bare)) {
            found.add(self.path(id, &import.path));
        }
        if found.is_empty() && !self.imports(id, name) {
            for glob in imports.filter(|import| import.name.is_none()) {
                for source in self.path(id, &glob.path).modules {
                    found.add(self.name(source, name));
                }
            }
        }
        self.open.pop();
        found
    }

    fn imports(&self, module: ModuleId, name: &str) -> bool {
        let mut imports = self.modules[module].mentions.imports.iter();
        imports.any(|import| import.name.as_deref() == Some(name.trim_end_matches('!')))
    }

    /// A macro that needs no import: one of an enclosing module, or one that is shared.
    fn macro_in_text(&self, scope: ModuleId, name: &str) -> Found {
        let name = format!("{}!", name.trim_end_matches('!'));
        let sharing = self.modules.ids().filter(|&id| self.modules[id].shares_macros);
        let mut places = self.modules.ancestors(scope).chain(sharing);
        let module = places.find(|&id| self.modules[id].items.contains(&name));
        let items = Vec::from_iter(module.map(|module| Definition { module, name }));
        Found { modules: Vec::new(), items }
    }
}
