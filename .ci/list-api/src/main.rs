//! Prints the public items of a crate, one on each line, from its rustdoc JSON.

use std::{env, error::Error};

fn main() -> Result<(), Box<dyn Error>> {
    let json = env::args_os().nth(1).ok_or("usage: list-api CRATE.json")?;
    // Auto traits stay in: a type that stops being `Send` breaks its users.
    print!("{}", public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?);
    Ok(())
}
