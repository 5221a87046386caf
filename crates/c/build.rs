//! Writes the operator set that `ARENITE_MODELS` asks for, and the operators' names as C strings.

use std::{collections::BTreeSet, env, error::Error, fs, path::Path};

use arenite_model::{Builtin, Model};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// What some models need: the operators of `.tflite` files, and what the programs of headers run.
#[derive(Default)]
struct Needed {
    operators: BTreeSet<String>,
    kernels: BTreeSet<u8>,
    /// `None` if there is no header.
    features: Option<u8>,
}

impl Needed {
    fn add(&mut self, path: &Path) -> Result<()> {
        if path.extension().is_some_and(|extension| extension == "h" || extension == "hpp") {
            let header = fs::read_to_string(path)?;
            let (features, kernels) = (header.split_once("_OPERATORS \"features "))
                .and_then(|(_, rest)| rest.split_once('"')?.0.split_once(", kernels"))
                .ok_or("it is not from `arenite prepare`; list that header, or the .tflite file")?;
            *self.features.get_or_insert(0) |= features.parse::<u8>()?;
            for kernel in kernels.split_whitespace() {
                self.kernels.insert(kernel.parse()?);
            }
        } else {
            let file = fs::read(path)?;
            self.operators.extend(Model::new(&file)?.operator_types().filter_map(
                |(builtin, element)| Some(format!("{}: {element:?},", builtin.name()?)),
            ));
        }
        Ok(())
    }

    fn source(self) -> Result<String> {
        let set = match self.features {
            None => format!("[{}]", String::from_iter(self.operators)),
            Some(features) if self.operators.is_empty() => {
                let kernels = Vec::from_iter(self.kernels);
                format!("@Program {{ kernels: &{kernels:?}, features: {features} }}")
            }
            Some(_) => Err("ARENITE_MODELS has headers and .tflite files; list only one kind")?,
        };
        Ok(format!("arenite::operator_set!(pub(crate) Operators = {set});"))
    }
}

fn operator_set() -> Result<String> {
    println!("cargo::rerun-if-env-changed=ARENITE_MODELS");
    let Some(paths) = env::var_os("ARENITE_MODELS").filter(|paths| !paths.is_empty()) else {
        return Ok("pub(crate) type Operators = arenite::AllOperators;".into());
    };
    let mut needed = Needed::default();
    for path in env::split_paths(&paths) {
        println!("cargo::rerun-if-changed={}", path.display());
        needed
            .add(&path)
            .map_err(|error| format!("ARENITE_MODELS, {}: {error}", path.display()))?;
    }
    needed.source()
}

fn main() -> Result<()> {
    let folder = Path::new(&env::var("OUT_DIR")?).to_owned();
    let names = (0..).map_while(|code| Builtin::from_code(code).name());
    let names: String = names.map(|name| format!("c{name:?},")).collect();
    fs::write(folder.join("names.rs"), format!("[{names}]"))?;
    Ok(fs::write(folder.join("operators.rs"), operator_set()?)?)
}
