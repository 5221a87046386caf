//! Flags whose values have names.

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A parser that takes one of these names, and gives its value.
pub fn choice<T: Copy + Send + Sync>(
    all: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    let find = |name: String| {
        all.iter()
            .find(|(known, _)| *known == name)
            .map(|&(_, value)| value)
            .ok_or("no such choice")
    };
    PossibleValuesParser::new(all.iter().map(|&(name, _)| name)).try_map(find)
}
