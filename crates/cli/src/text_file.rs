//! Text files, as editors and spreadsheets save them.

use anyhow::{Result, bail};

/// Decodes UTF-8, or UTF-16 that has a byte-order mark.
pub(crate) fn decode(bytes: &[u8]) -> Result<String> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = 1 + text.lines().take_while(|line| !line.contains('\u{FFFD}')).count();
        bail!("line {line} is not UTF-8; save the file as UTF-8");
    }
    Ok(text.into_owned())
}

/// The lines that hold more than separators, trimmed and numbered from 1.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines =
        text.split('\n').flat_map(|line| line.strip_suffix('\r').unwrap_or(line).split('\r'));
    let is_blank =
        |line: &str| line.chars().all(|c| c.is_whitespace() || ",;|\"\u{1a}".contains(c));
    (1..).zip(lines.map(str::trim)).filter(move |(_, line)| !is_blank(line))
}
