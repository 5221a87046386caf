//! Writes the catalog into a folder: `NAME.tflite`, and `NAME.inputs` with a line for each
//! inference that holds each input in hexadecimal. With a second argument, the cases are those that
//! only LiteRT runs.

use std::{env, fs, io, path::PathBuf};

use arenite_testkit::catalog;

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).ok_or(io::Error::other("name a folder"))?);
    fs::create_dir_all(&folder)?;
    let cases = if env::args_os().len() > 2 { catalog::exported() } else { catalog::cases() };
    for case in cases {
        let hex =
            |bytes: &Vec<u8>| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
        let line = |inputs: &Vec<_>| inputs.iter().map(hex).collect::<Vec<_>>().join(" ") + "\n";
        fs::write(
            folder.join(format!("{}.inputs", case.name)),
            case.steps.iter().map(line).collect::<String>(),
        )?;
        fs::write(folder.join(format!("{}.tflite", case.name)), case.model)?;
    }
    Ok(())
}
