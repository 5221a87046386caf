//! Users' text inside SVG and HTML.

/// Text that stays text between tags.
pub(crate) fn escaped(text: &str) -> String {
    let is_forbidden = |c: char| c.is_control() || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    text.replace(is_forbidden, "\u{FFFD}")
}
