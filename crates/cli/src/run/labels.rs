//! Lists of class names.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail};

use crate::text_file;

const SEPARATORS: [char; 5] = [',', ';', '\t', '|', ':'];

/// Reads names for one of the `classes` counts: one on each line, with or without its number, or
/// all on one line.
pub(super) fn read(path: &Path, classes: &[usize]) -> Result<Vec<String>> {
    let text = fs::read(path).map_err(Into::into).and_then(|bytes| text_file::decode(&bytes));
    text.and_then(|text| parse(&text, classes))
        .with_context(|| format!("cannot use {} as labels", path.display()))
}

fn clean(name: &str) -> String {
    let name = name.trim_end_matches(SEPARATORS).trim();
    let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    unquoted
        .map_or(name.into(), |name| name.trim().replace("\"\"", "\""))
        .replace(char::is_control, " ")
}

fn numbered(line: &str) -> Option<(usize, &str)> {
    let (number, name) = line.split_once(|c: char| c.is_whitespace() || SEPARATORS.contains(&c))?;
    let name = name.trim_start_matches(SEPARATORS).trim();
    Some((number.trim_matches('"').parse().ok()?, name)).filter(|_| !clean(name).is_empty())
}

fn parse(text: &str, classes: &[usize]) -> Result<Vec<String>> {
    let lines: Vec<_> = text_file::lines(text).collect();
    let rest =
        lines.iter().skip_while(|(_, line)| numbered(line).is_none_or(|(number, _)| number != 0));
    let indexed: Option<Vec<_>> = (0..)
        .zip(rest)
        .map(|(index, (_, line))| numbered(line).filter(|&(number, _)| number == index))
        .collect();
    if let Some(names) = indexed.filter(|names| classes.contains(&names.len())) {
        return Ok(names.into_iter().map(|(_, name)| clean(name)).collect());
    }

    let is_title = |index: usize| {
        let text = lines[index].1.to_lowercase();
        let words = ["label", "class", "name", "categor", "sep="];
        let stands_apart = lines.get(index + 1).is_some_and(|next| next.0 > lines[index].0 + 1);
        text.starts_with('#')
            || text.ends_with(':')
            || stands_apart
            || words.iter().any(|word| text.contains(word))
    };
    for titles in (0..lines.len().min(5)).filter(|&titles| titles == 0 || is_title(titles - 1)) {
        let mut names: Vec<_> = lines[titles..].iter().map(|(_, line)| clean(line)).collect();
        if let [(_, line)] = lines[titles..]
            && !classes.contains(&1)
        {
            names = line.trim_end_matches(SEPARATORS).split(&SEPARATORS[..4]).map(clean).collect();
        }
        if classes.contains(&names.len()) {
            return Ok(names);
        }
    }
    match lines.first() {
        Some((line, first)) if classes.contains(&(lines.len() - 1)) => {
            bail!(
                "it has one name too many; remove {first:?} on line {line} if it is a title or a background class"
            )
        }
        _ => bail!(
            "it has {} names, and the outputs' last axes have {classes:?}; give one for each class",
            lines.len()
        ),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn lists_read_alike_however_they_are_saved() {
        for text in [
            "cat\ntabby, grey\n3 dogs\n",
            "Labels\r\n\r\ncat\r\n\"tabby, grey\"\r\n\r\n3 dogs",
            "My pets\n\ncat;\rtabby, grey;\r3 dogs;\r;\r",
            "id;animal\n0;cat\n1;tabby, grey\n2;3 dogs\n",
            "0 cat\n1 tabby, grey\n2 3 dogs\n",
        ] {
            assert_eq!(
                super::parse(text, &[3]).unwrap(),
                ["cat", "tabby, grey", "3 dogs"],
                "{text:?}"
            );
        }
        assert_eq!(super::parse("yes, no,maybe", &[3]).unwrap(), ["yes", "no", "maybe"]);
        assert!(
            super::parse("background\ncat\ndog\n", &[2])
                .unwrap_err()
                .to_string()
                .contains("\"background\" on line 1")
        );
    }
}
