//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

/// A file being written. Until [`commit`](Self::commit), whatever was at its path is untouched.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    writer: BufWriter<File>,
    /// `None` for a device or a pipe, which cannot be replaced and is written directly.
    temporary: Option<TempPath>,
}

impl OutputFile {
    /// Starts the file beside `path`.
    ///
    /// # Errors
    /// If its folder is missing or cannot be written.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path).with_context(|| format!("cannot write {}", path.display()))
    }

    fn open(path: &Path) -> io::Result<Self> {
        if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            let writer = BufWriter::new(File::create(path)?);
            return Ok(Self { path: path.into(), writer, temporary: None });
        }
        // Replace the file that a link points to, not the link.
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = path.parent().unwrap_or(&path);
        // Unlike the library's default, this gives the permissions of any other new file.
        let new = |path: &Path| File::create_new(path);
        let (file, temporary) = tempfile::Builder::new().make_in(folder, new)?.into_parts();
        Ok(Self { path, writer: BufWriter::new(file), temporary: Some(temporary) })
    }

    /// Puts the finished file in its place.
    ///
    /// # Errors
    /// If the disk is full or the file cannot be replaced.
    pub fn commit(self) -> Result<()> {
        let Self { path, mut writer, temporary } = self;
        let flushed = writer.flush();
        drop(writer);
        flushed
            .and_then(|()| temporary.map_or(Ok(()), |file| Ok(file.persist(&path)?)))
            .with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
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
}
