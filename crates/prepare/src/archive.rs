//! The ZIP archive in which LiteRT's tools append labels to a model.
//!
//! An archive ends with a directory, which gives each member's position from the start of the whole
//! file. Preparing puts bytes in front, and may not change the original. So a second directory, with
//! the new positions, goes after it: readers take the last one.
//!
//! ```text
//! | front | model | members | directory | end | directory | end |
//!         |--------- the original file ---------|
//! ```

/// The signatures of a directory's entry, and of the record that ends an archive.
const ENTRY: &[u8] = b"PK\x01\x02";
const END: &[u8] = b"PK\x05\x06";

/// The fixed parts of the two records, and the positions of their fields.
const ENTRY_BYTES: usize = 46;
const ENTRY_TEXT_LENGTHS: [usize; 3] = [28, 30, 32];
const ENTRY_POSITION: usize = 42;
const END_BYTES: usize = 22;
const END_DIRECTORY_BYTES: usize = 12;
const END_DIRECTORY_POSITION: usize = 16;
const END_COMMENT_LENGTH: usize = 20;

fn short(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u16::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into())
}

fn word(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?))
}

fn add(bytes: &mut [u8], at: usize, shift: i64) -> Option<()> {
    let sum = u32::try_from(i64::from(word(bytes, at)?) + shift).ok()?;
    bytes[at..at + 4].copy_from_slice(&sum.to_le_bytes());
    Some(())
}

/// The directory that is right at the end of `file`, if that ends with a 32-bit archive.
pub(crate) fn corrected_directory(file: &[u8]) -> Option<Vec<u8>> {
    let comments = 0..=usize::from(u16::MAX);
    let end = comments.into_iter().find_map(|comment| {
        let at = file.len().checked_sub(END_BYTES + comment)?;
        let is_end =
            file[at..].starts_with(END) && short(file, at + END_COMMENT_LENGTH)? == comment;
        is_end.then_some(at)
    })?;
    let start = end.checked_sub(word(file, end + END_DIRECTORY_BYTES)? as usize)?;
    // Every position is out by as much as the directory's own.
    let stated = i64::from(word(file, end + END_DIRECTORY_POSITION)?);
    let shift = i64::try_from(start).ok()? - stated;

    let (mut directory, mut at) = (file[start..].to_vec(), 0);
    while at < end - start {
        directory[at..].starts_with(ENTRY).then_some(())?;
        add(&mut directory, at + ENTRY_POSITION, shift)?;
        let texts = ENTRY_TEXT_LENGTHS.iter().map(|length| short(&directory, at + length));
        at += ENTRY_BYTES + texts.sum::<Option<usize>>()?;
    }
    let to_copy = i64::try_from(file.len()).ok()? - stated;
    add(&mut directory, end - start + END_DIRECTORY_POSITION, to_copy)?;
    (at != 0).then_some(directory)
}

/// Whether the bytes after an original file are only such a directory.
pub(crate) fn is_directory(bytes: &[u8]) -> bool {
    bytes.starts_with(ENTRY)
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Read, Seek, SeekFrom, Write};

    use zip::write::SimpleFileOptions;
    use zip::{ZipArchive, ZipWriter};

    use super::*;
    use crate::Preparation;

    const SHAPES: &[u8] = include_bytes!("../shapes.tflite");
    const MEMBERS: [(&str, &str); 2] = [("labels.txt", "circle\nsquare\n"), ("ring.txt", "PK")];

    /// An archive after `front`, with positions from the start of that.
    fn with_archive(front: &[u8]) -> Vec<u8> {
        let mut file = Cursor::new(front.to_vec());
        file.seek(SeekFrom::End(0)).unwrap();
        let mut archive = ZipWriter::new(file);
        let _ = archive.set_comment("a comment");
        for (name, text) in MEMBERS {
            archive.start_file(name, SimpleFileOptions::default()).unwrap();
            archive.write_all(text.as_bytes()).unwrap();
        }
        archive.finish().unwrap().into_inner()
    }

    #[test]
    fn a_prepared_file_states_the_true_positions() {
        let prepare = |file: &[u8]| Preparation::new(file).prepare().unwrap().bytes().to_vec();
        let concatenated = [SHAPES, &with_archive(&[])].concat();
        for file in [with_archive(SHAPES), concatenated, with_archive(&prepare(SHAPES))] {
            let prepared = prepare(&file);
            let mut archive = ZipArchive::new(Cursor::new(&prepared)).unwrap();
            assert_eq!(archive.offset(), 0, "this reader had to correct the positions");
            for (name, text) in MEMBERS {
                let mut found = String::new();
                archive.by_name(name).unwrap().read_to_string(&mut found).unwrap();
                assert_eq!(found, text);
            }
            assert_eq!(prepare(&prepared), prepared);
        }
    }

    #[test]
    fn a_damaged_archive_is_left_alone() {
        let file = with_archive(b"model");
        assert_eq!(corrected_directory(SHAPES), None);
        assert_eq!(corrected_directory(&file[..file.len() - 1]), None);
        let directory = corrected_directory(&file).unwrap();
        for at in 0..file.len() {
            let mut damaged = file.clone();
            damaged[at] ^= 0xff;
            let is_untouched = at < file.len() - directory.len();
            assert_eq!(corrected_directory(&damaged).as_ref() == Some(&directory), is_untouched);
        }
    }
}
