//! Text inside SVG, HTML and terminals.

use std::io::{self, Write};

/// Text that stays text between tags.
pub fn escaped(text: &str) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace(is_forbidden, "\u{FFFD}")
}

/// A number with commas between its thousands.
pub(crate) fn count(number: impl TryInto<u64>) -> String {
    let digits = number.try_into().unwrap_or(u64::MAX).to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    Vec::from_iter(groups).join(",")
}

/// Text that a terminal shows as it is. Control characters, and the marks that reverse the direction
/// of what follows, are spelled out like `\u{202e}`. Line feeds stay.
pub fn for_terminal(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if (c.is_control() && c != '\n') || sets_direction(c) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// A writer that passes all text through [`for_terminal`]. Each write must be whole characters, as
/// those of `write!` are.
#[derive(Debug)]
pub struct Terminal<W>(pub W);

impl<W: Write> Write for Terminal<W> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.write_all(for_terminal(&String::from_utf8_lossy(text)).as_bytes())?;
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Unicode's property `Bidi_Control`.
fn sets_direction(c: char) -> bool {
    matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_steers_a_terminal() {
        let shown = super::for_terminal("é\u{202E}b\x1B[2J\r\nשלום");
        assert_eq!(shown, "é\\u{202e}b\\u{1b}[2J\\u{d}\nשלום");
    }
}
