//! The flags that settle what a file leaves open.

use anyhow::{Context, Result};
use arenite_host::{Choices, InputName};

// A doc comment here would replace that of each command.
#[expect(missing_docs)]
#[derive(Clone, Debug, clap::Args)]
pub struct OpenFlags {
    /// The shape of an input that the file leaves open, such as 1x96x96x3. INPUT is a position or a
    /// name [default: the first input, and 1 for a free batch]
    #[arg(long, value_name = "[INPUT=]SHAPE", value_parser = shape, help_heading = "Loading")]
    shape: Vec<(InputName, Vec<u32>)>,

    /// The signature to run [default: the first subgraph]
    #[arg(long, value_name = "NAME", help_heading = "Loading")]
    signature: Option<String>,
}

impl OpenFlags {
    /// What the flags choose.
    pub fn choices(&self) -> Choices {
        Choices { shapes: self.shape.clone(), signature: self.signature.clone() }
    }
}

fn shape(text: &str) -> Result<(InputName, Vec<u32>)> {
    let (input, sizes) = text.rsplit_once('=').unwrap_or(("0", text));
    let sizes = sizes.trim_matches(['[', ']', '(', ')']).split(['x', ',']);
    let sizes = sizes.map(|size| size.trim().parse::<i32>().ok()?.try_into().ok());
    let sizes = sizes.collect::<Option<_>>().context("write sizes such as 1x96x96x3")?;
    Ok((input.parse().map_or_else(|_| InputName::Name(input.into()), InputName::Position), sizes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_may_name_its_input() {
        assert_eq!(shape("2x3").unwrap(), (InputName::Position(0), vec![2, 3]));
        assert_eq!(shape("1=[2, 3]").unwrap(), (InputName::Position(1), vec![2, 3]));
        assert_eq!(shape("x:0=4").unwrap(), (InputName::Name("x:0".into()), vec![4]));
        assert!(["", "2x", "-1x3", "x=", "4294967295"].iter().all(|text| shape(text).is_err()));
    }
}
