//! Small models that together use every operator in every type, with seeded inputs.
//!
//! They are what the interpreter's answers are checked on, and what fuzzing starts from.

mod case;
mod control;
mod elementwise;
mod exported;
mod layers;
mod movement;
mod reduction;
mod signal;
mod spec;

pub use self::case::Case;
pub use self::spec::{Recipe, Spec, absent, constant, custom, list, op, random, tensor};

fn recipes() -> impl Iterator<Item = Recipe> {
    let families = [
        elementwise::recipes,
        reduction::recipes,
        movement::recipes,
        layers::recipes,
        signal::recipes,
    ];
    families.into_iter().flat_map(|family| family())
}

/// The models of one operator that have a size of `from`, with `to` in its place throughout. Many
/// stay consistent, which damaged bytes seldom do.
pub fn resized(from: i32, to: i32) -> impl Iterator<Item = Case> {
    recipes()
        .chain(exported::recipes())
        .filter_map(move |recipe| Some(recipe.resized(from, to)?.build()))
}

/// Every case that TFLM runs. The same source always gives the same bytes.
pub fn cases() -> Vec<Case> {
    numbered(recipes().map(|recipe| recipe.build()).chain(control::cases()).collect())
}

/// The same for the cases that only LiteRT runs.
pub fn exported() -> Vec<Case> {
    let cases = exported::recipes().into_iter().map(|recipe| recipe.build());
    numbered(cases.chain([exported::half_weights()]).collect())
}

fn numbered(mut cases: Vec<Case>) -> Vec<Case> {
    for index in (0..cases.len()).rev() {
        let earlier = cases[..index].iter().filter(|other| other.name == cases[index].name).count();
        cases[index].name += &format!(".{earlier}");
    }
    cases
}
