use core::fmt::{self, Write};

/// A name from a file, which may hold any bytes.
///
/// It displays invalid UTF-8, control characters and marks of writing direction as U+FFFD, so it is
/// safe on a terminal.
///
/// ```
/// # let file = arenite_model::include_model!("../shapes.tflite");
/// let description = arenite_model::Model::new(file)?.description();
/// assert_eq!(description, "MLIR Converted.");
/// # Ok::<(), arenite_model::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Text<'a>(pub(crate) &'a [u8]);

impl<'a> Text<'a> {
    /// The name as it is stored.
    pub fn bytes(self) -> &'a [u8] {
        self.0
    }

    /// Whether the name is missing or empty.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

impl PartialEq<&str> for Text<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

/// The controls, and Unicode's `Bidi_Control`, which can make a terminal reverse the rest of a line.
fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for chunk in self.0.utf8_chunks() {
            for c in chunk.valid().chars() {
                f.write_char(if is_control(c) { char::REPLACEMENT_CHARACTER } else { c })?;
            }
            if !chunk.invalid().is_empty() {
                f.write_char(char::REPLACEMENT_CHARACTER)?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{self}\"")
    }
}
