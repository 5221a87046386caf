//! Output files that appear whole or not at all.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// A file being written. Until [`commit`](Self::commit), whatever was at its path is untouched, and
/// the new file has no name, so a command that is killed leaves nothing behind.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// A device or a pipe cannot be replaced, and is written directly.
    is_direct: bool,
}

impl OutputFile {
    /// Starts the file beside `path`.
    ///
    /// # Errors
    /// If its folder is missing or cannot be written.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path).map_err(|cause| Error::write(path, cause))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        let is_device = existing.as_ref().is_some_and(|existing| !existing.is_file());
        // A shell may have put a file behind /dev/stdout, and may be appending to it.
        if is_device || (path.starts_with("/dev") && is_standard_output(path)) {
            let writer = BufWriter::new(File::options().write(true).append(!is_device).open(path)?);
            return Ok(Self { path: path.into(), writer, is_direct: true });
        }
        // Replace the file that a link points to, not the link.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        if existing.is_some() {
            // Renaming would replace a file that is protected from writing.
            File::options().append(true).open(&path)?;
        }
        let writer = BufWriter::new(tempfile::tempfile_in(folder_of(&path))?);
        Ok(Self { path, writer, is_direct: false })
    }

    /// As [`Write::write_all`], with a typed error.
    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).map_err(|cause| Error::write(&self.path, cause))
    }

    /// Puts the finished file in its place.
    ///
    /// # Errors
    /// If the disk is full or the file cannot be replaced.
    pub fn commit(self) -> Result<()> {
        commit_all(vec![self])
    }

    /// Gives the finished file a temporary name beside its path, unless it was written directly.
    fn stage(&mut self) -> io::Result<Option<TempPath>> {
        self.writer.flush()?;
        if self.is_direct {
            return Ok(None);
        }
        let (unnamed, folder) = (self.writer.get_mut(), folder_of(&self.path));
        // Unlike the library's default, this gives the permissions of any other new file.
        let new = |path: &Path| File::create_new(path);
        let (mut file, name) = tempfile::Builder::new().make_in(folder, new)?.into_parts();
        if let Ok(existing) = fs::metadata(&self.path) {
            // Some file systems have no permissions to keep.
            let _ = file.set_permissions(existing.permissions());
        }
        unnamed.rewind()?;
        io::copy(unnamed, &mut file)?;
        Ok(Some(name))
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes).map_err(|cause| io::Error::other(Error::write(&self.path, cause)))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush().map_err(|cause| io::Error::other(Error::write(&self.path, cause)))
    }
}

/// The file that a path means, through any links, whether or not it exists yet.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    fs::canonicalize(&path).or_else(|error| {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(fs::canonicalize(folder)?.join(name))
    })
}

/// Whether what is printed would land in this file. Printing to a terminal or to `/dev/null` spoils
/// no file.
#[cfg(unix)]
pub fn is_standard_output(path: &Path) -> bool {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};

    let identity = |path: &Path| {
        let file = fs::metadata(path).ok().filter(|file| !file.file_type().is_char_device())?;
        Some((file.dev(), file.ino()))
    };
    identity(path).is_some_and(|file| Some(file) == identity(Path::new("/dev/stdout")))
}

/// Whether what is printed would land in this file. Here no path names standard output.
#[cfg(not(unix))]
pub fn is_standard_output(_path: &Path) -> bool {
    false
}

/// Commits several files, and none of them if the disk has no room for one.
///
/// # Errors
/// If the disk is full or a file cannot be replaced.
pub fn commit_all(mut files: Vec<OutputFile>) -> Result<()> {
    let staged =
        files.iter_mut().map(|file| file.stage().map_err(|cause| Error::write(&file.path, cause)));
    for (name, file) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(&files) {
        let persisted = name.map_or(Ok(()), |name| name.persist(&file.path));
        persisted.map_err(|failure| Error::write(&file.path, failure.error))?;
    }
    Ok(())
}

/// Refuses a name that promises another format than the one with the extension `written`.
///
/// # Errors
/// If it does.
pub fn require_format(path: &Path, written: &'static str) -> Result<()> {
    const FORMATS: [&str; 20] = [
        "bin", "c", "cc", "cpp", "csv", "h", "hpp", "html", "jpeg", "jpg", "json", "npy", "npz",
        "png", "raw", "rs", "svg", "tflite", "tsv", "txt",
    ];
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    // Flashing tools expect a model's bytes under these names.
    let is_image = written == "tflite" && matches!(extension.as_str(), "bin" | "raw");
    if extension != written && !is_image && FORMATS.contains(&extension.as_str()) {
        return Err(Error::OutputExtension { path: path.into(), extension: written });
    }
    Ok(())
}

/// Refuses outputs that would replace one another, or one of the `others`.
///
/// # Errors
/// If one would.
pub fn require_apart<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    others: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let mut taken: HashSet<_> = others.into_iter().filter_map(|path| resolved(path).ok()).collect();
    for output in outputs {
        let is_device = fs::metadata(output).is_ok_and(|existing| !existing.is_file());
        if resolved(output).is_ok_and(|path| !is_device && !taken.insert(path)) {
            return Err(Error::NamedTwice { path: output.clone() });
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_commit_replaces_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        fs::write(&path, "old").unwrap();
        for (commit, expected) in [(false, "old"), (true, "new")] {
            let mut file = OutputFile::create(&path).unwrap();
            file.write_all(b"new").unwrap();
            if commit {
                file.commit().unwrap()
            } else {
                drop(file)
            }
            assert_eq!(fs::read_to_string(&path).unwrap(), expected);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_private_file_stays_private() {
        use std::os::unix::fs::PermissionsExt;

        let old = tempfile::NamedTempFile::new().unwrap();
        fs::set_permissions(old.path(), fs::Permissions::from_mode(0o640)).unwrap();
        OutputFile::create(old.path()).unwrap().commit().unwrap();
        assert_eq!(fs::metadata(old.path()).unwrap().permissions().mode() & 0o777, 0o640);
    }
}
