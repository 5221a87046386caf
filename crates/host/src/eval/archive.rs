//! The two arrays of a dataset in a `.npz` file.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use zip::ZipArchive;

use crate::error::{FileError, refuse};
use crate::files::npy::NpyReader;
use crate::files::spooled;

/// The names of inputs and their classes, as Keras's datasets and tutorials have them.
const USUAL: [[&str; 2]; 5] = [
    ["x_test", "y_test"],
    ["X_test", "y_test"],
    ["test_images", "test_labels"],
    ["x", "y"],
    ["X", "y"],
];

/// The inputs and their classes. Unless `names` says which those are, they have the usual names, or
/// are the larger and the smaller of only two.
pub(super) fn open(
    path: &Path,
    names: Option<&[String; 2]>,
    notify: fn(&str),
) -> Result<[NpyReader; 2], FileError> {
    let damaged = |error| FileError::contents(format!("{error}; write it again with numpy.savez"));
    let mut archive = ZipArchive::new(BufReader::new(File::open(path)?)).map_err(damaged)?;
    let mut arrays = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index_raw(index).map_err(damaged)?;
        let name = String::from_utf8_lossy(member.name_raw());
        arrays
            .extend(name.strip_suffix(".npy").map(|name| (name.to_owned(), member.size(), index)));
    }
    let find = |name: &str| arrays.iter().find(|(own, ..)| own == name);
    let pair = |[inputs, truth]: [&str; 2]| Some([find(inputs)?, find(truth)?]);
    let chosen = match (names, &arrays[..]) {
        (Some([inputs, truth]), _) => pair([inputs, truth]),
        (None, [one, other]) => USUAL.into_iter().find_map(pair).or(Some(if one.1 >= other.1 {
            [one, other]
        } else {
            [other, one]
        })),
        (None, _) => USUAL.into_iter().find_map(pair),
    };
    let Some(chosen) = chosen else {
        let names: Vec<_> = arrays.iter().map(|(name, ..)| name).take(20).collect();
        refuse!("it has the arrays {names:?}; name the inputs and their classes with --arrays X,Y");
    };
    notify(&format!(
        "{}: the inputs are {:?}, and their classes {:?}",
        path.display(),
        chosen[0].0,
        chosen[1].0
    ));

    let [inputs, truth] = chosen.map(|(name, _, index)| {
        let file = spooled(archive.by_index(*index).map_err(damaged)?)?;
        NpyReader::from_file(path, file).map_err(|error| error.at(format!("array {name:?}")))
    });
    Ok([inputs?, truth?])
}
