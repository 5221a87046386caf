//! The names that a piece of code imports and mentions.

use std::collections::BTreeSet;

use proc_macro2::{Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Meta, Token, UseTree};

/// The segments of a path. The last one of a macro's ends in `!`.
pub(crate) type Segments = Vec<String>;

/// One leaf of a `use` line.
pub(crate) struct Import {
    pub path: Segments,
    /// What it is called from here on, or `None` for a glob.
    pub name: Option<String>,
}

#[derive(Default)]
pub(crate) struct Mentions {
    /// Those inside functions count as the module's.
    pub imports: Vec<Import>,
    pub paths: BTreeSet<Segments>,
    /// The variables and type parameters of the present item, which hide items of the same name.
    locals: BTreeSet<String>,
}

impl Mentions {
    pub(crate) fn add(&mut self, item: &syn::Item) {
        self.locals.clear();
        self.visit_item(item);
    }

    fn mention(&mut self, path: Segments) {
        if !matches!(&path[..], [name] if self.locals.contains(name)) {
            self.paths.insert(path);
        }
    }

    fn import(&mut self, tree: &UseTree, mut path: Segments, is_reexport: bool) {
        let (leaf, name) = match tree {
            UseTree::Path(next) => {
                path.push(next.ident.to_string());
                return self.import(&next.tree, path, is_reexport);
            }
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.import(tree, path.clone(), is_reexport));
                return;
            }
            UseTree::Glob(_) => return self.imports.push(Import { path, name: None }),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if leaf != "self" {
            path.push(leaf.to_string());
        }
        if !is_reexport {
            self.paths.insert(path.clone());
        }
        self.imports.push(Import { name: name.or_else(|| path.last().cloned()), path });
    }

    /// A macro's tokens have no grammar, so whatever is spelled like a path counts as one.
    fn scan(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let mut rest = &tokens[..];
        loop {
            rest = match rest {
                [] => return,
                [TokenTree::Group(group), rest @ ..] => {
                    self.scan(group.stream());
                    rest
                }
                [TokenTree::Punct(mark), TokenTree::Ident(name), rest @ ..]
                    if "$.'".contains(mark.as_char()) && name != "crate" =>
                {
                    rest
                }
                [TokenTree::Ident(first), rest @ ..] => self.scan_path(first.to_string(), rest),
                [_, rest @ ..] => rest,
            };
        }
    }

    /// Reads the rest of a path, and returns the tokens after it.
    fn scan_path<'t>(&mut self, first: String, mut rest: &'t [TokenTree]) -> &'t [TokenTree] {
        use TokenTree::{Group, Ident, Punct};
        let mut path = vec![first];
        while let [Punct(a), Punct(b), Ident(segment), after @ ..] = rest
            && [a.as_char(), b.as_char()] == [':', ':']
        {
            path.push(segment.to_string());
            rest = after;
        }
        match rest {
            [Punct(mark), Group(_), ..] if mark.as_char() == '!' => self.mention(of_macro(path)),
            // `name: value` names a field or a parameter.
            [Punct(mark), ..]
                if path.len() == 1 && mark.as_char() == ':' && mark.spacing() == Spacing::Alone => {
            }
            _ => self.mention(path),
        }
        rest
    }
}

impl<'ast> Visit<'ast> for Mentions {
    fn visit_item(&mut self, item: &'ast syn::Item) {
        if !is_test_code(item) {
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item(&mut self, item: &'ast syn::ImplItem) {
        let outer = self.locals.clone();
        if !is_test_code(item) {
            visit::visit_impl_item(self, item);
        }
        self.locals = outer;
    }

    fn visit_stmt(&mut self, statement: &'ast syn::Stmt) {
        if !is_test_code(statement) {
            visit::visit_stmt(self, statement);
        }
    }

    fn visit_local(&mut self, local: &'ast syn::Local) {
        // In `let plan = plan()`, the variable does not yet hide the function.
        local.init.iter().for_each(|value| self.visit_local_init(value));
        self.visit_pat(&local.pat);
    }

    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        let name = pattern.ident.to_string();
        // A constant in a pattern parses as a variable would.
        if name.starts_with(char::is_uppercase) {
            self.mention(vec![name]);
        } else {
            self.locals.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_type_param(&mut self, parameter: &'ast syn::TypeParam) {
        self.locals.insert(parameter.ident.to_string());
        visit::visit_type_param(self, parameter);
    }

    fn visit_item_use(&mut self, item: &'ast syn::ItemUse) {
        let is_reexport = !matches!(item.vis, syn::Visibility::Inherited);
        self.import(&item.tree, Vec::new(), is_reexport);
    }

    fn visit_path(&mut self, path: &'ast syn::Path) {
        self.mention(segments(path));
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.mention(of_macro(segments(&call.path)));
        self.scan(call.tokens.clone());
    }

    fn visit_attribute(&mut self, _: &'ast Attribute) {}

    fn visit_visibility(&mut self, _: &'ast syn::Visibility) {}
}

fn segments(path: &syn::Path) -> Segments {
    path.segments.iter().map(|segment| segment.ident.to_string()).collect()
}

fn of_macro(mut path: Segments) -> Segments {
    path.last_mut().unwrap().push('!');
    path
}

/// Whether the attributes in front of an item or a statement keep it out of every build but a test's.
pub(crate) fn is_test_code(code: &impl ToTokens) -> bool {
    let leading = |input: syn::parse::ParseStream<'_>| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>().map(|_| attributes)
    };
    let attributes = syn::parse::Parser::parse2(leading, code.to_token_stream()).unwrap();
    attributes.iter().any(|attribute| needs_test(&attribute.meta))
}

fn needs_test(meta: &Meta) -> bool {
    match meta {
        Meta::Path(path) => path.is_ident("test") || path.is_ident("doctest"),
        _ if meta.path().is_ident("cfg") || meta.path().is_ident("all") => {
            arguments(meta).iter().any(needs_test)
        }
        _ => false,
    }
}

/// What stands between the parentheses of an attribute such as `cfg`.
pub(crate) fn arguments(meta: &Meta) -> Vec<Meta> {
    let list = meta.require_list().unwrap();
    Vec::from_iter(list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated).unwrap())
}
