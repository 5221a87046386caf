//! A dataset with a folder for each class.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::truth::Classes;
use crate::error::{FileError, require};
use crate::files::Format;

pub(super) struct Folder {
    pub(super) files: Vec<PathBuf>,
    /// The class of each file.
    pub(super) truth: Vec<usize>,
    /// The names of the folders, if those gave the classes their order.
    pub(super) labels: Option<Vec<String>>,
}

/// What file managers and notebooks leave behind.
fn is_hidden(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
        || name == "__MACOSX"
        || name == "Thumbs.db"
        || name == "desktop.ini"
}

/// Lists the files at any depth in each folder. Without a `format`, their names must show one.
pub(super) fn list(
    path: &Path,
    classes: Classes<'_>,
    format: Option<Format>,
    notify: fn(&str),
) -> Result<Folder, FileError> {
    let (mut names, mut files, mut folders, mut strays) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let walk = WalkDir::new(path).min_depth(1).follow_links(true).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry.file_name())) {
        let entry = entry.map_err(io::Error::from)?;
        let is_input = format.or_else(|| Format::of_name(entry.path())).is_some();
        match (entry.depth(), entry.file_type().is_dir()) {
            (1, true) => names.push(entry.file_name().to_string_lossy().into_owned()),
            (_, true) => {}
            (2.., false) if is_input => {
                folders.push(names.len() - 1);
                files.push(entry.into_path());
            }
            _ => strays.push(entry.into_path()),
        }
    }
    require!(
        !files.is_empty(),
        "no folder in it has a picture, an array or a table; put each class's in a folder of its name"
    );
    if let Some(first) = strays.first() {
        notify(&format!(
            "warning: files of an unknown kind or outside the classes' folders are left out: {}, such as {}",
            strays.len(),
            first.display()
        ));
    }

    let is_numbered = names.iter().all(|name| name.parse::<usize>().is_ok());
    if classes.labels.is_empty() && !is_numbered {
        require!(
            names.len() == classes.count,
            "it has {} folders, and the model has {} classes; say which is which with --labels",
            names.len(),
            classes.count
        );
        notify(
            "the classes are taken to be in the order of their names, as in Keras; pass --labels if not",
        );
        return Ok(Folder { files, truth: folders, labels: Some(names) });
    }
    let class = |name: &String| classes.named(name).map_err(|error| error.at("a folder's name"));
    let numbers = names.iter().map(class).collect::<Result<Vec<_>, _>>()?;
    // Keras and PyTorch sort names as text, which puts 10 before 2.
    require!(
        !classes.labels.is_empty() || numbers.is_sorted(),
        "its folders' numbers sort otherwise as text, and training may have used either order; \
         list them in the model's order in a file for --labels"
    );
    Ok(Folder {
        files,
        truth: folders.into_iter().map(|folder| numbers[folder]).collect(),
        labels: None,
    })
}
