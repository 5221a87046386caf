//! Finds a model that is written as a C array, as `xxd -i` and TFLM's scripts write it.

/// A mistake in an array that starts like a model.
#[derive(Debug, thiserror::Error)]
#[error("line {line}: {fault}")]
pub(crate) struct Error {
    line: usize,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("a second model starts here; keep one model in a file")]
    SecondModel,
    #[error("the array has no closing brace; copy the whole file again")]
    Unclosed,
    #[error("the bytes depend on the preprocessor; keep only those of the model that you want")]
    Conditional,
    #[error("a comma is missing before {0:.20?}")]
    NoComma(String),
    #[error("{0:.20?} is not a byte")]
    NotAByte(String),
}

/// The bytes of the one array in `source` that is a model, or `None` if there is no such array.
///
/// # Errors
/// If that array is unfinished or holds something other than bytes, or if there are several.
pub(crate) fn model_in(source: &str) -> Result<Option<Vec<u8>>, Error> {
    let mut tokens = Tokens { text: source, at: 0 };
    let mut model = None;
    // The start of the file counts as a brace: `xxd -i < FILE` writes the elements alone.
    loop {
        let start = tokens.at;
        if let Some(bytes) = tokens.model(start == 0)? {
            // The branches of an `#if` may each have the same array.
            if model.replace(bytes).is_some_and(|earlier| Some(earlier) != model) {
                return Err(Error { line: tokens.line_of(start), fault: Fault::SecondModel });
            }
        } else {
            tokens.at = start;
        }
        if !tokens.any(|token| token == "{") {
            return Ok(model);
        }
    }
}

/// Words, strings, punctuation and lines such as `#endif`, without comments.
struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl Tokens<'_> {
    /// Reads a list of bytes, if it starts like a model.
    fn model(&mut self, bare: bool) -> Result<Option<Vec<u8>>, Error> {
        let mut bytes = Vec::new();
        match (self.elements(&mut bytes, bare), bytes.get(4..8)) {
            (Ok(()), Some(b"TFL3")) => Ok(Some(bytes)),
            (Err(fault), Some(b"TFL3")) => Err(Error { line: self.line_of(self.at), fault }),
            _ => Ok(None),
        }
    }

    fn elements(&mut self, bytes: &mut Vec<u8>, bare: bool) -> Result<(), Fault> {
        let (mut after_value, mut has_directive) = (false, false);
        loop {
            match self.next() {
                Some("}") => return Ok(()),
                None if bare => return Ok(()),
                None => return Err(Fault::Unclosed),
                Some(line) if line.strip_prefix('#').is_some_and(is_conditional) => {
                    // A declaration in `#if` and `#else` ends before the first byte.
                    has_directive |= !bytes.is_empty();
                    continue;
                }
                Some(_) if has_directive => return Err(Fault::Conditional),
                Some(",") if after_value => {}
                Some(token) if after_value => return Err(Fault::NoComma(token.into())),
                Some(token) => {
                    let negative = token == "-";
                    let token = if negative { self.next().unwrap_or(token) } else { token };
                    let byte = byte(token, negative);
                    bytes.push(byte.ok_or_else(|| Fault::NotAByte(token.into()))?);
                }
            }
            after_value = !after_value;
        }
    }

    fn line_of(&self, at: usize) -> usize {
        1 + self.text.bytes().take(at).filter(|&byte| byte == b'\n').count()
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        loop {
            let rest =
                self.text[self.at..].trim_start_matches(|c: char| c.is_whitespace() || c == '\\');
            let first = rest.chars().next()?;
            let is_comment = rest.starts_with("//") || rest.starts_with("/*");
            let len = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find(['\n', '\r']),
                [b'/', b'*', ..] => rest[2..].find("*/").map(|end| end + 4),
                [b'#', ..] if is_conditional(&rest[1..]) => rest.find(['\n', '\r']),
                [b'"', ..] => string_len(rest),
                _ if in_word(first) => rest.find(|c| !in_word(c)),
                _ => Some(first.len_utf8()),
            };
            let (token, rest) = rest.split_at(len.unwrap_or(rest.len()));
            self.at = self.text.len() - rest.len();
            if !is_comment {
                return Some(token);
            }
        }
    }
}

fn is_conditional(directive: &str) -> bool {
    ["if", "el", "endif"].iter().any(|start| directive.trim_start().starts_with(start))
}

/// The length of the string literal that starts `text`. An unfinished one ends with its line.
fn string_len(text: &str) -> Option<usize> {
    let mut escaped = true;
    let end = text.bytes().position(|byte| {
        let ends = !escaped && matches!(byte, b'"' | b'\n');
        escaped = !escaped && byte == b'\\';
        ends
    });
    end.map(|end| end + 1)
}

/// The value of a C integer literal, if a signed or unsigned byte can hold it.
fn byte(literal: &str, negative: bool) -> Option<u8> {
    let literal = literal.trim_end_matches(['u', 'U']);
    let (digits, radix) = match literal.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&literal[2..], 16),
        [b'0', b'b' | b'B', ..] => (&literal[2..], 2),
        [b'0', ..] => (literal, 8),
        _ => (literal, 10),
    };
    let value = u8::from_str_radix(digits, radix).ok()?;
    if negative { (value <= 128).then(|| value.wrapping_neg()) } else { Some(value) }
}

#[cfg(test)]
mod tests {
    use super::model_in;

    const MODEL: &[u8] = b"\x1c\0\x08\xffTFL3";
    const ELEMENTS: &str = "0x1c, 0x00, 0x08, 0xff, 0x54, 0x46, 0x4c, 0x33";

    #[test]
    fn reads_arrays_as_tools_and_people_write_them() {
        let sketch = "\u{feff}// é {1, 2}\r\n#include \"a//{.h\"\r\nint pins[] = {1, LED};\r\n\
            extern \"C\" { alignas(8) const signed char g[] PROGMEM {\r\n\
            28u, 0, /* 9, */ 010, -1, // 7,\r\n 84, 0X46, 0b1001100, 51, }; }\r\nvoid loop() {}";
        let xxd = format!("unsigned char m[] = {{\n  {ELEMENTS}\n}};\nunsigned int m_len = 8;\n");
        let branches = format!(
            "#if defined(A)\nALIGNED char m[] = {{\n#elif B // {{\nchar m[] = {{\n#  else\n\
             char m[] = {{\n#endif\n{ELEMENTS}\n#ifdef A\n}} PACKED;\n#else\n}};\n#endif"
        );
        let twice = format!("#ifdef A\n{xxd}#else\n{xxd}#endif");
        for source in [sketch, &xxd, ELEMENTS, &branches, &twice] {
            assert_eq!(model_in(source).unwrap().as_deref(), Some(MODEL), "{source}");
        }
        assert_eq!(model_in("int a[] = {1, 2, 3}; {{{").unwrap(), None);
    }

    #[test]
    fn names_the_line_of_a_mistake() {
        for (tail, message) in [
            (",\n256}", "line 2: \"256\" is not a byte"),
            ("\n\n7}", "line 3: a comma is missing before \"7\""),
            (",", "line 1: the array has no closing brace"),
            (&format!("}};\nb = {{{ELEMENTS}, 1}}"), "line 2: a second model"),
            (",\n#if A\n1\n#else\n2\n#endif\n}", "line 3: the bytes depend on the preprocessor"),
        ] {
            let error = model_in(&format!("a = {{{ELEMENTS}{tail}")).unwrap_err();
            assert!(error.to_string().starts_with(message), "{error}");
        }
    }
}
