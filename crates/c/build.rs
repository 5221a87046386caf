//! Links only the operators of the models that `ARENITE_MODELS` lists, if it is set.

use std::{collections::BTreeSet, env, error::Error, fs, path::Path};

use arenite_model::Model;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=ARENITE_MODELS");
    let mut source = "type Operators = arenite::AllOperators;".to_owned();
    if let Some(paths) = env::var_os("ARENITE_MODELS").filter(|paths| !paths.is_empty()) {
        let mut entries = BTreeSet::new();
        for path in env::split_paths(&paths) {
            println!("cargo::rerun-if-changed={}", path.display());
            let describe =
                |error: &dyn Error| format!("ARENITE_MODELS, {}: {error}", path.display());
            let file = fs::read(&path).map_err(|error| describe(&error))?;
            let operators = Model::new(&file).map_err(|error| describe(&error))?.operator_types();
            entries.extend(operators.filter_map(|(builtin, element)| {
                Some(format!("{}: {element:?},", builtin.name()?))
            }));
        }
        source = format!("arenite::operator_set!(Operators = [{}]);", String::from_iter(entries));
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("operators.rs"), source)?)
}
